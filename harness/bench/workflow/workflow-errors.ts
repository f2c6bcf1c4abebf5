import { tmpdir } from 'node:os';
import { getErrorMessage, HifunError, InputError } from '../../common/errors.ts';
import { resolveCachePath } from '../../common/paths.ts';
import { DISK_FULL_PATTERN } from '../measure/supervisor.ts';

const UNWRITABLE_ERROR_CODES = ['EACCES', 'EPERM', 'EROFS', 'ENOTDIR', 'EEXIST'];
const RESUME_HINT = 'Completed work is cached. Run the same command to resume.';

/** The user stopped the run. 130 is the shell's exit code for SIGINT. */
export class InterruptedError extends HifunError {
  override readonly exitCode: number = 130;

  constructor() {
    super('interrupted', 'interrupted', { suggestion: RESUME_HINT });
  }
}

/** Wraps unwritable-cache and disk-full errors with a suggestion. Returns any other `error` unchanged. */
export function wrapWorkflowError(error: unknown): unknown {
  const { code = '', path } = (error ?? {}) as NodeJS.ErrnoException;
  if (UNWRITABLE_ERROR_CODES.includes(code) && path?.startsWith(resolveCachePath())) {
    const suggestion = 'Set HIFUN_CACHE to a writable directory.';
    return new InputError('bad_cache', `the cache cannot be written (${getErrorMessage(error)})`, {
      suggestion,
      cause: error,
    });
  }
  // An InputError's message may quote user text that matches NO_SPACE.
  const [matchedText] =
    (error instanceof InputError ? null : DISK_FULL_PATTERN.exec(getErrorMessage(error))) ?? [];
  if (!matchedText) return error;
  const locations = `the output directory, in ${tmpdir()} (TMPDIR) or in ${resolveCachePath()} (HIFUN_CACHE)`;
  const suggestion = `Free some space in ${locations}. ${RESUME_HINT}`;
  return new HifunError('disk_full', `the disk is full (${matchedText})`, { suggestion, cause: error });
}
