const MAX_LENGTH = 48;
const VALID_NAME = /^[A-Za-z]\w*$/;
/** Reserved virtual columns. A user column shadows them in DuckDB, and `rowid` shadows a user column in LadybugDB. */
const ROW_NUMBER_COLUMNS = ['file_row_number', 'rowid'];

/** Maps `names` to case-insensitively unique identifiers that are valid in every engine. Valid names are unchanged. */
export function createStoredNames(names: readonly string[]): string[] {
  const usedNames = new Set(ROW_NUMBER_COLUMNS);
  const reserveName = (name: string): boolean => usedNames.size < usedNames.add(name.toLowerCase()).size;
  const isUnchanged = names.map(
    (name) => VALID_NAME.test(name) && name.length <= MAX_LENGTH && reserveName(name),
  );
  return names.map((name, index) => {
    if (isUnchanged[index]) return name;
    const letters = name.normalize('NFKD').replace(/\p{M}/gu, '').replace(/\W+/g, '_');
    const stem = letters.replace(/^(?![A-Za-z])/, 'c').slice(0, MAX_LENGTH - '_99999'.length);
    let candidate = stem;
    for (let suffix = 2; !reserveName(candidate); suffix++) candidate = `${stem}_${suffix}`;
    return candidate;
  });
}
