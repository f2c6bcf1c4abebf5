import { HifunError, InputError, type Place } from '../../common/errors.ts';
import type { Located } from './syntax.ts';

export type Locator = (syntax: Located) => Place | undefined;

export function createUnsupportedError(description: string, suggestion?: string): InputError {
  return new InputError('unsupported_expression', `${description} is not supported`, { suggestion });
}

/** For a clause or statement, as opposed to an expression. */
export function createUnsupportedFeatureError(description: string, suggestion?: string): InputError {
  return new InputError('unsupported_feature', `${description} is not supported`, { suggestion });
}

/** Returns `error` with the location of `syntax`, unless it has a line already or `syntax` has no location. */
export function locateError(error: unknown, syntax: Located, locate: Locator): unknown {
  const location = error instanceof HifunError && !error.place?.line && locate(syntax);
  if (!location) return error;
  const { code, reason, suggestion } = error as HifunError;
  return new (error instanceof InputError ? InputError : HifunError)(code, reason, {
    place: location,
    suggestion,
  });
}

export function withLocation<Result>(syntax: Located, locate: Locator, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw locateError(error, syntax, locate);
  }
}

export function formatNodeTag(tag: string): string {
  return tag.toLowerCase().replaceAll('_', ' ');
}
