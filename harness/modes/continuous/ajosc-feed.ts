import { computeFileSha256 } from '../../common/hash.ts';
import { computeCheckpointIdentity } from './checkpoint.ts';
import { migrateVersion1 } from './checkpoint-migration.ts';
import type { Feed } from './follow.ts';
import type { JoinOptions } from './join/multi-join.ts';
import { readAjoscQuery, readAjoscTables } from './sources/ajosc-query.ts';
import { AjoscRowReader } from './sources/ajosc-rows.ts';
import { followLines, readLines, requireStream } from './sources/lines.ts';
import { Watcher } from './watcher.ts';

/** In the order of AJOSC's own command line. */
export const AJOSC_FILES = ['schema', 'query', 'static', 'dynamic', 'keys'] as const;

export type AjoscFiles = Readonly<Record<(typeof AJOSC_FILES)[number], string>>;

export interface AjoscOptions extends JoinOptions {
  readonly batchSize?: number;
}

export async function createAjoscFeed(files: AjoscFiles, options: AjoscOptions = {}): Promise<Feed> {
  const tables = await readAjoscTables(files.schema, files.keys);
  const plan = await readAjoscQuery(files.query, tables);
  const catalog = { tables, graphs: new Map(), derived: new Map() };
  const plans = [{ id: 'ajosc', plan }];
  const watcher = new Watcher(catalog, plans, options);
  const rowReader = new AjoscRowReader([...tables.keys()].map((name) => watcher.circuit.getTable(name)));
  const { batchSize = 1 } = options;
  requireStream(files.dynamic);
  const staticFileDigest = requireStream(files.static)?.isFile() && (await computeFileSha256(files.static));
  const source = ['ajosc', [...tables], staticFileDigest];
  return {
    watcher,
    identity: computeCheckpointIdentity(plans, source),
    migrateCheckpoint: async (content) => migrateVersion1(content, watcher, source),
    isOneSigned: batchSize === 1,
    load: () => readLines(files.static, rowReader.readStatic),
    follow: (follower) =>
      followLines(follower, { file: files.dynamic, name: 'stream', read: rowReader.readUpdate, batchSize }),
  };
}
