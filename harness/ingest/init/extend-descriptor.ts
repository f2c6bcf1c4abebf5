import { isDeepStrictEqual } from 'node:util';
import { isMap, isNode, isScalar, parseDocument, stringify, type YAMLMap } from 'yaml';
import type { Descriptor } from '../descriptor.ts';

type Settings = Record<string, unknown>;

/** A key's path in a descriptor, such as `['tables', 'post', 'references', 'author']`. */
export type SettingPath = readonly string[];

/** The settings that `init` adds or keeps as a whole: tables, their keys, types and references, and graphs. */
export function listSettings({ tables = {}, graphs = {}, propertyGraph }: Descriptor): SettingPath[] {
  return [
    ...Object.entries(tables).flatMap(([name, { primaryKey, columns = {}, references = {} }]) => [
      ['tables', name],
      ...(primaryKey ? [['tables', name, 'primaryKey']] : []),
      ...Object.keys(columns).map((column) => ['tables', name, 'columns', column]),
      ...Object.keys(references).map((column) => ['tables', name, 'references', column]),
    ]),
    ...Object.keys(graphs).map((name) => ['graphs', name]),
    ...(propertyGraph ? [['propertyGraph']] : []),
  ];
}

/** The part of `descriptor` at `paths`. */
export function selectSettings(descriptor: Descriptor, paths: readonly SettingPath[]): Descriptor {
  const selected: Settings = {};
  for (const path of paths) {
    let [source, target] = [descriptor as Settings, selected];
    for (const key of path.slice(0, -1)) {
      target[key] ??= {};
      [source, target] = [source[key] as Settings, target[key] as Settings];
    }
    target[path[path.length - 1]] = source[path[path.length - 1]];
  }
  return selected;
}

/**
 * Inserts `additions` into the YAML or JSON `text`, preserving all existing characters. Returns undefined if the result
 * would not parse as the merge of both, as when one table is a YAML alias of another.
 */
export function insertSettings(text: string, additions: Descriptor): string | undefined {
  const document = parseDocument(text, { merge: true });
  if (!isMap(document.contents)) return undefined;
  const lineEnding = text.includes('\r\n') ? '\r\n' : '\n';
  const insertions = listInsertions(text, document.contents, additions);
  let [extendedText, offset] = ['', 0];
  // The sort is stable, so at one offset an inner map's entries precede those of the map around it.
  for (const insertion of insertions.sort((left, right) => left.offset - right.offset)) {
    extendedText += text.slice(offset, insertion.offset) + insertion.text.replaceAll('\n', lineEnding);
    offset = insertion.offset;
  }
  extendedText += text.slice(offset);
  const result = parseDocument(extendedText, { merge: true });
  const expected = mergeSettings(document.toJS(), additions);
  return result.errors.length === 0 && isDeepStrictEqual(result.toJS(), expected) ? extendedText : undefined;
}

function mergeSettings(base: Settings, additions: Settings): Settings {
  const merged = Object.entries(additions).map(([key, value]) => [
    key,
    Object.hasOwn(base, key) ? mergeSettings(base[key] as Settings, value as Settings) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

function listInsertions(text: string, map: YAMLMap, additions: Settings): { offset: number; text: string }[] {
  const children = new Map(
    map.items.map(({ key, value }) => [isScalar(key) ? String(key.value) : '', value]),
  );
  const entries = Object.entries(additions);
  const nestedInsertions = entries.flatMap(([key, value]) => {
    const child = children.get(key);
    return isMap(child) ? listInsertions(text, child, value as Settings) : [];
  });
  const missingEntries = entries.filter(([key]) => !children.has(key));
  if (missingEntries.length === 0) return nestedInsertions;
  const [start = 0] = map.range ?? [];
  const end = findContentEnd(map) ?? start + 1;
  if (map.flow) {
    const items = missingEntries
      .map(([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)}`)
      .join(', ');
    return [...nestedInsertions, { offset: end, text: map.items.length > 0 ? `, ${items}` : items }];
  }
  const indent = /^ */.exec(text.slice(text.lastIndexOf('\n', start) + 1, start))?.[0] ?? '';
  const lines = stringify(Object.fromEntries(missingEntries), { lineWidth: 0 }).trimEnd().split('\n');
  const lastCharacter = text.slice(0, end).trimEnd().length;
  const lineEnd = lastCharacter + text.slice(lastCharacter).search(/\r?\n|$/);
  return [...nestedInsertions, { offset: lineEnd, text: lines.map((line) => `\n${indent}${line}`).join('') }];
}

/** The offset after the map's last value, without the comments below it. */
function findContentEnd({ items }: YAMLMap): number | undefined {
  const value = items.at(-1)?.value;
  if (isMap(value) && !value.flow) return findContentEnd(value);
  return isNode(value) ? value.range?.[1] : undefined;
}
