import { InputError } from '../../common/errors.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import type { OpenedDataset } from '../../ingest/opened-dataset.ts';
import { computeCheckpointIdentity } from './checkpoint.ts';
import { migrateVersion1 } from './checkpoint-migration.ts';
import type { Feed } from './follow.ts';
import {
  bindQueries,
  createEmptyWatcher,
  createVersion1Watcher,
  loadTables,
  type WatchOptions,
} from './open-watcher.ts';
import { followDirectory } from './sources/batch-directory.ts';
import { findLdbcBatches, followLdbc } from './sources/ldbc-batches.ts';
import { prepareCascade } from './sources/ldbc-cascade.ts';
import { followLines, requireStream } from './sources/lines.ts';

/** The default batch size with an engine, which amortizes the round trip. */
const ENGINE_BATCH_SIZE = 10_000;

export interface FeedOptions extends WatchOptions {
  /** A JSON Lines file, `-` for standard input, a directory of batch files, or a directory of LDBC batches. */
  readonly updates: string;
  readonly batchSize?: number;
  /** Stops after a directory's last file instead of polling for more. */
  readonly once?: boolean;
}

export async function createDatasetFeed(
  dataset: OpenedDataset,
  queries: readonly ParsedQuery[],
  options: FeedOptions,
): Promise<Feed> {
  const { updates, batchSize, once = false, engine, resources } = options;
  const isDirectory = requireStream(updates)?.isDirectory();
  const dailyBatches = isDirectory ? findLdbcBatches(updates) : new Map();
  if (dailyBatches.size > 0 && !dataset.graphs.has('snb')) {
    throw new InputError('invalid', "LDBC's batches need a dataset of LDBC SNB files", {
      place: { file: updates },
    });
  }
  const boundPlans = bindQueries(queries, dataset);
  const watcher = await createEmptyWatcher(dataset, boundPlans, options);
  const read = watcher.updates.readLine;
  const createFeed = (kind: string, follow: Feed['follow']): Feed => ({
    watcher,
    identity: computeCheckpointIdentity(boundPlans, [kind, dataset.fingerprint]),
    migrateCheckpoint: async (content) => {
      const formerWatcher = await createVersion1Watcher(dataset, boundPlans);
      if (kind === 'ldbc') prepareCascade(formerWatcher.circuit);
      return migrateVersion1(content, formerWatcher, [kind, dataset.fingerprint]);
    },
    load: () => loadTables(watcher, dataset, resources),
    follow,
  });
  if (dailyBatches.size > 0) {
    const cascade = prepareCascade(watcher.circuit);
    return createFeed('ldbc', (follower) => followLdbc(follower, dailyBatches, watcher.circuit, cascade));
  }
  if (isDirectory) {
    const source = { read, batchSize: batchSize ?? Number.POSITIVE_INFINITY };
    return createFeed('folder', (follower) => followDirectory(follower, updates, source, once));
  }
  const source = {
    file: updates,
    name: 'stream',
    read,
    batchSize: batchSize ?? (engine ? ENGINE_BATCH_SIZE : 1),
  };
  return createFeed('lines', (follower) => followLines(follower, source));
}
