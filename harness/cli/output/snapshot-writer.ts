import type { Batch } from '../../common/batch.ts';
import { DOUBLE, isNumeric } from '../../common/values.ts';
import type { Snapshot } from '../../modes/progressive/snapshot.ts';
import type { AnswerWriter, WriterOptions } from './answer-writer.ts';
import { ByteWriter } from './byte-writer.ts';
import { createCsvWriter } from './csv.ts';
import { jsonlWriter, writeRows } from './jsonl.ts';
import { print } from './print.ts';

/** Prints the snapshots of one command's queries in one format. */
export interface SnapshotWriter extends Pick<AnswerWriter, 'fail'> {
  write(snapshots: AsyncIterable<Snapshot>): Promise<void>;
}

export async function createSnapshotWriter({ format, raw = false }: WriterOptions): Promise<SnapshotWriter> {
  if (format === 'jsonl') return { write: writeLines, fail: jsonlWriter.fail };
  if (format === 'table') return { write: (await import('./live-table.ts')).writeLiveTable };
  const csv = createCsvWriter(raw);
  return {
    async write(snapshots): Promise<void> {
      const iterator = snapshots[Symbol.asyncIterator]();
      const { value: firstSnapshot } = await iterator.next();
      async function* generateBatches(): AsyncGenerator<Batch> {
        yield addIntervalColumns(firstSnapshot);
        for await (const snapshot of { [Symbol.asyncIterator]: () => iterator })
          yield addIntervalColumns(snapshot);
      }
      const { schema } = addIntervalColumns(firstSnapshot);
      await csv.write({
        queryId: firstSnapshot.queryId,
        schema,
        batches: generateBatches(),
        elapsedMs: () => 0,
      });
    },
  };
}

async function writeLines(snapshots: AsyncIterable<Snapshot>): Promise<void> {
  for await (const snapshot of snapshots) {
    const { queryId, progress, columns, batch, intervals, relativeError, elapsedMs, stageMs, note } =
      snapshot;
    const trailingFields = {
      intervals,
      relative_error: relativeError,
      elapsed_ms: Number(elapsedMs.toFixed(4)),
      shuffle_ms: Number(stageMs.shuffle.toFixed(4)),
      note,
    };
    const output = new ByteWriter();
    output.writeText(`${JSON.stringify({ query_id: queryId, progress, columns }).slice(0, -1)},"rows":[`);
    writeRows(output, batch);
    output.writeText(`],${JSON.stringify(trailingFields).slice(1)}\n`);
    await print(output.takeBytes());
  }
}

/** Returns a batch with `progress`, the result columns, and NAME_low and NAME_high for each numeric column. */
function addIntervalColumns({ batch: { schema, vectors, rowCount }, progress, intervals }: Snapshot): Batch {
  const boundColumns = schema.flatMap(({ name, type }, index) =>
    (isNumeric(type) ? ['low', 'high'] : []).map((boundName, boundIndex) => ({
      column: { name: `${name}_${boundName}`, type: DOUBLE },
      cells: intervals.map((row) => row[index]?.[boundIndex] ?? null),
    })),
  );
  return {
    rowCount,
    schema: [{ name: 'progress', type: DOUBLE }, ...schema, ...boundColumns.map(({ column }) => column)],
    vectors: [
      new Float64Array(rowCount).fill(progress),
      ...vectors,
      ...boundColumns.map(({ cells }) => cells),
    ],
  };
}
