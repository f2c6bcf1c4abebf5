import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { InputError } from '../../../common/errors.ts';
import { readChunks, skipAppliedBytes } from './chunks.ts';
import type { BatchFileState, Follower, Position } from './follower.ts';

export function getBatchFileState(file: BigIntStats, directory: BigIntStats): BatchFileState {
  // A file system reuses an inode at once, but with a new birth time.
  const getId = ({ ino, birthtimeNs }: BigIntStats): string => `${ino} ${birthtimeNs}`;
  return { fileId: getId(file), directoryId: getId(directory), version: `${file.size} ${file.mtimeMs}` };
}

/**
 * Moves the position of each renamed file to its new name. `fileIds` has the directory's files by name. The position
 * is marked as removed, so that `isNewBatch` checks that the file was not rewritten meanwhile.
 */
export function moveRenamedPositions(
  follower: Follower,
  fileIds: ReadonlyMap<string, string | undefined>,
): void {
  const { positions } = follower;
  const isRecorded = (name: string): boolean => positions.get(name)?.batchFile?.fileId === fileIds.get(name);
  const newNames = new Map(
    [...fileIds].filter(([name]) => !isRecorded(name)).map(([name, id]) => [id, name]),
  );
  if (newNames.size === 0) return;
  const moved = new Map<string, Position>();
  for (const [name, position] of positions) {
    const newName = position.batchFile && !isRecorded(name) && newNames.get(position.batchFile.fileId);
    if (!newName) continue;
    positions.delete(name);
    moved.set(newName, { ...position, isRemoved: true });
    follower.invalidateCheckpoint();
  }
  for (const [name, position] of moved) positions.set(name, position);
}

/**
 * Whether `file` is a new batch under the name of an earlier one, which was applied up to `previous`. Otherwise it
 * is the same stream, and is read on from there. Throws where it could be either.
 */
export async function isNewBatch(
  file: string,
  current: BatchFileState,
  previous: Position,
): Promise<boolean> {
  const recorded = previous.batchFile;
  const isSameFile = recorded?.fileId === current.fileId;
  const isSameVersion = recorded?.version === current.version;
  if (previous.isRemoved && !(isSameFile && isSameVersion)) {
    // Without a birth time, an equal fileId may be a reused inode.
    const isReliableMatch = isSameFile && !current.fileId.endsWith(' 0');
    return !isReliableMatch || (await compareWithApplied(file, previous)) !== 'extended';
  }
  // An editor saves the correction of an unfinished file as a new file.
  if (!recorded || !previous.isComplete) return false;
  // Only a write that keeps the size can be the same batch written again in place.
  const isSameSize = Number.parseInt(recorded.version, 10) === Number.parseInt(current.version, 10);
  if (isSameFile && (isSameVersion || !isSameSize)) return false;
  const content = await compareWithApplied(file, previous);
  if (!isSameFile && recorded.directoryId === current.directoryId && content !== 'extended') return true;
  if (content === 'different' || (content === 'equal' && isSameVersion)) return false;
  const reason = `the file was written again and starts with the ${previous.lines} lines already applied, so it may be a new batch or the old one`;
  throw new InputError('ambiguous', reason, {
    place: { file },
    suggestion:
      'If all of it is new, rename it. If not, move any new lines to a file of another name and remove it.',
  });
}

async function compareWithApplied(
  file: string,
  applied: Position,
): Promise<'equal' | 'extended' | 'different'> {
  try {
    for await (const chunk of skipAppliedBytes(readChunks(file), applied, createHash('sha256'), file))
      if (chunk.length > 0) return 'extended';
    return 'equal';
  } catch (error) {
    if (error instanceof InputError && error.code === 'changed_stream') return 'different';
    throw error;
  }
}
