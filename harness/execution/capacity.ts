/** `array`, or a longer copy of it if it is shorter than `length`. */
export function ensureCapacity<Cells extends Int32Array | Float64Array>(array: Cells, length: number): Cells {
  if (length <= array.length) return array;
  const resizedArray = new (array.constructor as new (length: number) => Cells)(2 * length);
  resizedArray.set(array);
  return resizedArray;
}
