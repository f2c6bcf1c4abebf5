import { InputError } from '../../common/errors.ts';
import { progressiveAnswers } from '../../modes/progressive/progressive.ts';
import type { Snapshot } from '../../modes/progressive/snapshot.ts';
import { getResourcesFromFlags, openDatasetFromFlags } from '../dataset-flags.ts';
import { createSnapshotWriter } from '../output/snapshot-writer.ts';
import { readQueriesFromFlags } from '../query-source.ts';
import type { QueryFlags } from './flags.ts';
import { forEachQuery } from './for-each-query.ts';

const INTERRUPTED_EXIT_CODE = 130;

/** Without `--format`, a terminal gets a live table, and anything else a JSON line for each snapshot. */
export async function printSnapshots(
  file: string | undefined,
  flags: QueryFlags,
  isFormatExplicit: boolean,
): Promise<void> {
  const { engine = 'duckdb', until, partitions, sampleSeed: seed } = flags;
  if (engine !== 'duckdb') throw new InputError('invalid', `--progressive runs on duckdb, not on ${engine}`);
  const queries = await readQueriesFromFlags(file, flags);
  const dataset = await openDatasetFromFlags(flags);
  const format = isFormatExplicit || process.stdout.isTTY ? flags.format : 'jsonl';
  const writer = await createSnapshotWriter({ ...flags, format });
  const controller = new AbortController();
  const { signal } = controller;
  const interrupt = (): void => controller.abort();
  const logMessage = (message: string): void => console.error(`hifun: ${message}`);
  const options = {
    until,
    partitions,
    seed,
    signal,
    resources: getResourcesFromFlags(flags),
    alongside: queries,
    onProgress: logMessage,
  };

  let latestSnapshot: Snapshot | undefined;
  async function* trackSnapshots(snapshots: AsyncIterable<Snapshot>): AsyncGenerator<Snapshot> {
    latestSnapshot = undefined;
    for await (const snapshot of snapshots) {
      const { queryId, note } = snapshot;
      if (!latestSnapshot && note) logMessage(`query ${JSON.stringify(queryId)}: ${note}`);
      latestSnapshot = snapshot;
      yield snapshot;
    }
  }

  // Not `once`: the exit handler of the cache's locks ends the process if it finds no other listener.
  process.on('SIGINT', interrupt);
  try {
    await forEachQuery(queries, writer, async (query) => {
      await writer.write(trackSnapshots(progressiveAnswers(dataset, query, options)));
      if (latestSnapshot?.stageMs.shuffle)
        logMessage(
          `shuffling took ${latestSnapshot.stageMs.shuffle.toFixed(0)} ms, which this query's times include`,
        );
      if (latestSnapshot?.progress !== 1)
        logMessage(
          `query ${JSON.stringify(query.id)}: stopped at an estimate that meets --until with 95% confidence`,
        );
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    logMessage(
      latestSnapshot ? 'stopped; the last answer above is an estimate' : 'stopped before the first estimate',
    );
    process.exitCode = INTERRUPTED_EXIT_CODE;
  } finally {
    process.off('SIGINT', interrupt);
  }
}
