import { closest, distance } from 'fastest-levenshtein';

/** A source location in a user's file. Lines and columns are 1-based. */
export interface Place {
  readonly file?: string;
  readonly line?: number;
  readonly column?: number;
  /** A description of the enclosing element, such as `operation "near"`. */
  readonly within?: string;
}

export interface ErrorDetails {
  readonly place?: Place;
  readonly suggestion?: string;
  readonly cause?: unknown;
}

/** A failure that a user can act on. `code` is stable, and `message` is complete without the other fields. */
export class HifunError extends Error {
  readonly exitCode: number = 1;
  readonly code: string;
  readonly reason: string;
  readonly place?: Place;
  readonly suggestion?: string;

  constructor(code: string, reason: string, { place: location, suggestion, cause }: ErrorDetails = {}) {
    const locatedReason = [location && formatLocation(location), reason].filter(Boolean).join(': ');
    super(suggestion ? `${locatedReason}. ${suggestion}` : locatedReason, { cause });
    this.name = new.target.name;
    this.code = code;
    this.reason = reason;
    this.place = location;
    this.suggestion = suggestion;
  }
}

/** A bad argument, manifest, query or data file. */
export class InputError extends HifunError {
  override readonly exitCode: number = 2;
}

/** An engine or a mode cannot express a valid query. */
export class UnsupportedError extends HifunError {
  constructor(reason: string, details?: ErrorDetails) {
    super('unsupported', reason, details);
  }
}

/** `kind` is a noun such as "column". It also forms the error code, such as `unknown_column`. */
export function createUnknownNameError(
  kind: string,
  name: string,
  knownNames: Iterable<string>,
  location?: Place,
): InputError {
  const code = `unknown_${kind.replaceAll(' ', '_')}`;
  const names = [...new Set(knownNames)];
  return new InputError(code, `unknown ${kind} "${name}"`, {
    place: location,
    suggestion: suggestName(name, names) ?? formatKnownNames(names),
  });
}

const MAX_LISTED_NAMES = 20;

function formatKnownNames(names: readonly string[]): string | undefined {
  if (names.length === 0 || names.length > MAX_LISTED_NAMES) return undefined;
  return `The known names are ${names.map((name) => `"${name}"`).join(', ')}.`;
}

export function suggestName(name: string, knownNames: Iterable<string>): string | undefined {
  const names = [...knownNames];
  if (names.some((candidate) => candidate !== name && candidate.normalize() === name.normalize()))
    return 'Its accents are in another Unicode form than those of the known name: type it again.';
  const similarName = findSimilarName(name, names);
  return similarName === undefined ? undefined : `Did you mean "${similarName}"?`;
}

/** The closest of `names` that `name` can be a misspelling or a part of, ignoring case. */
function findSimilarName(name: string, names: readonly string[]): string | undefined {
  const key = name.toLowerCase();
  const maxDistance = Math.max(2, Math.round(key.length / 3));
  const keys = names.map((candidate) => candidate.toLowerCase());
  const similarKeys = keys.filter(
    (candidate) =>
      distance(key, candidate) <= maxDistance ||
      (Math.min(key.length, candidate.length) >= 3 && (candidate.includes(key) || key.includes(candidate))),
  );
  return similarKeys.length > 0 ? names[keys.indexOf(closest(key, similarKeys))] : undefined;
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function formatLocation({ file, line, column, within }: Place): string {
  const position = [file || undefined, line, column].filter((part) => part !== undefined).join(':');
  return [position, within].filter(Boolean).join(': ');
}
