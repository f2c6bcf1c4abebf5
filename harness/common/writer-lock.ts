import { constants, existsSync, rmSync, statSync } from 'node:fs';
import { chmod, copyFile, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { onExit } from 'signal-exit';
import { HifunError, InputError } from './errors.ts';
import { acquireLock, type LockOptions } from './lock.ts';
import { resolveLinks } from './output-guard.ts';

/**
 * An exclusive write lock on one file. A suspended holder can lose the lock, so it is also fenced:
 * the next holder removes the old staging directory, which `replace` needs, and copies the file to a new inode,
 * so that writes through the old file descriptors have no effect.
 */
export class WriterLock {
  readonly #file: string;
  readonly #stagingDirectory: string;
  readonly release: () => Promise<void>;

  private constructor(file: string, stagingDirectory: string, unlock: () => Promise<void>) {
    this.#file = file;
    this.#stagingDirectory = stagingDirectory;
    const removeStaging = (): void => rmSync(stagingDirectory, { recursive: true, force: true });
    const removeExitHandler = onExit(removeStaging);
    this.release = () => {
      removeExitHandler();
      removeStaging();
      return unlock();
    };
  }

  static async acquire(path: string, options?: LockOptions): Promise<WriterLock> {
    const file = resolveLinks(path);
    if (statSync(file, { throwIfNoEntry: false })?.isFile() === false)
      throw new InputError('bad_output', 'this is not a regular file', { place: { file: path } });
    const [directory, prefix] = [dirname(file), `.${basename(file)}.writer-`];
    const unlock = await acquireLock(join(directory, `.${basename(file)}.lock`), options);
    const predecessors = (await readdir(directory)).filter((name) => name.startsWith(prefix));
    const lock = new WriterLock(file, await mkdtemp(join(directory, prefix)), unlock);
    for (const name of predecessors) await rm(join(directory, name), { recursive: true, force: true });
    if (predecessors.length > 0 && existsSync(file))
      await lock.#install((stagedPath) => copyFile(file, stagedPath, constants.COPYFILE_FICLONE));
    return lock;
  }

  assertHeld(): void {
    if (existsSync(this.#stagingDirectory)) return;
    throw new HifunError('lock_lost', 'another process took over this file while this one was suspended', {
      place: { file: this.#file },
      suggestion: 'That process continues the work, and this one has stopped.',
    });
  }

  /** Replaces the file atomically, once `content` is on disk. It keeps the file's mode. */
  replace(content: Uint8Array): Promise<void> {
    return this.#install(async (stagedPath) => {
      await writeFile(stagedPath, content, { flush: true });
      const previous = statSync(this.#file, { throwIfNoEntry: false });
      if (previous) await chmod(stagedPath, previous.mode);
    });
  }

  async #install(write: (stagedPath: string) => Promise<void>): Promise<void> {
    const stagedPath = join(this.#stagingDirectory, 'staged');
    try {
      await write(stagedPath);
      await rename(stagedPath, this.#file);
    } catch (error) {
      this.assertHeld();
      throw error;
    }
  }
}
