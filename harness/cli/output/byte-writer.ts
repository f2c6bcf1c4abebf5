import { encodeDigits, encodeTimestamp, formatValue, MAX_TIMESTAMP_LENGTH } from '../../common/value-text.ts';
import type { Exact, Value, ValueType } from '../../common/values.ts';

const BILLION = 1e9;
/** Up to this length, copying characters in a loop is faster than calling the native encoder. */
const MAX_INLINE_COPY_LENGTH = 24;

/** A UTF-8 output buffer. It avoids a string per cell, which would dominate the time to print a large result. */
export class ByteWriter {
  #bytes = Buffer.allocUnsafe(1 << 10);
  #length = 0;

  /** Returns the bytes written since the last call. The next write overwrites them. */
  takeBytes(): Uint8Array {
    const writtenBytes = this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    return writtenBytes;
  }

  /** `character` must be ASCII. */
  writeCharacter(character: string): void {
    this.#ensureCapacity(1);
    this.#bytes[this.#length++] = character.charCodeAt(0);
  }

  writeText(text: string): void {
    const { length } = text;
    this.#ensureCapacity(3 * length);
    const bytes = this.#bytes;
    const start = this.#length;
    if (length <= MAX_INLINE_COPY_LENGTH) {
      let bits = 0;
      for (let index = 0; index < length; index++) {
        const code = text.charCodeAt(index);
        bits |= code;
        bytes[start + index] = code;
      }
      if (bits < 0x80) {
        this.#length += length;
        return;
      }
    }
    this.#length += bytes.write(text, start);
  }

  /** Writes the same text as `formatValue`. */
  writeValue(value: NonNullable<Value>, type: ValueType): void {
    if (type.kind === 'integer' && typeof value === 'number') this.#writeInteger(value);
    else if (type.kind === 'timestamp') this.#writeTimestamp(value as Exact);
    else this.writeText(formatValue(value, type));
  }

  #writeInteger(value: number): void {
    if (value < 0) this.writeCharacter('-');
    const magnitude = Math.abs(value);
    if (magnitude >= BILLION) {
      const remainder = magnitude % BILLION;
      this.#writeInteger((magnitude - remainder) / BILLION);
      this.#writeDigits(remainder, 9);
    } else {
      let digitCount = 1;
      for (let limit = 10; magnitude >= limit; limit *= 10) digitCount++;
      this.#writeDigits(magnitude, digitCount);
    }
  }

  #writeTimestamp(micros: Exact): void {
    this.#ensureCapacity(MAX_TIMESTAMP_LENGTH);
    this.#length = encodeTimestamp(micros, this.#bytes, this.#length);
  }

  #writeDigits(value: number, digitCount: number): void {
    this.#ensureCapacity(digitCount);
    this.#length = encodeDigits(value, digitCount, this.#bytes, this.#length);
  }

  #ensureCapacity(byteCount: number): void {
    if (this.#length + byteCount > this.#bytes.length)
      this.#bytes = Buffer.concat([this.#bytes], 2 * (this.#length + byteCount));
  }
}
