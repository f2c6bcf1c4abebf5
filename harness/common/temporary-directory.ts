import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isProcessAlive } from './is-process-alive.ts';

type DirectoryCallback<Result> = (temporaryDirectory: string) => Promise<Result>;

/** Runs `work` on an empty temporary directory that is removed afterwards. */
export async function withTemporaryDirectory<Result>(work: DirectoryCallback<Result>): Promise<Result> {
  const temporaryDirectory = await mkdtemp(join(tmpdir(), 'hifun-draft-'));
  return work(temporaryDirectory).finally(() => removeDirectory(temporaryDirectory));
}

/** Like `withTemporaryDirectory`, but next to `path`. First removes those left by killed processes. */
export async function withSiblingTemporaryDirectory<Result>(
  path: string,
  work: DirectoryCallback<Result>,
): Promise<Result> {
  const [parent, prefix] = [dirname(path), `${basename(path)}.draft-`];
  for (const name of await readdir(parent)) {
    if (name.startsWith(prefix) && !isProcessAlive(Number.parseInt(name.slice(prefix.length), 10)))
      await removeDirectory(join(parent, name));
  }
  // mkdtemp is not used, because it creates a directory that only the owner can read.
  const temporaryDirectory = join(parent, `${prefix}${process.pid}-${crypto.randomUUID().slice(0, 8)}`);
  await mkdir(temporaryDirectory);
  return work(temporaryDirectory).finally(() => removeDirectory(temporaryDirectory));
}

function removeDirectory(directory: string): Promise<void> {
  return rm(directory, { recursive: true, force: true });
}
