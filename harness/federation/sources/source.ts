import { HifunError } from '../../common/errors.ts';
import type { RowStream } from '../streams.ts';
import { isBlank, isSerializable, isVariable, type Row, type Term, type Triple } from '../terms.ts';
import type { Dialect } from './dialect.ts';
import { formatRestrictedPattern, isSendable } from './restricted-sparql.ts';

export interface RequestLimits {
  /** Timeout of one request including its body, and the maximum Retry-After delay. */
  readonly timeoutMs: number;
  readonly retries: number;
  /** Maximum requests per member and query, including probes and retries. */
  readonly maxRequests: number;
  /** Maximum concurrent requests per member. */
  readonly parallelRequests: number;
}

/** State shared by the requests of one query. */
export interface Session {
  readonly signal: AbortSignal;
  /** The number of requests sent, by member name. */
  readonly requests: Map<string, number>;
  warn(message: string): void;
}

/** Probe statistics of one triple pattern. The arrays are indexed by position in the triple. */
export interface Statistics {
  /** May be an estimate, but is 0 only if nothing matches. */
  readonly rows: number;
  readonly distinct?: readonly number[];
  /** Whether it has blank nodes whose labels hold for one response only. */
  readonly blank?: readonly boolean[];
}

export interface PerformanceProfile {
  /** The minimum response time observed. */
  readonly latencyMs: number;
  readonly keysPerRequest: number;
  readonly rowsPerRequest: number;
  /** The number of rows after which it has cut a response off. */
  readonly rowLimit?: number;
}

/** A queryable member. All `keys` bind the same variables; results include every solution that matches one. */
export interface Source {
  readonly name: string;
  readonly kind: string;
  getProfile(): PerformanceProfile;
  /** As the latest probe found it. */
  getDialect(): Dialect;
  probe(patterns: readonly Triple[], session: Session): Promise<Statistics[]>;
  /** May repeat a solution. */
  match(pattern: Triple, keys: readonly Row[] | undefined, session: Session): RowStream;
  /** Answers any group graph pattern. */
  select?(
    text: string,
    variables: readonly Term[],
    keys: readonly Row[] | undefined,
    session: Session,
  ): RowStream;
  /** As `select` without keys, but it fails as `truncated` unless one response holds the answer. */
  selectOnce?(text: string, variables: readonly Term[], session: Session): Promise<Row[]>;
  /** The matches of `patterns`, fetched in one response so that their blank nodes can be joined. */
  snapshot?(patterns: readonly Triple[]): Source;
}

export class SourceError extends HifunError {
  constructor(member: string, reason: string, code = 'source_failed', suggestion?: string) {
    super(code, `the member <${member}> ${reason}`, { suggestion });
  }
}

/** Whether a smaller request might succeed. */
export function isTooLarge(error: unknown): boolean {
  return error instanceof SourceError && ['truncated', 'request_too_large'].includes(error.code);
}

/** Reports a `HifunError` under SERVICE SILENT as a warning. Rethrows any other error. */
export function suppressServiceError(name: Term, error: unknown, { warn }: Session): void {
  if (!(error instanceof HifunError)) throw error;
  warn(`SERVICE SILENT ${name} adds nothing: ${error.reason}`);
}

/** Whether a request to `source` can hold `term`. A source itself handles a blank node in a key. */
export function canSend(source: Source, term: Term): boolean {
  return (
    isVariable(term) ||
    isBlank(term) ||
    (isSerializable(term) && (!source.getDialect().isRestricted || isSendable(term)))
  );
}

/** A group graph pattern with which each of `sources` finds the matches of `pattern`. */
export function formatPattern(sources: readonly Source[], pattern: Triple): string {
  return sources.some((source) => source.getDialect().isRestricted)
    ? formatRestrictedPattern(pattern)
    : `${pattern.join(' ')} .`;
}

export function substituteVariables(pattern: Triple, row: Row): Triple {
  const [subject, predicate, object] = pattern.map((term) => (isVariable(term) && row[term]) || term);
  return [subject, predicate, object];
}

/** The solutions of `pattern` among `triples`. */
export function matchTriples(pattern: Triple, triples: readonly Triple[]): Row[] {
  const rows: Row[] = [];
  for (const triple of triples) {
    const row: Record<Term, Term> = {};
    const isMatch = pattern.every((term, position) => {
      if (isVariable(term)) row[term] ??= triple[position];
      return (isVariable(term) ? row[term] : term) === triple[position];
    });
    if (isMatch) rows.push(row);
  }
  return rows;
}
