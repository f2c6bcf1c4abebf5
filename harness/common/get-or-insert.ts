interface Cache<Key, Entry> {
  get(key: Key): Entry | undefined;
  set(key: Key, entry: Entry): unknown;
}

/** The entry of `key` in a Map or WeakMap, which `create` supplies on first use. */
export function getOrInsert<Key, Entry>(cache: Cache<Key, Entry>, key: Key, create: () => Entry): Entry {
  let entry = cache.get(key);
  if (entry === undefined) {
    entry = create();
    cache.set(key, entry);
  }
  return entry;
}
