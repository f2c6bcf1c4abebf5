import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { InputError } from '../../../common/errors.ts';
import { getBatchFileState, isNewBatch, moveRenamedPositions } from './batch-file.ts';
import type { BatchFileState, Follower } from './follower.ts';
import { followLines, type LineSource } from './lines.ts';

const POLL_MS = 200;
const TEMPORARY_FILE = /^[._]|\.(tmp|part|partial|crdownload|swp)$|~$/i;
const BATCH_FILE = /\.(jsonl|ndjson|json)(\.gz)?$/i;
const compareNames = new Intl.Collator('en', { numeric: true }).compare;

/**
 * Applies each file in `directory` as a batch, in name order, and polls for more unless `once`. A file is applied when
 * it is unchanged between two polls. Lines appended later form another batch. A new file under an earlier file's name
 * is a new batch, and a renamed file is not.
 */
export async function followDirectory(
  follower: Follower,
  directory: string,
  source: Pick<LineSource, 'read' | 'batchSize'>,
  once: boolean,
): Promise<void> {
  const { positions } = follower;
  const polledFingerprints = new Map<string, string>();
  const appliedFingerprints = new Map<string, string>();
  for (;;) {
    const directoryStats = statSync(directory, { bigint: true });
    const readState = (name: string): BatchFileState | undefined => {
      const stats = statSync(join(directory, name), { bigint: true, throwIfNoEntry: false });
      return stats?.isFile() ? getBatchFileState(stats, directoryStats) : undefined;
    };
    const names = new Set(
      readdirSync(directory)
        .filter((entry) => !TEMPORARY_FILE.test(entry))
        .sort(compareNames),
    );
    moveRenamedPositions(follower, new Map([...names].map((name) => [name, readState(name)?.fileId])));
    for (const [name, position] of positions) {
      if (position.isRemoved || names.has(name)) continue;
      positions.set(name, { ...position, isRemoved: true });
      polledFingerprints.delete(name);
      appliedFingerprints.delete(name);
      follower.invalidateCheckpoint();
    }
    let isInOrder = true;
    for (const name of names) {
      const file = join(directory, name);
      const batchFile = readState(name);
      if (!batchFile) continue;
      const fingerprint = `${batchFile.fileId} ${batchFile.version}`;
      if (appliedFingerprints.get(name) === fingerprint) continue;
      if (!BATCH_FILE.test(name)) {
        const suggestion = 'Name it .jsonl, or start its name with _ to skip it.';
        throw new InputError('bad_file', 'a batch file must be JSON Lines', { place: { file }, suggestion });
      }
      isInOrder &&= once || polledFingerprints.get(name) === fingerprint;
      polledFingerprints.set(name, fingerprint);
      if (!isInOrder) continue;
      const previous = positions.get(name);
      if (previous && (await isNewBatch(file, batchFile, previous))) positions.delete(name);
      await followLines(follower, { ...source, file, name, batchFile });
      const appliedPosition = positions.get(name);
      if (appliedPosition)
        positions.set(name, { ...appliedPosition, batchFile, isComplete: true, isRemoved: false });
      follower.invalidateCheckpoint();
      appliedFingerprints.set(name, fingerprint);
      await follower.pause();
    }
    if (once) return;
    await setTimeout(POLL_MS, undefined, { signal: follower.signal });
    await follower.pause();
  }
}
