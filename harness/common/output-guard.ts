import { readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from './errors.ts';

/** The path that a write to `path` reaches, with all symbolic links resolved. Neither has to exist. */
export function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) return resolve(path);
  }
  const parent = resolveLinks(dirname(path));
  const entry = join(parent, basename(path));
  try {
    return resolveLinks(resolve(parent, readlinkSync(entry)));
  } catch {
    return entry;
  }
}

/** Equal for two paths to one file, through symbolic links, hard links or a case-insensitive file system. */
function getFileIdentity(path: string): string {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return resolveLinks(path);
  }
}

/** Throws if one of `outputPaths` is one of `inputPaths`, or is inside one. `--force` never skips this. */
export function assertNotInput(outputPaths: string | readonly string[], inputPaths: Iterable<string>): void {
  const inputsByIdentity = new Map([...inputPaths].map((path) => [getFileIdentity(path), path]));
  for (const outputPath of [outputPaths].flat()) {
    const target = resolveLinks(outputPath);
    for (let path = target; path !== dirname(path); path = dirname(path)) {
      const inputPath = inputsByIdentity.get(getFileIdentity(path));
      if (inputPath === undefined) continue;
      const relation = path === target ? 'is the same file as' : 'is inside';
      throw createInputOverwriteError(outputPath, `${relation} the input ${inputPath}`);
    }
  }
}

/** `reason` completes "the output path ...". */
export function createInputOverwriteError(outputPath: string, reason: string): InputError {
  return new InputError('invalid', `the output path ${reason}`, {
    place: { file: outputPath },
    suggestion: 'Choose an output path apart from the inputs.',
  });
}

/** For an existing file that is not the command's earlier output. `reason` states the evidence. */
export function createForeignFileError(
  file: string,
  reason: string,
  suggestion = 'Choose another path with --out, or pass --force to replace it.',
): InputError {
  return new InputError('foreign_file', `${reason}, so it is not overwritten`, {
    place: { file },
    suggestion,
  });
}
