import { groupBy } from '../common/group-by.ts';
import type { OperationOfKind } from './algebra.ts';
import { canonicalizeRows, type ValueVariables } from './canonical.ts';
import { isValueLiteral } from './literals.ts';
import { isRestricted } from './planner/restricted-pushdown.ts';
import type { RequestBatcher } from './request-batcher.ts';
import { canSend, formatPattern, type Session, type Source, SourceError } from './sources/source.ts';
import { collectRows, deduplicateRows, mergeStreams, type RowStream } from './streams.ts';
import { getRowKey, isBlank, projectRow, type Row, type Term, type Triple } from './terms.ts';

type Request = OperationOfKind<'request'>;

export interface RequestContext extends Session {
  readonly batcher: RequestBatcher;
  readonly valueVariables: ValueVariables;
  /** Results of full scans, indexed by join key, for keys that a source cannot look up. */
  readonly scans: Map<Request, Map<Source, Promise<Map<string, Row[]>>>>;
}

/** A blank node has appeared where the plan, by its probes, assumed none. */
export class UnexpectedBlankNodeError extends SourceError {
  constructor(member: string) {
    super(member, 'gave blank nodes that its probe had not shown, and they cannot be joined across requests');
  }
}

/** The solutions of a request. With `keys`, those that agree with none of them may be left out. */
export function executeRequest(request: Request, context: RequestContext, keys?: readonly Row[]): RowStream {
  const { sources, variables, closed } = request;
  const answers = sources.map((source) =>
    keys ? fetchByKeys(request, source, context, keys) : fetchRows(request, source, context),
  );
  // The federation's data is one set of triples, however many members or graphs hold each.
  const isExact = sources.length === 1 && sources[0].select && (closed || !isRestricted(request));
  return isExact ? answers[0] : deduplicateRows(mergeStreams(answers), variables);
}

/** Whether `source` now matches one of `patterns`. An endpoint's check is batched with other requests. */
export async function hasMatch(
  source: Source,
  patterns: readonly Triple[],
  context: RequestContext,
): Promise<boolean> {
  if (patterns.length === 0) return false;
  if (!source.select || !patterns.every(([, , object]) => canSend(source, object)))
    return (await source.probe(patterns, context)).some(({ rows }) => rows > 0);
  const branches = patterns.map((pattern) => `{ ${formatPattern([source], pattern)} }`);
  const request: Request = {
    kind: 'request',
    sources: [source],
    text: `{ SELECT (1 AS ?found) { ${branches.join(' UNION ')} } LIMIT 1 }`,
    variables: ['?found'],
    certainVariables: [],
    subjects: [],
    blanks: [],
    size: { rows: 1, distinct: {} },
    inputs: [],
  };
  return (await collectRows(fetchRows(request, source, context))).length > 0;
}

async function* fetchRows(
  request: Request,
  source: Source,
  context: RequestContext,
  keys?: readonly Row[],
): RowStream {
  const { text, triples, variables, repeatedSources, isMatchOnly } = request;
  const usesText = source.select !== undefined && !isMatchOnly;
  const fetchAlone = (): RowStream =>
    (usesText && source.select?.(text, variables, keys, context)) ||
    source.match(triples?.[0] as Triple, keys, context);
  const answer =
    usesText && !keys ? context.batcher.fetchRows(source, request, context, fetchAlone) : fetchAlone();
  const valueVariables = new Map([...context.valueVariables].filter(([name]) => variables.includes(name)));
  for await (const rows of answer) {
    if (repeatedSources?.includes(source) && rows.some((row) => variables.some((name) => isBlank(row[name]))))
      throw new UnexpectedBlankNodeError(source.name);
    yield await canonicalizeRows(rows, valueVariables);
  }
}

/** Sends each key's terms that `source` can look up, and compares the others here. */
async function* fetchByKeys(
  request: Request,
  source: Source,
  context: RequestContext,
  keys: readonly Row[],
): RowStream {
  const names = Object.keys(keys[0]);
  const dialect = source.getDialect();
  const canLookUpValues = (name: Term): boolean =>
    // A canonical 1.5 would miss the 1.50 of a source that keeps lexical forms.
    (dialect.storesValues || !context.valueVariables.has(name)) &&
    // Without a predicate, Virtuoso reads objects from an index that holds `1` and `true` as one entry.
    !(dialect.isRestricted && request.hasVariablePredicate);
  const canLookUp = (name: Term, term: Term): boolean =>
    canSend(source, term) && (!isValueLiteral(term) || canLookUpValues(name));
  const groups = groupBy(keys, (key) => names.filter((name) => canLookUp(name, key[name] as Term)).join(' '));
  const answers = [...groups].map(async function* ([sentNames, groupKeys]): RowStream {
    const requestedKeys = new Set(groupKeys.map((key) => getRowKey(key, names)));
    if (sentNames === '') {
      const index = await scanRequest(request, source, context, names);
      return yield [...requestedKeys].flatMap((key) => index.get(key) ?? []);
    }
    const sentVariables = sentNames.split(' ');
    const sentKeys = new Map(
      groupKeys.map((key) => [getRowKey(key, sentVariables), projectRow(key, sentVariables)]),
    );
    for await (const rows of fetchRows(request, source, context, [...sentKeys.values()]))
      yield rows.filter((row) => requestedKeys.has(getRowKey(row, names)));
  });
  yield* mergeStreams(answers);
}

/** Fetches the request without keys, once a query. */
function scanRequest(
  request: Request,
  source: Source,
  context: RequestContext,
  keyVariables: readonly Term[],
): Promise<Map<string, Row[]>> {
  const scans = context.scans.get(request) ?? new Map<Source, Promise<Map<string, Row[]>>>();
  const scan =
    scans.get(source) ??
    collectRows(fetchRows(request, source, context)).then((rows) =>
      groupBy(rows, (row) => getRowKey(row, keyVariables)),
    );
  context.scans.set(request, scans.set(source, scan));
  return scan;
}
