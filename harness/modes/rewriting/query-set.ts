import { type Batch, jsonRowsOf } from '../../common/batch.ts';
import { HifunError } from '../../common/errors.ts';
import { getColumnNames } from '../../common/values.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import {
  type Client,
  type ExecutionSummary,
  type QueryResult,
  summarizeExecution,
} from '../../router/client.ts';
import type { Limits } from '../../router/execute.ts';
import type { StageExplanation } from '../../router/explain.ts';
import { chooseRewrites, type Rewrite } from './choose.ts';
import type { RewriteOptions, Rule } from './rules.ts';
import { createSharedStatement, type SharedStatement } from './statement.ts';

/** The queries that were answered together, and the time that they took together. */
export interface Sharing {
  readonly rules: readonly Rule[];
  readonly queryIds: readonly string[];
  readonly elapsedMs: number;
}

export interface SetAnswer extends ExecutionSummary {
  readonly batch: Batch;
  /** `sharing.elapsedMs` divided by the query count, so that the times of a set add up to its total. */
  readonly elapsedMs: number;
  readonly sharing: Sharing;
}

export type SetResult =
  (QueryResult & { readonly sharing?: Sharing }) | { readonly queryId: string; readonly error: HifunError };

export interface RewriteExplanation extends Omit<Sharing, 'elapsedMs'> {
  /** False if the rules allow the rewrite but the cost model rejects it. */
  readonly applied: boolean;
  /** Its estimated cost, as a fraction of the cost of running the same queries separately. */
  readonly relativeCost: number;
  readonly stages: readonly StageExplanation[];
  /** The stages return only the groups, and this process computes the results from them. */
  readonly rolledUpInProcess: boolean;
}

/** Queries that are cheaper to run as one statement. */
export interface SharedSet {
  readonly queries: readonly ParsedQuery[];
  /**
   * Runs the shared statement. On a `HifunError` it returns an empty map, and the caller runs each query separately.
   */
  answer(limits?: Limits): Promise<Map<ParsedQuery, SetAnswer>>;
}

interface RewriteCacheEntry {
  readonly client: Client;
  readonly queries: readonly ParsedQuery[];
  readonly options: string;
  readonly sets: readonly SharedSet[];
}

const MAX_CACHE_ENTRIES = 4;
/** Rewrites keyed by the first query of the list, reused like prepared plans. Results are not cached. */
const rewriteCache = new WeakMap<ParsedQuery, readonly RewriteCacheEntry[]>();

/** The caller must run separately each query that is in none of the returned sets. */
export function getSharedSets(
  client: Client,
  queries: readonly ParsedQuery[],
  { rules, force }: RewriteOptions,
): readonly SharedSet[] {
  if (queries.length === 0) return [];
  const options = JSON.stringify([rules, force]);
  const cachedEntries = rewriteCache.get(queries[0]) ?? [];
  const cachedEntry = cachedEntries.find(
    (entry) =>
      entry.client === client &&
      entry.options === options &&
      entry.queries.length === queries.length &&
      entry.queries.every((query, index) => query === queries[index]),
  );
  if (cachedEntry) return cachedEntry.sets;
  const startTime = performance.now();
  const rewrites = chooseClientRewrites(client, queries, { rules, force });
  const planningMs = (performance.now() - startTime) / rewrites.length;
  const sets = rewrites.map((rewrite) => createSharedSet(client, rewrite, planningMs));
  const updatedEntries = [{ client, queries: [...queries], options, sets }, ...cachedEntries];
  rewriteCache.set(queries[0], updatedEntries.slice(0, MAX_CACHE_ENTRIES));
  return sets;
}

