import { InputError } from '../../common/errors.ts';
import { assertNotInput } from '../../common/output-guard.ts';
import { type Feed, type FollowOptions, followFeed } from '../../modes/continuous/follow.ts';
import { STANDARD_INPUT } from '../../modes/continuous/sources/chunks.ts';
import type { DatasetFlags } from '../options.ts';
import { print } from '../output/print.ts';
import type { QuerySourceFlags } from '../query-source-flags.ts';
import { ChangeWriter } from './change-writer.ts';

export interface WatchFlags extends QuerySourceFlags, DatasetFlags {
  readonly updates?: string;
  readonly ajosc?: boolean;
  readonly batch?: number;
  readonly emit: FollowOptions['emit'];
  readonly summary?: boolean;
  readonly engine?: string;
  readonly plugins?: readonly string[];
  readonly checkpoint?: string;
  readonly checkpointEvery?: number;
  readonly out?: string;
  readonly force?: boolean;
  readonly once?: boolean;
  readonly skipBad?: boolean;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'];

export async function runWatch(files: readonly string[], flags: WatchFlags): Promise<void> {
  const { checkpoint, out, updates } = flags;
  const stream = updates === STANDARD_INPUT ? '/dev/stdin' : updates;
  assertNotInput(
    getOutputPaths(flags),
    [...files, stream, flags.params].filter((path) => path !== undefined),
  );
  if (checkpoint !== undefined && out !== undefined) assertNotInput(out, [checkpoint]);
  await printFeed(await (flags.ajosc ? openAjoscFeed : openQueryFeed)(files, flags), flags);
}

function getOutputPaths({ checkpoint, out }: WatchFlags): string[] {
  return [checkpoint, out].filter((path) => path !== undefined);
}

/** Returns a callback that prints, once, that another process holds `file`. */
function createWaitReporter(file?: string): () => void {
  let isReported = false;
  return () => {
    if (!isReported) console.error(`hifun: waiting until no other watch writes ${file}`);
    isReported = true;
  };
}

async function printFeed(feed: Feed, flags: WatchFlags): Promise<void> {
  const output = { path: flags.out, force: flags.force, onWait: createWaitReporter(flags.out) };
  const writer = flags.summary ? undefined : new ChangeWriter(feed.watcher.answers, output);
  const stopController = new AbortController();
  const stop = (): void => stopController.abort();
  const onBadUpdate = (error: InputError): void => {
    console.error(`hifun: ${error.message}`);
    process.exitCode = error.exitCode;
  };
  // Until the first rows are loaded there is nothing to save, and a signal terminates the process.
  const followWithSignalHandlers: Feed['follow'] = (follower) => {
    for (const name of STOP_SIGNALS) process.once(name, stop);
    return feed.follow(follower);
  };
  try {
    const { updates, matches, elapsedMs, error } = await followFeed(
      { ...feed, follow: followWithSignalHandlers },
      {
        listener: writer,
        emit: flags.emit,
        checkpoint: flags.checkpoint,
        checkpointEveryMs: flags.checkpointEvery && flags.checkpointEvery * 1000,
        onWait: createWaitReporter(flags.checkpoint),
        onBadUpdate: flags.skipBad ? onBadUpdate : undefined,
        signal: stopController.signal,
      },
    );
    if (flags.summary)
      await print(`${JSON.stringify({ updates, matches, elapsed_ms: Number(elapsedMs.toFixed(3)) })}\n`);
    if (error) throw error;
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, stop);
    await writer?.close();
  }
}

async function openAjoscFeed(files: readonly string[], flags: WatchFlags): Promise<Feed> {
  if (files.length !== 5)
    throw new InputError('invalid', '--ajosc takes five files: SCHEMA QUERY STATIC DYNAMIC KEYS');
  const { createAjoscFeed } = await import('../../modes/continuous/ajosc-feed.ts');
  const [schema, query, staticFile, dynamic, keys] = files;
  return createAjoscFeed({ schema, query, static: staticFile, dynamic, keys }, { batchSize: flags.batch });
}

async function openQueryFeed(files: readonly string[], flags: WatchFlags): Promise<Feed> {
  const { updates, batch: batchSize, engine } = flags;
  if (files.length > 1) throw new InputError('invalid', 'watch takes one file of queries');
  if (updates === undefined) {
    throw new InputError('no_updates', '--updates is required', {
      suggestion: 'Give a file, a directory, or - for standard input.',
    });
  }
  const [
    { isStandardInput, readQueriesFromFlags },
    { openDatasetFromFlags, getResourcesFromFlags },
    { createDatasetFeed },
  ] = await Promise.all([
    import('../query-source.ts'),
    import('../dataset-flags.ts'),
    import('../../modes/continuous/dataset-feed.ts'),
  ]);
  if (updates === STANDARD_INPUT && isStandardInput(files[0], flags))
    throw new InputError('invalid', 'standard input cannot supply both the queries and --updates');
  const queries = await readQueriesFromFlags(files[0], flags);
  const options = {
    updates,
    batchSize,
    engine,
    plugins: flags.plugins,
    once: flags.once || flags.summary,
    resources: getResourcesFromFlags(flags),
  };
  const dataset = await openDatasetFromFlags(flags);
  const outputPaths = getOutputPaths(flags);
  if (outputPaths.length > 0) {
    const { assertNotDatasetInput } = await import('../../ingest/dataset-inputs.ts');
    assertNotDatasetInput(outputPaths, dataset);
    // A file in the directory of updates can be a link to one outside it.
    const { isDirectory, listFiles } = await import('../../ingest/layouts/find-files.ts');
    assertNotInput(outputPaths, [dataset.origin.source, ...(isDirectory(updates) ? listFiles(updates) : [])]);
  }
  return createDatasetFeed(dataset, queries, options);
}
