import { getRowKey, type Row, type Term } from './terms.ts';

/** A stream of solutions, in chunks. */
export type RowStream = AsyncIterable<readonly Row[]>;

export async function collectRows(rows: RowStream): Promise<Row[]> {
  const chunks: (readonly Row[])[] = [];
  for await (const chunk of rows) chunks.push(chunk);
  return chunks.flat();
}

/** Reads all streams at once, and gives each item with its stream's index. The query's signal stops those left unread. */
export async function* interleaveStreams<Item>(
  streams: readonly AsyncIterable<Item>[],
): AsyncGenerator<[Item, number]> {
  const iterators = streams.map((stream) => stream[Symbol.asyncIterator]());
  const readNext = (index: number): Promise<[IteratorResult<Item>, number]> =>
    suppressUnhandledRejection(iterators[index].next().then((result) => [result, index]));
  const pending = new Map(iterators.map((_, index) => [index, readNext(index)]));
  while (pending.size > 0) {
    const [{ done, value }, index] = await Promise.race(pending.values());
    pending.delete(index);
    if (done) continue;
    pending.set(index, readNext(index));
    yield [value, index];
  }
}

export async function* mergeStreams(streams: readonly RowStream[]): RowStream {
  for await (const [chunk] of interleaveStreams(streams)) yield chunk;
}

export async function* deduplicateRows(input: RowStream, variables: readonly Term[]): RowStream {
  const seen = new Set<string>();
  for await (const rows of input)
    yield rows.filter((row) => seen.size < seen.add(getRowKey(row, variables)).size);
}

/** For a promise that may reject before it is awaited, or never be awaited. */
export function suppressUnhandledRejection<Result>(promise: Promise<Result>): Promise<Result> {
  promise.catch(() => {});
  return promise;
}
