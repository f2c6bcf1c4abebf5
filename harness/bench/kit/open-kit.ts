import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { validateDocument } from '../../common/document.ts';
import { HifunError, InputError } from '../../common/errors.ts';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { readVersionedJson } from '../measure/format.ts';
import { RUN_FILES, type RunInfo } from '../measure/record.ts';
import {
  escapesDirectory,
  FILE_LIST,
  type FileHashes,
  findAlteredFiles,
  getFileHashes,
  readFileList,
} from '../measure/run-directory.ts';
import { INVALID_FILE_NAME } from '../workflow/manifest/load-manifest.ts';
import { DATA_DIRECTORY } from '../workflow/manifest/portable.ts';
import { isFile } from '../workflow/manifest/read-manifest.ts';
import { unpackArchive } from './archive.ts';
import { getEncryptedDataPath } from './encrypted-data.ts';
import { getPrivateDataPath } from './private-data.ts';

export const KIT_INDEX = 'kit.json';
export const KIT_RUN_DIRECTORY = 'run';

/** The content of `kit.json`. */
export interface KitIndex {
  /** Every other file of the kit. */
  readonly files: FileHashes;
  /** The sources that it holds, by dataset name. */
  readonly data: Readonly<Record<string, string>>;
}

const STRING_MAP_SCHEMA = { type: 'object', additionalProperties: { type: 'string' } };
const INDEX_SCHEMA = {
  required: ['files', 'data'],
  properties: { files: STRING_MAP_SCHEMA, data: STRING_MAP_SCHEMA },
};

const NAMED_ITEMS_SCHEMA = {
  type: 'array',
  items: { type: 'object', required: ['name'], properties: { name: { type: 'string' } } },
};
/** The parts of `run.json` that file names are made from. */
const RUN_NAMES_SCHEMA = {
  required: ['manifest', 'datasets'],
  properties: {
    datasets: NAMED_ITEMS_SCHEMA,
    manifest: {
      type: 'object',
      required: ['name', 'datasets', 'studies'],
      properties: { name: { type: 'string' }, datasets: NAMED_ITEMS_SCHEMA, studies: NAMED_ITEMS_SCHEMA },
    },
  },
};

export interface OpenKit {
  /** The archive or directory that the user named. */
  readonly path: string;
  readonly runDirectory: string;
  /** The paths in `runDirectory` whose hashes were checked. */
  readonly runFiles: readonly string[];
  /** The directory that holds the kit's datasets, and each one's source in it by dataset name. */
  readonly data?: { readonly directory: string; readonly sources: ReadonlyMap<string, string> };
  /** The hashes of the kit's source files, by path relative to `harness/`. */
  readonly harnessHashes?: FileHashes;
  readonly fileCount: number;
}

/** Opens a kit, an unpacked kit or a run directory, after checking the hash of every file. */
export function withKit<Result>(path: string, callback: (kit: OpenKit) => Promise<Result>): Promise<Result> {
  if (!existsSync(path)) throw new InputError('unreadable', 'no such kit or run', { place: { file: path } });
  if (!isFile(path))
    return (existsSync(join(path, KIT_INDEX)) ? openVerifiedKit(path, path) : openVerifiedRun(path)).then(
      callback,
    );
  return withTemporaryDirectory(async (directory) => {
    await unpackArchive(path, directory);
    return callback(await openVerifiedKit(directory, path));
  });
}

