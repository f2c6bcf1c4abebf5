import { HifunError, UnsupportedError } from '../../common/errors.ts';

/** PostgreSQL's message for a decimal with too many digits. */
export const NUMERIC_OVERFLOW = 'numeric field overflow';
/** The SQLSTATE of `raise`, whose message is the code, a space and the reason. */
export const RAISED_SQLSTATE = '22HF0';

export interface PostgresError extends Error {
  /** The SQLSTATE. */
  readonly code?: string;
}

/** Whether a value caused `error`, so that wide arithmetic or the plan's evaluation order may avoid it. */
export function isDataError({ code }: PostgresError): boolean {
  return code?.startsWith('22') ?? false;
}

export function convertQueryError(cause: PostgresError): HifunError {
  const { code, message } = cause;
  if (code === RAISED_SQLSTATE)
    return new HifunError(message.split(' ')[0], message.slice(message.indexOf(' ') + 1), { cause });
  if (message === NUMERIC_OVERFLOW) return new HifunError('overflow', 'a result is out of range', { cause });
  // Its doubles fail where they would become infinite, zero or NaN, and its dates have a smaller range.
  if (isDataError(cause)) return new UnsupportedError(`postgres cannot run this: ${message}`, { cause });
  return new HifunError('engine_failed', `postgres: ${message}`, { cause });
}
