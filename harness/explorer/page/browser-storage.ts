// Any use of localStorage throws where the browser blocks it, and a write throws where it is full.

/** The values of the keys that start with `prefix`; none if storage is unavailable. */
export function readStoredValues(prefix: string): string[] {
  try {
    return Object.entries<string>(localStorage).flatMap(([key, value]) =>
      key.startsWith(prefix) ? [value] : [],
    );
  } catch {
    return [];
  }
}

/** Writes `value` as JSON, and returns whether that succeeded. */
export function writeStoredValue(key: string, value: unknown): boolean {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
