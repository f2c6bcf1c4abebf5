import { existsSync } from 'node:fs';
import { access, constants, mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { glob } from 'tinyglobby';
import writeFileAtomic from 'write-file-atomic';
import { InputError } from '../../common/errors.ts';
import { computeFileSha256 } from '../../common/hash.ts';
import { withLock } from '../../common/lock.ts';
import { createForeignFileError } from '../../common/output-guard.ts';
import { createFormatHeader, formatJson, readVersionedJson } from './format.ts';

export const FILE_LIST = 'files.json';

const FOREIGN_REASON = 'no run wrote this';

/** Top-level file and directory names that a run may write. */
const RESERVED_NAMES =
  /^(run\.json|files\.json|manifest\.yaml|index\.html|(macros|report)\.tex|samples|queries|inputs|models|figures|tables)$/;

/** SHA-256 by relative path. */
export type FileHashes = Readonly<Record<string, string>>;

/** `data` holds the measurements and their inputs; `report` is generated from `data`. */
export type RunPart = 'data' | 'report';

/** The manifest that a run directory belongs to. */
export interface RunOwner {
  readonly name: string;
  /** A hash that distinguishes manifests with the same name. If it is absent, only `name` is compared. */
  readonly source?: string;
}

export interface PublishOptions {
  /** The manifest whose run is written. Another's run is replaced only with `force`. */
  readonly owner?: RunOwner;
  /** Replaces another manifest's run, and renames conflicting files that `files.json` does not list. */
  readonly force?: boolean;
  /** Called with all paths that are about to change. It may throw to cancel the write. */
  readonly checkTargets?: (paths: readonly string[]) => void;
}

/** The content of `files.json`: the files that a run wrote, which are the only ones that it may replace. */
export interface FileList {
  readonly parts: Readonly<Partial<Record<RunPart, FileHashes>>>;
  readonly owner?: RunOwner;
  /** Hashes of the files that an interrupted `publishRun` was writing. */
  readonly pending?: FileHashes;
}

export async function readFileList(directory: string): Promise<FileList> {
  const file = join(directory, FILE_LIST);
  const list = await readVersionedJson<FileList>(file, 'hifun-files');
  if (!list.parts) throw new InputError('unreadable', 'damaged: it lists no files', { place: { file } });
  const unsafePath = Object.keys({ ...getFileHashes(list), ...list.pending }).find(escapesDirectory);
  if (unsafePath)
    throw new InputError('unsafe_path', `"${unsafePath}" is outside the run directory`, { place: { file } });
  return list;
}

export function getFileHashes({ parts }: FileList): FileHashes {
  return { ...parts.data, ...parts.report };
}

export function escapesDirectory(path: string): boolean {
  return isAbsolute(path) || /^[a-z]:/i.test(path) || path.split(/[\\/]/).includes('..');
}

export async function listFilesRecursively(directory: string): Promise<string[]> {
  return (await glob('**', { cwd: directory, dot: true })).sort();
}

export async function hashDirectory(directory: string): Promise<FileHashes> {
  const hashes: Record<string, string> = {};
  for (const path of await listFilesRecursively(directory)) {
    hashes[path] = await computeFileSha256(join(directory, path));
  }
  return hashes;
}

/** The listed files that are missing or have another hash. */
export async function findAlteredFiles(directory: string, hashes: FileHashes): Promise<string[]> {
  const alteredPaths: string[] = [];
  for (const [path, hash] of Object.entries(hashes)) {
    if ((await computeFileSha256(join(directory, path)).catch(() => undefined)) !== hash)
      alteredPaths.push(path);
  }
  return alteredPaths;
}

/** Throws if `directory` is not writable, or if it has conflicting files that are not from a run of `owner`. */
export async function checkWritable(directory: string, { owner, force }: PublishOptions = {}): Promise<void> {
  let existingAncestor = resolve(directory);
  while (!existsSync(existingAncestor)) existingAncestor = dirname(existingAncestor);
  const names = await Promise.all([readdir(existingAncestor), access(existingAncestor, constants.W_OK)]).then(
    ([entries]) => (existingAncestor === resolve(directory) ? entries : []),
    (cause: Error) => {
      throw new InputError('bad_output', `cannot hold a run: ${cause.message}`, {
        place: { file: directory },
        cause,
      });
    },
  );
  if (!names.includes(FILE_LIST)) {
    const reservedName = names.find((name) => RESERVED_NAMES.test(name));
    if (reservedName && !force) throw createForeignFileError(join(directory, reservedName), FOREIGN_REASON);
    return;
  }
  const list = await readFileList(directory).catch((cause: InputError) => {
    throw new InputError(cause.code, cause.reason, {
      place: cause.place,
      suggestion: cause.suggestion ?? 'Choose another directory with --out; the measurements are cached.',
      cause,
    });
  });
  if (!force) await assertOwner(directory, list, owner);
  // A truncated or missing `run.json` may be overwritten; one with a newer format version may not.
  await readVersionedJson(join(directory, 'run.json'), 'hifun-run').catch((error: InputError) => {
    if (error.code === 'newer_format') throw error;
  });
}

async function assertOwner(directory: string, list: FileList, owner?: RunOwner): Promise<void> {
  const previousOwner: RunOwner | undefined =
    list.owner ??
    (await readVersionedJson<{ manifest: { name: string } }>(join(directory, 'run.json'), 'hifun-run').then(
      ({ manifest }) => manifest && { name: manifest.name },
      () => undefined,
    ));
  if (!owner || !previousOwner) return;
  if (previousOwner.name !== owner.name)
    throw createForeignFileError(directory, `it holds a run of another manifest, "${previousOwner.name}"`);
  if (previousOwner.source && owner.source && previousOwner.source !== owner.source)
    throw createForeignFileError(
      directory,
      `it holds a run of another manifest that is also named "${owner.name}"`,
    );
}

/**
 * Replaces parts of a run directory with the files in `temporaryDirectories`, under a lock. Each file is replaced
 * atomically. Unless `force` is set, throws on a conflicting file that `files.json` does not list. A file edited since
 * it was written is renamed to `PATH.edited-HASH`; returns those paths.
 */
export async function publishRun(
  directory: string,
  temporaryDirectories: Partial<Record<RunPart, string>>,
  { owner, force, checkTargets }: PublishOptions = {},
): Promise<string[]> {
  const newParts: Partial<Record<RunPart, FileHashes>> = {};
  const sources = new Map<string, string>();
  for (const [part, temporaryDirectory] of Object.entries(temporaryDirectories)) {
    const hashes = await hashDirectory(temporaryDirectory);
    newParts[part as RunPart] = hashes;
    for (const path of Object.keys(hashes)) sources.set(path, join(temporaryDirectory, path));
  }
  return withLock(join(directory, '.hifun-lock'), async () => {
    const previousList: FileList = existsSync(join(directory, FILE_LIST))
      ? await readFileList(directory)
      : { parts: {} };
    if (!force) await assertOwner(directory, previousList, owner);
    const nextList = {
      parts: { ...previousList.parts, ...newParts },
      owner: owner?.source ? owner : previousList.owner,
    };
    const [previousHashes, expectedHashes] = [getFileHashes(previousList), getFileHashes(nextList)];
    const ownedHashes = { ...previousHashes, ...previousList.pending };
    const foreignPath = [...sources.keys()].find(
      (path) => !(path in ownedHashes) && existsSync(join(directory, path)),
    );
    if (foreignPath && !force)
      throw createForeignFileError(
        join(directory, foreignPath),
        FOREIGN_REASON,
        owner ? undefined : 'Move it.',
      );
    const changes = new Map<string, string | undefined>();
    for (const path of new Set([
      ...sources.keys(),
      ...Object.keys(ownedHashes).filter((name) => !expectedHashes[name]),
    ])) {
      const actualHash = await computeFileSha256(join(directory, path)).catch(() => undefined);
      if (actualHash !== expectedHashes[path]) changes.set(path, actualHash);
    }
    checkTargets?.([...changes.keys()].map((path) => join(directory, path)));
    await writeFileList(directory, {
      ...previousList,
      owner: nextList.owner,
      pending: { ...previousList.pending, ...expectedHashes },
    });
    const backupPaths: string[] = [];
    for (const [path, actualHash] of changes) {
      const [target, source] = [join(directory, path), sources.get(path)];
      if (actualHash && actualHash !== previousHashes[path] && actualHash !== ownedHashes[path]) {
        backupPaths.push(`${path}.edited-${actualHash.slice(0, 8)}`);
        await rename(target, join(directory, backupPaths[backupPaths.length - 1]));
      }
      await mkdir(dirname(target), { recursive: true });
      await (source ? writeFileAtomic(target, await readFile(source)) : rm(target, { force: true }));
    }
    await writeFileList(directory, nextList);
    return backupPaths;
  });
}

function writeFileList(directory: string, list: FileList): Promise<void> {
  return writeFileAtomic(
    join(directory, FILE_LIST),
    formatJson({ ...createFormatHeader('hifun-files'), ...list }),
  );
}
