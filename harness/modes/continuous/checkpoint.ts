import { readFile } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';
import { getErrorMessage, InputError } from '../../common/errors.ts';
import { computeCacheKey, sha256 } from '../../common/hash.ts';
import { getColumnNames, type Value } from '../../common/values.ts';
import type { WriterLock } from '../../common/writer-lock.ts';
import { formatPlan } from '../../plan/print.ts';
import { createNullRow } from './operators/change-stream.ts';
import type { LiveTable } from './operators/live-table.ts';
import type { Position } from './sources/follower.ts';
import type { WatchedPlan, Watcher } from './watcher.ts';

const FORMAT_VERSION = 2;
const HEADER = /^hifun-bench checkpoint (\d+) (\w+)\n/;

/** How much of the output file belongs to a checkpoint. It is empty for standard output. */
export interface OutputPosition {
  readonly outputBytes?: number;
  /** The SHA-256 of those bytes. */
  readonly outputDigest?: string;
}

export interface Progress extends OutputPosition {
  /** From `computeCheckpointIdentity`. */
  readonly identity: string;
  readonly batch: number;
  readonly updates: number;
  readonly positions: ReadonlyMap<string, Position>;
}

/** Only the tables' rows are saved, since all operator state can be rebuilt from them. */
export interface Checkpoint extends Progress {
  readonly tables: ReadonlyMap<string, SavedTable>;
}

interface SavedTable {
  readonly columns: readonly string[];
  /** Each row's multiplicity, followed by its values of `columns`. */
  readonly cells: readonly Value[];
}

/** Hashes the plans before optimization, so that a checkpoint outlives changes to the optimizer. */
export function computeCheckpointIdentity(boundPlans: readonly WatchedPlan[], source: unknown): string {
  return computeCacheKey([boundPlans.map(({ id, plan }) => [id, formatPlan(plan)]), source]);
}

export function listStoredColumns({ storedPositions, shape }: LiveTable): string[] {
  return storedPositions.map((position) => shape.schema[position].name);
}

/** Replaces the file atomically, after syncing the new content to disk. */
export async function writeCheckpoint(
  file: WriterLock,
  { circuit }: Watcher,
  progress: Progress,
): Promise<void> {
  const tables = new Map<string, SavedTable>();
  for (const [name, table] of circuit.tables) {
    const cells: Value[] = [];
    table.replay((row, multiplicity) => {
      cells.push(multiplicity);
      for (const position of table.storedPositions) cells.push(row[position]);
    });
    tables.set(name, { columns: listStoredColumns(table), cells });
  }
  const body = serialize({ ...progress, tables } satisfies Checkpoint);
  await file.replace(
    Buffer.concat([Buffer.from(`hifun-bench checkpoint ${FORMAT_VERSION} ${sha256(body)}\n`), body]),
  );
}

/** The watch that reads a checkpoint. */
export interface CheckpointOwner {
  readonly watcher: Watcher;
  /** From `computeCheckpointIdentity`. */
  readonly identity: string;
  /** Converts the content of a version 1 file, or returns undefined if it belongs to another watch. */
  migrateCheckpoint(content: unknown): Promise<Checkpoint | undefined>;
}

/** Returns undefined if `file` is missing or empty. Throws for any other non-checkpoint, so it is never overwritten. */
export async function readCheckpoint(file: string, owner: CheckpointOwner): Promise<Checkpoint | undefined> {
  const createCheckpointError = (reason: string): InputError =>
    new InputError('bad_checkpoint', reason, {
      place: { file },
      suggestion: 'Name another file, or remove it to begin again.',
    });
  const bytes = await readFile(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw createCheckpointError(`cannot be read: ${getErrorMessage(error)}`);
  });
  if (!bytes?.length) return undefined;
  const [header, version, digest] = HEADER.exec(bytes.toString('latin1', 0, 128)) ?? [];
  if (!header) throw createCheckpointError('the file is not a checkpoint');
  if (Number(version) < 1 || Number(version) > FORMAT_VERSION)
    throw createCheckpointError(
      `the checkpoint has format version ${version}, but this release reads 1 to ${FORMAT_VERSION}`,
    );
  const body = bytes.subarray(header.length);
  if (sha256(body) !== digest) throw createCheckpointError('the checkpoint is damaged');
  const stored: Checkpoint = deserialize(body);
  const checkpoint =
    Number(version) === 1
      ? await owner.migrateCheckpoint(stored)
      : stored.identity === owner.identity && stored;
  if (!checkpoint)
    throw createCheckpointError(
      'the checkpoint was written for other queries, other data or another kind of stream',
    );
  for (const [name, table] of owner.watcher.circuit.tables) {
    const missingColumn = listStoredColumns(table).find(
      (column) => !checkpoint.tables.get(name)?.columns.includes(column),
    );
    if (missingColumn !== undefined)
      throw createCheckpointError(`the checkpoint lacks column "${missingColumn}" of table "${name}"`);
  }
  return checkpoint;
}

export function restoreTables({ circuit }: Watcher, { tables }: Checkpoint): void {
  for (const [name, table] of circuit.getTablesInLoadOrder((name) => tables.get(name)?.cells.length ?? 0)) {
    const { columns, cells } = tables.get(name) as SavedTable;
    const positions = columns.map((column) => getColumnNames(table.shape.schema).indexOf(column));
    const row = createNullRow(table.shape.schema.length);
    for (let cellIndex = 0; cellIndex < cells.length; ) {
      const multiplicity = cells[cellIndex++] as number;
      for (const position of positions) row[position] = cells[cellIndex++];
      table.insert(row, multiplicity);
    }
  }
}