export async function openVerifiedRun(runDirectory: string, displayPath = runDirectory): Promise<OpenKit> {
  assertRegularFiles(runDirectory, [RUN_FILES.info, FILE_LIST], displayPath);
  const infoFile = join(displayPath, RUN_FILES.info);
  const info = await readVersionedJson<RunInfo>(join(runDirectory, RUN_FILES.info), 'hifun-run', infoFile);
  const files = getFileHashes(await readFileList(runDirectory));
  const runFiles = Object.keys(files);
  assertRegularFiles(runDirectory, runFiles, displayPath);
  assertNoAlteredFiles(await findAlteredFiles(runDirectory, files), displayPath);
  await validateDocument({ content: info, getLocation: () => ({ file: infoFile }) }, RUN_NAMES_SCHEMA);
  const { manifest, datasets } = info;
  const unsafe = [manifest, ...manifest.datasets, ...manifest.studies, ...datasets].find(({ name }) =>
    INVALID_FILE_NAME.test(name),
  );
  if (unsafe) {
    const reason = `the name ${JSON.stringify(unsafe.name)} is not usable as a file name`;
    throw new InputError('unsafe_path', reason, { place: { file: infoFile } });
  }
  const optionalFiles = [...datasets, ...manifest.datasets].flatMap(({ name }) => [
    getEncryptedDataPath(name),
    getPrivateDataPath(name),
  ]);
  assertRegularFiles(runDirectory, optionalFiles, displayPath);
  const requiredFiles = [
    ...datasets.map(({ name }) => RUN_FILES.queries(name)),
    ...manifest.datasets.map(({ name }) => RUN_FILES.samples(name)),
    ...manifest.studies.map(({ name }) => RUN_FILES.study(name)),
    RUN_FILES.manifest,
  ];
  assertNoAlteredFiles(
    requiredFiles.filter((path) => !Object.hasOwn(files, path)),
    displayPath,
  );
  return { path: displayPath, runDirectory, runFiles, fileCount: runFiles.length };
}

async function openVerifiedKit(directory: string, displayPath: string): Promise<OpenKit> {
  // An unpacked kit gains files when it is installed and run; an archive holds the listed ones only.
  const presentPaths = listEntries(directory, directory === displayPath ? 'node_modules' : undefined);
  assertRegularFiles(directory, presentPaths, displayPath);
  const index = join(displayPath, KIT_INDEX);
  const content = await readVersionedJson(join(directory, KIT_INDEX), 'hifun-kit', index);
  const document = { content, getLocation: () => ({ file: index }) };
  const { files, data } = (await validateDocument<KitIndex>(document, INDEX_SCHEMA)).content;
  const outsidePath =
    Object.keys(files).find(escapesDirectory) ??
    Object.values(data).find(
      (source) => escapesDirectory(source) || !source.startsWith(`${DATA_DIRECTORY}/`),
    );
  if (outsidePath)
    throw new InputError('unsafe_path', `"${outsidePath}" leaves the kit`, { place: { file: index } });
  assertRegularFiles(directory, Object.keys(files), displayPath);
  const addedPaths = presentPaths.filter(
    (path) => path !== KIT_INDEX && !Object.hasOwn(files, path) && directory !== displayPath,
  );
  assertNoAlteredFiles([...(await findAlteredFiles(directory, files)), ...addedPaths], displayPath);
  const run = await openVerifiedRun(join(directory, KIT_RUN_DIRECTORY), join(displayPath, KIT_RUN_DIRECTORY));
  const sources = new Map(Object.entries(data).map(([name, source]) => [name, resolve(directory, source)]));
  const harnessFiles = Object.entries(files).filter(([path]) => path.startsWith('harness/'));
  return {
    ...run,
    harnessHashes: Object.fromEntries(
      harnessFiles.map(([path, hash]) => [posix.relative('harness', path), hash]),
    ),
    path: displayPath,
    data: { directory: resolve(directory, DATA_DIRECTORY), sources },
    fileCount: Object.keys(files).length,
  };
}

/** The relative paths of all non-directory entries, without following links or entering `ignored`. */
function listEntries(root: string, ignored?: string, directory = ''): string[] {
  return readdirSync(join(root, directory), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(directory, entry.name);
    if (path === ignored) return [];
    return entry.isDirectory() ? listEntries(root, ignored, path) : [path];
  });
}

/** Throws if one of `paths` is or passes through a symbolic link, or is a special file. It may be absent. */
function assertRegularFiles(root: string, paths: readonly string[], displayPath: string): void {
  const unsafe = paths.find((path) =>
    path.split(/[\\/]/).some((_, index, segments) => {
      const stats = lstatSync(join(root, ...segments.slice(0, index + 1)), { throwIfNoEntry: false });
      return stats && !stats.isFile() && !stats.isDirectory();
    }),
  );
  if (unsafe === undefined) return;
  throw new InputError('unsafe_path', `"${unsafe}" is a link or a special file, not a regular file`, {
    place: { file: displayPath },
  });
}

function assertNoAlteredFiles(paths: readonly string[], file: string): void {
  if (paths.length === 0) return;
  const suffix = paths.length > 5 ? ` and ${paths.length - 5} more` : '';
  const reason = `changed, added or missing since it was written: ${paths.slice(0, 5).join(', ')}${suffix}`;
  throw new HifunError('altered', reason, { place: { file } });
}
