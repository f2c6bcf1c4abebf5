import { Readable } from 'node:stream';
import { getVariables, intersectVariables, type OperationOfKind } from './algebra.ts';
import { evaluateCondition } from './evaluate.ts';
import { collectRows, interleaveStreams, type RowStream, suppressUnhandledRejection } from './streams.ts';
import { appendToGroup, getRowKey, projectRow, type Row, type Term } from './terms.ts';

type HashTable = Map<string, Row[]>;

const MAX_CONCURRENT_BATCHES = 4;
/** Approximate rows per output chunk, which bounds the memory of a large cross product. */
const CHUNK_ROWS = 8192;

/** Builds a hash table of `right`, and probes it with `left`. */
export async function* hashJoin(join: OperationOfKind<'pair'>, left: RowStream, right: RowStream): RowStream {
  const tablePromise = suppressUnhandledRejection(
    collectRows(right).then((rows) => insertRows(new Map(), rows, join.keys)),
  );
  for await (const chunk of left) {
    const table = await tablePromise;
    yield* probeTable(join, chunk, (key) => table.get(key));
  }
  await tablePromise;
}

/** Puts each arriving row in its own side's table, and probes the other's. */
export async function* symmetricJoin(
  join: OperationOfKind<'pair'>,
  left: RowStream,
  right: RowStream,
): RowStream {
  const tables: HashTable[] = [new Map(), new Map()];
  for await (const [chunk, side] of interleaveStreams([left, right])) {
    insertRows(tables[side], chunk, join.keys);
    yield* probeTable(join, chunk, (key) => tables[1 - side].get(key));
  }
}

/** Fetches matches for the distinct keys of `left` in batches. `fetchMatches` may return extra rows. */
export async function* bindJoin(
  join: OperationOfKind<'pair'>,
  left: RowStream,
  fetchMatches: (keys: readonly Row[]) => RowStream,
  getBatchSize: () => number,
): RowStream {
  const answers = new Map<string, Promise<HashTable>>();
  const tables = new Map<string, HashTable>();
  async function* generateBatches(): AsyncGenerator<Row[]> {
    let rows: Row[] = [];
    const keys = new Map<string, Row>();
    const sendBatch = (): Row[] => {
      const batch = rows;
      rows = [];
      if (keys.size === 0) return batch;
      const answer = suppressUnhandledRejection(
        collectRows(fetchMatches([...keys.values()])).then((matches) =>
          insertRows(new Map(), matches, join.keys),
        ),
      );
      for (const key of keys.keys()) answers.set(key, answer);
      keys.clear();
      return batch;
    };
    for await (const chunk of left) {
      let size = getBatchSize();
      for (const row of chunk) {
        const key = getRowKey(row, join.keys);
        if (!answers.has(key) && !keys.has(key)) keys.set(key, projectRow(row, join.keys));
        rows.push(row);
        if (keys.size < size) continue;
        yield sendBatch();
        size = getBatchSize();
      }
      if (keys.size === 0) yield sendBatch();
    }
    yield sendBatch();
  }
  const awaitBatchMatches = async (batch: Row[]): Promise<Row[]> => {
    for (const row of batch) {
      const key = getRowKey(row, join.keys);
      if (!tables.has(key)) tables.set(key, await (answers.get(key) as Promise<HashTable>));
    }
    return batch;
  };
  const completedBatches = Readable.from(generateBatches(), { highWaterMark: 1 }).map(awaitBatchMatches, {
    concurrency: MAX_CONCURRENT_BATCHES,
  });
  for await (const batch of completedBatches)
    yield* probeTable(join, batch, (key) => tables.get(key)?.get(key));
}

function insertRows(table: HashTable, rows: readonly Row[], keys: readonly Term[]): HashTable {
  for (const row of rows) appendToGroup(table, getRowKey(row, keys), row);
  return table;
}

async function* probeTable(
  join: OperationOfKind<'pair'>,
  rows: readonly Row[],
  getMatches: (key: string) => readonly Row[] | undefined,
): RowStream {
  const { keys, optional, condition, inputs } = join;
  // An unbound variable joins anything, so those that may be unbound are compared row by row.
  const nullableVariables = intersectVariables(getVariables(inputs[0]), getVariables(inputs[1])).filter(
    (name) => !keys.includes(name),
  );
  for (let rowIndex = 0; rowIndex < rows.length; ) {
    const startIndex = rowIndex;
    let joined: Row[] = [];
    let probeRowIndexes: number[] = [];
    for (; rowIndex < rows.length && joined.length < CHUNK_ROWS; rowIndex++) {
      const row = rows[rowIndex];
      for (const match of getMatches(getRowKey(row, keys)) ?? []) {
        if (nullableVariables.some((name) => row[name] && match[name] && row[name] !== match[name])) continue;
        const joinedRow = Object.assign({}, row, match) as Record<Term, Term | undefined>;
        for (const name of nullableVariables) joinedRow[name] ??= row[name];
        joined.push(joinedRow);
        probeRowIndexes.push(rowIndex);
      }
    }
    if (condition) {
      const isMatch = await evaluateCondition(condition, joined);
      joined = joined.filter((_, index) => isMatch[index]);
      probeRowIndexes = probeRowIndexes.filter((_, index) => isMatch[index]);
    }
    if (optional) {
      const matchedIndexes = new Set(probeRowIndexes);
      for (let row = startIndex; row < rowIndex; row++) if (!matchedIndexes.has(row)) joined.push(rows[row]);
    }
    if (joined.length > 0) yield joined;
  }
}
