import { setMaxListeners } from 'node:events';
import { listRequests, type Operation } from './algebra.ts';
import { type Execution, executeOperation } from './execute.ts';
import { explainPlans, type FederatedExplanation } from './explain.ts';
import { parseSparql, type SparqlQuery } from './parse.ts';
import { createPhysicalPlan, type PlannerOptions } from './planner/join-order.ts';
import { type LogicalPlan, SourcePlanner } from './planner/select-sources.ts';
import { hasMatch, UnexpectedBlankNodeError } from './request.ts';
import { RequestBatcher } from './request-batcher.ts';
import { type Members, readMembers } from './sources/members.ts';
import { isTooLarge, type RequestLimits, type Session } from './sources/source.ts';
import type { RowStream } from './streams.ts';
import type { Term } from './terms.ts';

export interface FederationOptions extends Partial<RequestLimits>, PlannerOptions {
  /** Called once per query for each skipped member. The default writes to standard error. */
  readonly onWarning?: (message: string) => void;
}

export interface FederatedAnswer extends Pick<SparqlQuery, 'form' | 'variables'> {
  /** Iterating runs the query, and throws if the result is incomplete. A true ASK has one empty row. */
  readonly rows: RowStream;
  /** The requests sent so far, by member. */
  readonly requests: ReadonlyMap<string, number>;
}

/** Reads a federation file. Its members are contacted only by queries. */
export async function openFederation(file: string, options: FederationOptions = {}): Promise<Federation> {
  const { timeoutMs = 30_000, retries = 2, maxRequests = 10_000, parallelRequests = 10 } = options;
  return new Federation(
    await readMembers(file, { timeoutMs, retries, maxRequests, parallelRequests }),
    options,
  );
}

/** State shared by all attempts of one query. */
type QueryState = Omit<Session, 'signal'>;

/** Keeps probes, latencies, row limits and batch sizes from one query to the next, and no remote answer. */
export class Federation {
  readonly #planner: SourcePlanner;
  readonly #options: FederationOptions;

  constructor(members: Members, options: FederationOptions) {
    this.#planner = new SourcePlanner(members);
    this.#options = options;
  }

  query(input: string | SparqlQuery, signal?: AbortSignal): FederatedAnswer {
    const { form, variables, root } = toSparqlQuery(input);
    const state = this.#createQueryState();
    return { form, variables, rows: this.#runQuery(root, state, signal), requests: state.requests };
  }

  /** Sends the probes, and nothing else. */
  async explain(input: string | SparqlQuery): Promise<FederatedExplanation> {
    const session = { ...this.#createQueryState(), signal: new AbortController().signal };
    setMaxListeners(0, session.signal);
    const { operation } = await this.#planner.plan(toSparqlQuery(input).root, session, false);
    return explainPlans(operation, createPhysicalPlan(operation, this.#options));
  }

  /**
   * Runs a plan from cached probes while it confirms them, and holds its rows back until it has. It plans again, from
   * fresh probes, if a member has changed or has shown its row limit before the first row was passed on.
   */
  async *#runQuery(
    root: Operation,
    state: QueryState,
    signal?: AbortSignal,
    isFirstAttempt = true,
  ): RowStream {
    const attemptController = new AbortController();
    const session = {
      ...state,
      signal: signal ? AbortSignal.any([signal, attemptController.signal]) : attemptController.signal,
    };
    setMaxListeners(0, session.signal);
    try {
      const logicalPlan = await this.#planner.plan(root, session, isFirstAttempt);
      const execution = this.#createExecution(session, logicalPlan);
      const { operation } = createPhysicalPlan(logicalPlan.operation, this.#options);
      const getRowLimits = (): string =>
        listRequests(operation)
          .flatMap(({ sources }) => sources.map((source) => source.getProfile().rowLimit))
          .join();
      const plannedRowLimits = getRowLimits();
      // A member that fails here fails its fresh probe too, where SILENT applies.
      const isStale = Promise.all(
        [...logicalPlan.cachedSources].map(([source, patterns]) => hasMatch(source, patterns, execution)),
      ).then(
        (results) => results.includes(true),
        () => true,
      );
      let hasYielded = false;
      try {
        for await (const chunk of executeOperation(operation, execution)) {
          signal?.throwIfAborted();
          if (await isStale) break;
          if (chunk.length === 0) continue;
          hasYielded = true;
          yield chunk;
        }
        if (!(await isStale)) return;
      } catch (error) {
        const hasNewBlankNodes = error instanceof UnexpectedBlankNodeError;
        if (hasNewBlankNodes) this.#planner.clearProbes();
        const hasNewRowLimit = isTooLarge(error) && getRowLimits() !== plannedRowLimits;
        if (hasYielded || !isFirstAttempt || !(hasNewBlankNodes || hasNewRowLimit || (await isStale)))
          throw error;
      }
    } finally {
      attemptController.abort();
    }
    yield* this.#runQuery(root, state, signal, false);
  }

  #createQueryState(): QueryState {
    const { onWarning = (message: string): void => console.error(`hifun: ${message}`) } = this.#options;
    const reportedWarnings = new Set<string>();
    return {
      requests: new Map(),
      warn: (message) => {
        if (!reportedWarnings.has(message)) onWarning(message);
        reportedWarnings.add(message);
      },
    };
  }

  #createExecution(session: Session, logicalPlan: LogicalPlan): Execution {
    const valueVariables = new Map<Term, boolean>(logicalPlan.valueVariables);
    return {
      ...session,
      valueVariables,
      batcher: new RequestBatcher(),
      scans: new Map(),
      plan: async (root) => {
        const nestedPlan = await this.#planner.plan(root, session, false);
        for (const [name, mergesIntegerTypes] of nestedPlan.valueVariables)
          valueVariables.set(name, mergesIntegerTypes || valueVariables.get(name) === true);
        return createPhysicalPlan(nestedPlan.operation, this.#options).operation;
      },
    };
  }
}

function toSparqlQuery(input: string | SparqlQuery): SparqlQuery {
  return typeof input === 'string' ? parseSparql(input) : input;
}
