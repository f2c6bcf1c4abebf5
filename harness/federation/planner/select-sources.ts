import { InputError, suggestName, UnsupportedError } from '../../common/errors.ts';
import {
  EMPTY_SOLUTION,
  getVariables,
  listOperations,
  listRequests,
  mapInputs,
  NO_SOLUTION,
  type Operation,
  type OperationOfKind,
} from '../algebra.ts';
import type { ValueVariables } from '../canonical.ts';
import type { Dialect } from '../sources/dialect.ts';
import type { Members } from '../sources/members.ts';
import {
  canSend,
  formatPattern,
  type Session,
  type Source,
  type Statistics,
  suppressServiceError,
} from '../sources/source.ts';
import { appendToGroup, isLiteral, isVariable, type Term, type Triple, unique } from '../terms.ts';
import { estimateUnionSize } from './cardinality.ts';
import { ProbeCache, type ProbeResults } from './probe-cache.ts';
import { pushDown } from './push-down.ts';
import { findValueVariables } from './value-variables.ts';

export interface LogicalPlan extends Pick<ProbeResults, 'cachedSources'> {
  readonly operation: Operation;
  readonly valueVariables: ValueVariables;
}

/** Turns parsed queries into logical plans, in which every triple pattern has the members that match it. */
export class SourcePlanner {
  readonly #members: Members;
  readonly #probes = new ProbeCache();

  constructor(members: Members) {
    this.#members = members;
  }

  clearProbes(): void {
    this.#probes.clear();
  }

  /** With `useCache`, the plan holds only while its `cachedSources` match none of their patterns. */
  async plan(root: Operation, session: Session, useCache: boolean): Promise<LogicalPlan> {
    const patternsBySource = new Map<Source, Triple[]>();
    const getDefaultSources = this.#createDefaultSourceSelector(root, session);
    // The first pass collects the patterns to probe, and rejects a non-member before any request is sent.
    this.#resolveSources(root, getDefaultSources, { ...session, warn: () => {} }, (pattern, sources) => {
      for (const source of sources) appendToGroup(patternsBySource, source, pattern);
      return NO_SOLUTION;
    });
    const { getStatistics, cachedSources } = await this.#probes.probeSources(
      patternsBySource,
      session,
      useCache,
    );
    const objects: [Term, Dialect][] = [];
    const buildPlan = (snapshots: ReadonlyMap<Source, Source>): Operation =>
      pushDown(
        this.#resolveSources(root, getDefaultSources, session, (pattern, sources) => {
          const matches = sources.map((source) => {
            const statistics = getStatistics(source, pattern);
            if (statistics.rows > 0) objects.push([pattern[2], source.getDialect()]);
            const snapshot = statistics.blank?.includes(true) && snapshots.get(source);
            return snapshot ? { ...statistics, source: snapshot, blank: [] } : { ...statistics, source };
          });
          return createRequest(
            pattern,
            matches.filter(({ rows }) => rows > 0),
          );
        }),
      );
    const plan = buildPlan(new Map());
    // An endpoint's blank nodes can be compared only within one response.
    const snapshots = new Map<Source, Source>();
    for (const [source, patterns] of patternsBySource) {
      const blankNodeRequests = listRequests(plan).filter(({ blanks }) =>
        blanks.some((blank) => blank.source === source),
      );
      if (blankNodeRequests.length < 2 || !source.snapshot) continue;
      snapshots.set(
        source,
        source.snapshot(patterns.filter((pattern) => getStatistics(source, pattern).blank?.includes(true))),
      );
    }
    const operation = markRepeatedSources(snapshots.size > 0 ? buildPlan(snapshots) : plan, [
      ...snapshots.keys(),
    ]);
    return { operation, cachedSources, valueVariables: findValueVariables(root, objects) };
  }

  /** Where patterns outside SERVICE go: to the members that no SERVICE names, or to all if none is left. */
  #createDefaultSourceSelector(root: Operation, { warn }: Session): () => Source[] {
    const serviceNames = listOperations(root).flatMap((operation) =>
      operation.kind === 'service' ? operation.name : [],
    );
    return () => {
      const supportedSources = [...this.#members].flatMap(([name, member]) => {
        if (typeof member !== 'string') return member;
        warn(`the member ${name} is left out: ${member} is not supported`);
        return [];
      });
      if (supportedSources.length === 0)
        throw new UnsupportedError('the federation has no SPARQL endpoint, TPF server or file');
      const others = supportedSources.filter(({ name }) => !serviceNames.includes(`<${name}>`));
      return others.length > 0 ? others : supportedSources;
    };
  }

  #resolveSources(
    operation: Operation,
    getSources: () => Source[],
    session: Session,
    resolvePattern: (pattern: Triple, sources: Source[]) => Operation,
  ): Operation {
    const resolve = (input: Operation, sources = getSources): Operation =>
      this.#resolveSources(input, sources, session, resolvePattern);
    if (operation.kind === 'bgp') {
      const sources = getSources();
      return {
        kind: 'join',
        inputs: operation.triples.map((pattern) =>
          resolvePattern(pattern, isLiteral(pattern[0]) ? [] : sources),
        ),
      };
    }
    if (operation.kind === 'service') {
      const { name, silent, inputs } = operation;
      if (isVariable(name))
        throw new UnsupportedError(`SERVICE ${name} needs a pattern beside it that binds ${name}`);
      try {
        const source = this.#getMember(name);
        const input = resolve(inputs[0], () => [source]);
        return silent ? { kind: 'silent', name, inputs: [input] } : input;
      } catch (error) {
        if (!silent) throw error;
        suppressServiceError(name, error, session);
        return EMPTY_SOLUTION;
      }
    }
    const service = operation.kind === 'join' && operation.inputs.findLast(isVariableService);
    if (!service) return mapInputs(operation, resolve);
    const others = operation.inputs.filter((input) => input !== service);
    return {
      kind: 'lateral',
      service,
      inputs: [resolve({ kind: 'join', inputs: [EMPTY_SOLUTION, ...others] })],
    };
  }

  #getMember(name: Term): Source {
    const member = this.#members.get(name);
    if (typeof member === 'string')
      throw new UnsupportedError(`the member ${name} speaks ${member}, which is not supported`);
    if (member) return member;
    throw new InputError('not_a_member', `${name} is not a member of the federation`, {
      suggestion: suggestName(name, this.#members.keys()),
    });
  }
}