/** The elapsed time of the first run includes building the statement and `planningMs`. */
function createSharedSet(client: Client, rewrite: Rewrite, planningMs: number): SharedSet {
  const queries = rewrite.members.map(({ query }) => query);
  let statement: SharedStatement | undefined;
  const sharedQuery: ParsedQuery = { id: 'shared', bind: () => (statement as SharedStatement).plan };
  return {
    queries,
    async answer(limits): Promise<Map<ParsedQuery, SetAnswer>> {
      const startTime = performance.now() - (statement ? 0 : planningMs);
      try {
        statement ??= createSharedStatement(rewrite);
        const answer = await client.answer(sharedQuery, limits);
        const batches = statement.split(answer.batch);
        const sharing = { ...describeRewrite(rewrite), elapsedMs: performance.now() - startTime };
        const commonFields = {
          elapsedMs: sharing.elapsedMs / queries.length,
          ...summarizeExecution(answer),
          sharing,
        };
        return new Map(queries.map((query, index) => [query, { ...commonFields, batch: batches[index] }]));
      } catch (error) {
        if (!(error instanceof HifunError) || limits?.signal?.aborted) throw error;
        return new Map();
      }
    },
  };
}

/** The answers of the queries that gain by rewriting. */
export async function runSharedSets(
  client: Client,
  queries: readonly ParsedQuery[],
  options: RewriteOptions,
  limits?: Limits,
): Promise<Map<ParsedQuery, SetAnswer>> {
  const answers: [ParsedQuery, SetAnswer][] = [];
  for (const set of getSharedSets(client, queries, options)) answers.push(...(await set.answer(limits)));
  return new Map(answers);
}

/** Runs `queries`, sharing work where that is estimated to be cheaper. Results are in the order of `queries`. */
export async function queryAll(
  client: Client,
  queries: readonly ParsedQuery[],
  options: RewriteOptions & Limits = {},
): Promise<SetResult[]> {
  const limits = { signal: options.signal, timeoutMs: options.timeoutMs };
  const sharedAnswers = await runSharedSets(client, queries, options, limits);
  const results: SetResult[] = [];
  for (const query of queries) {
    const answer = sharedAnswers.get(query);
    if (answer) {
      const { batch, ...rest } = answer;
      results.push({
        queryId: query.id,
        columns: getColumnNames(batch.schema),
        rows: jsonRowsOf(batch),
        ...rest,
      });
      continue;
    }
    const toErrorResult = (error: unknown): SetResult => {
      if (!(error instanceof HifunError) || options.signal?.aborted) throw error;
      return { queryId: query.id, error };
    };
    results.push(await client.query(query, limits).catch(toErrorResult));
  }
  return results;
}

/** The rewrites that `queryAll` would apply, with their statements, and those that it would decline. */
export async function explainRewrites(
  client: Client,
  queries: readonly ParsedQuery[],
  options: RewriteOptions = {},
): Promise<RewriteExplanation[]> {
  const explanations: RewriteExplanation[] = [];
  for (const rewrite of chooseClientRewrites(client, queries, options, true)) {
    const { isApplied: applied, cost, costAlone } = rewrite;
    const { plan, isRolledUpInProcess: rolledUpInProcess = false } = applied
      ? createSharedStatement(rewrite)
      : {};
    const stages = plan ? (await client.explain({ id: 'shared', bind: () => plan })).stages : [];
    explanations.push({
      ...describeRewrite(rewrite),
      applied,
      relativeCost: cost / costAlone,
      stages,
      rolledUpInProcess,
    });
  }
  return explanations;
}

/** The cost model is for SQL engines, so queries for another forced engine are rewritten only with `force`. */
function chooseClientRewrites(
  client: Client,
  queries: readonly ParsedQuery[],
  options: RewriteOptions,
  includeRejected = false,
): Rewrite[] {
  const isSql = client.router.registry.getEngine(client.router.engines.sql).role === 'sql';
  return isSql || options.force ? chooseRewrites(queries, client.dataset, options, includeRejected) : [];
}

function describeRewrite({ pass, members }: Rewrite): Omit<Sharing, 'elapsedMs'> {
  return { rules: pass.rules, queryIds: members.map(({ query }) => query.id) };
}
