import type { Path } from './document.ts';

/** Copies JSON data with `transform` applied to each scalar. A key whose result is undefined is removed. */
export function mapLeaves<Value>(
  value: Value,
  transform: (leaf: unknown, path: Path) => unknown,
  path: Path = [],
): Value {
  if (typeof value !== 'object' || value === null) return transform(value, path) as Value;
  if (Array.isArray(value))
    return value.map((item, index) => mapLeaves(item, transform, [...path, index])) as Value;
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    mapLeaves(item, transform, [...path, key]),
  ]);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** Like `mapLeaves`, but transforms only strings. `key` is the nearest mapping key above the string. */
export function mapStrings<Value>(value: Value, transform: (text: string, key: string) => string): Value {
  return mapLeaves(value, (leaf, path) =>
    typeof leaf === 'string' ? transform(leaf, path.findLast((key) => typeof key === 'string') ?? '') : leaf,
  );
}
