import type { Dataset } from '../../catalog/dataset.ts';
import { readText } from '../../common/document.ts';
import { mapLeaves } from '../../common/map-leaves.ts';
import { quoteIdentifier } from '../../common/sql-text.ts';
import { getColumnNames, isNumeric, type ValueType } from '../../common/values.ts';
import { withSession } from '../../duckdb/session.ts';
import { getFileLanguage } from '../../frontend/notation.ts';
import { parseQueryDocument } from '../../frontend/query.ts';
import { readMemo, writeMemo } from '../../ingest/cache-entries.ts';
import { formatParquetScan, formatStringList } from '../../ingest/readers/scan-sql.ts';

/** Keys whose scalars a query compares with cells. */
const LITERAL_KEYS: readonly unknown[] = ['value', 'edge_label', 'label'];
const QUOTED_TEXT = /'((?:[^'\n]|'')+)'|"([^"\n]+)"/g;
const WORD = /[\p{L}\p{N}](?:[^\s,;'"()[\]{}<>=]*[\p{L}\p{N}])?/gu;
/** Outside a literal, a shorter word or a number with fewer significant digits may match a cell by chance. */
const MIN_WORD_LENGTH = 5;
const MIN_SIGNIFICANT_DIGITS = 3;
const MAX_SPLIT_LENGTH = 200;

/** For each template or query file, its literals and words, comments included, that are cells of `dataset`. */
export async function findDataLiterals(files: readonly string[], dataset: Dataset): Promise<string[][]> {
  const candidates = await Promise.all(files.map((file) => listCandidates(file, dataset)));
  const cells = await selectCells([...new Set(candidates.flat())], dataset);
  return candidates.map((fileCandidates) => cells.filter((cell) => fileCandidates.includes(cell)));
}

async function selectCells(candidates: readonly string[], dataset: Dataset): Promise<string[]> {
  if (candidates.length === 0) return [];
  const memoKey = ['data literals', dataset.fingerprint, candidates];
  const cached = readMemo<string[]>(memoKey);
  if (cached) return cached;
  const matchedLiterals = new Set<string>();
  await withSession(async (session) => {
    await session.run(
      `CREATE TABLE candidates AS SELECT unnest(${formatStringList(candidates)}::VARCHAR[]) AS literal`,
    );
    for (const { file, schema } of dataset.tables.values()) {
      for (const { storedName, type } of schema.filter((column) => column.type.kind !== 'boolean')) {
        const sqlType = getComparisonType(type);
        const rows = await session.records<{ literal: string }>(
          `SELECT literal FROM candidates SEMI JOIN ${formatParquetScan([file])} AS cells
           ON TRY_CAST(candidates.literal AS ${sqlType}) = TRY_CAST(cells.${quoteIdentifier(storedName)} AS ${sqlType})`,
        );
        for (const { literal } of rows) matchedLiterals.add(literal);
      }
    }
  });
  const literals = [...matchedLiterals].sort();
  await writeMemo(memoKey, literals);
  return literals;
}

function getComparisonType(type: ValueType): string {
  if (type.kind === 'string') return 'VARCHAR';
  return isNumeric(type) ? 'DOUBLE' : 'TIMESTAMP';
}

async function listCandidates(file: string, { tables }: Dataset): Promise<string[]> {
  const text = await readText(file);
  const names = new Set(
    [...tables.values()].flatMap(({ name, schema }) => [name, ...getColumnNames(schema)]),
  );
  const candidates = [...text.matchAll(WORD)]
    .flatMap(([word]) => listWordParts(word))
    .filter((word) => isDistinctive(word) && !names.has(word));
  const addLiteral = (literal: string): void => void candidates.push(literal, literal.replace(/^%|%$/g, ''));
  const addQuoted = (source: string): void => {
    for (const [, single, double] of source.matchAll(QUOTED_TEXT))
      addLiteral(double ?? single.replaceAll("''", "'"));
  };
  addQuoted(text);
  const isStatementText = ['cypher', 'sql'].includes(getFileLanguage(file) ?? '');
  mapLeaves(isStatementText ? [] : (await parseQueryDocument(text, file)).content, (leaf, path) => {
    const isText = typeof leaf === 'string';
    if (isText) addQuoted(leaf);
    const isLiteral = LITERAL_KEYS.includes(path.findLast((key) => typeof key === 'string'));
    if (isLiteral || (isText && path.includes('sweep'))) addLiteral(String(leaf));
    if (!isText && isDistinctive(String(leaf))) candidates.push(String(leaf));
  });
  // WORD excludes the sign, so add the negated form of each number that appears after a minus.
  const negated = candidates.filter((word) => /^\d/.test(word) && text.includes(`-${word}`));
  return [...new Set([...candidates, ...negated.map((word) => `-${word}`)])].filter(Boolean);
}

/** The word, and what precedes or follows each hyphen or underscore: an id may be a prefix and a cell. */
function listWordParts(word: string): string[] {
  const separators = word.length > MAX_SPLIT_LENGTH ? [] : [...word.matchAll(/[-_]/g)];
  return [word, ...separators.flatMap(({ index }) => [word.slice(0, index), word.slice(index + 1)])];
}

function isDistinctive(word: string): boolean {
  if (!/^-?[\d.]+$/.test(word))
    return word.length >= MIN_WORD_LENGTH || /^(?=.*\d)(?=.*\p{L}).{3}/u.test(word);
  return word.replace(/^[-0.]+|\.|0+$/g, '').length >= MIN_SIGNIFICANT_DIGITS;
}