function isVariableService(operation: Operation): operation is OperationOfKind<'service'> {
  return operation.kind === 'service' && isVariable(operation.name);
}

function createRequest(pattern: Triple, matches: readonly (Statistics & { source: Source })[]): Operation {
  if (matches.length === 0) return NO_SOLUTION;
  const variables = getVariables({ kind: 'bgp', triples: [pattern], inputs: [] });
  const sizes = matches.map(({ rows, distinct }) => ({
    rows,
    distinct: Object.fromEntries(variables.map((name) => [name, distinct?.[pattern.indexOf(name)] ?? rows])),
  }));
  const sources = matches.map(({ source }) => source);
  const isMatchOnly = !sources.every((source) => canSend(source, pattern[2]));
  return {
    kind: 'request',
    sources,
    text: formatPattern(isMatchOnly ? [] : sources.filter(({ select }) => select), pattern),
    isMatchOnly,
    hasVariablePredicate: isVariable(pattern[1]),
    subjects: pattern.slice(0, 1).filter(isVariable),
    triples: [pattern],
    variables,
    certainVariables: variables,
    blanks: matches.flatMap(({ source, blank }) =>
      pattern.filter((_, position) => blank?.[position]).map((variable) => ({ source, variable })),
    ),
    size: sizes.reduce(estimateUnionSize),
    inputs: [],
  };
}

/** Sets `repeatedSources`, so that execution detects blank nodes that a sampled or cached probe missed. */
function markRepeatedSources(plan: Operation, snapshotSources: readonly Source[]): Operation {
  const requestedSources = [...snapshotSources, ...listRequests(plan).flatMap(({ sources }) => sources)];
  const repeatedEndpoints = unique(
    requestedSources.filter((source, index) => source.snapshot && requestedSources.indexOf(source) < index),
  );
  const markOperation = (operation: Operation): Operation =>
    operation.kind === 'request'
      ? {
          ...operation,
          repeatedSources: repeatedEndpoints.filter(
            (source) => !operation.blanks.some((blank) => blank.source === source),
          ),
        }
      : mapInputs(operation, markOperation);
  return markOperation(plan);
}
