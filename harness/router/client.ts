import type { Dataset } from '../catalog/dataset.ts';
import { type Batch, jsonRowsOf } from '../common/batch.ts';
import { InputError } from '../common/errors.ts';
import { ARRAY_HEADER_BYTES, CELL_BYTES, estimateBatchBytes } from '../common/memory-budget.ts';
import type { Resources } from '../common/resources.ts';
import type { JsonValue } from '../common/value-text.ts';
import { getColumnNames, type Schema } from '../common/values.ts';
import type { TableSourceOptions } from '../federation/table-source.ts';
import { withParameters } from '../frontend/parameters/resolver.ts';
import type { ParameterValues } from '../frontend/parameters/values.ts';
import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { bindQuery, queriesOf, type ScriptQuery } from '../frontend/query.ts';
import { openDataset } from '../ingest/open-dataset.ts';
import type { OpenOptions } from '../ingest/opened-dataset.ts';
import type { Limits } from './execute.ts';
import { type Explanation, explainQuery } from './explain.ts';
import type { EarlySwitch, Fallback } from './observation.ts';
import { type Policy, type PolicyOptions, resolvePolicy } from './policy.ts';
import { RoutedRun } from './routed-run.ts';
import { type Answer, Router } from './router.ts';
import { applyStartupCost } from './startup-cost.ts';
import type { Strategy } from './strategies/strategy.ts';

export interface ConnectOptions extends PolicyOptions, Pick<OpenOptions, 'parameters' | 'onProgress'> {
  readonly resources?: Resources;
  /** Only one query will run, so an engine is started or a store built only if that speeds up this query. */
  readonly oneOff?: boolean;
  /** For queries that have federated sources. */
  readonly federation?: TableSourceOptions;
  /** By engine name, as in a manifest. */
  readonly settings?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
}

/** A query from `readQueries` or `parseQueries`, the text of one under its language's name, or a JSON query. */
export type QueryInput =
  ParsedQuery | ScriptQuery | { readonly operations: readonly unknown[]; readonly [key: string]: unknown };

export interface QueryOptions extends Limits {
  /** Values for the query's parameters. Others are ignored. */
  readonly parameters?: ParameterValues;
}

/** The engines that actually executed a query. */
export interface ExecutionSummary {
  /** The engine of each statement that produced the answer. */
  readonly engines: readonly string[];
  /** Fragments that the SQL engine took from another engine, at planning time or at run time. */
  readonly fallbacks: number;
  /** Present if an engine declined at run time. The elapsed time includes its attempt. */
  readonly fallback?: Fallback;
  /** Present if attempts were abandoned for another engine. The elapsed time includes them. */
  readonly switches?: readonly EarlySwitch[];
}

export interface QueryResult extends ExecutionSummary {
  readonly queryId: string;
  readonly columns: readonly string[];
  /** A number that a double cannot hold is a string, and dates and timestamps are ISO 8601. */
  readonly rows: JsonValue[][];
  /** From the parsed query to the last row fetched. */
  readonly elapsedMs: number;
}

export interface AnswerStream {
  readonly schema: Schema;
  readonly batches: AsyncIterable<Batch>;
  /** Time spent producing the batches so far, excluding the consumer's time. */
  elapsedMs(): number;
  /** Final once the first batch has been read. */
  getExecution(): ExecutionSummary;
}

export function summarizeExecution({ parts, fallbacks, fallback, switches }: Answer): ExecutionSummary {
  return {
    engines: parts.map(({ engine }) => engine),
    fallbacks,
    ...(fallback && { fallback }),
    ...(switches && { switches }),
  };
}

/** Opens a descriptor, a shipped dataset's name or a generator's output directory for queries. */
export async function connect(source: string | Dataset, options: ConnectOptions = {}): Promise<Client> {
  const policy = await resolvePolicy(options, options.oneOff);
  return new Client(
    typeof source === 'string' ? await openDataset(source, options) : source,
    policy,
    options,
  );
}

/** Answers queries on one dataset. Engines start when first needed, and stay until `close`. */
export class Client {
  readonly router: Router;
  readonly policy: Policy;
  readonly #oneOff: boolean;

  constructor(
    dataset: Dataset,
    policy: Policy,
    { resources, oneOff = false, settings, federation }: ConnectOptions,
    router?: Router,
  ) {
    const { engines, registry } = policy;
    this.router =
      router ?? new Router(dataset, { engines, registry, resources, oneOff, settings, federation });
    this.policy = policy;
    this.#oneOff = oneOff;
  }

  get dataset(): Dataset {
    return this.router.dataset;
  }

  /**
   * A client that routes by `policy` and shares this one's engines and plans. Unless it forces an engine, `policy` must
   * choose among the same engines.
   */
  withPolicy(policy: Policy): Client {
    return new Client(this.dataset, policy, { oneOff: this.#oneOff }, this.router);
  }

  async query(input: QueryInput, { parameters, ...limits }: QueryOptions = {}): Promise<QueryResult> {
    const query = await parseQueryInput(input, parameters);
    const answer = await this.answer(query, limits);
    const { batch, elapsedMs } = answer;
    const memoryBudget = this.router.createMemoryBudget();
    memoryBudget.reserve('the collected result', estimateBatchBytes(batch));
    const rowBytes = ARRAY_HEADER_BYTES + batch.schema.length * CELL_BYTES;
    memoryBudget.assertAvailable('converting the result to rows', batch.rowCount * rowBytes);
    const columns = getColumnNames(batch.schema);
    return {
      queryId: query.id,
      columns,
      rows: jsonRowsOf(batch),
      elapsedMs,
      ...summarizeExecution(answer),
    };
  }

  /** The answer by column, in the exact representation that engines use. */
  async answer(query: ParsedQuery, limits?: Limits): Promise<Answer> {
    const policy = this.policy;
    if (policy.engine !== undefined) return this.router.runOn(query, policy.engine, limits);
    return this.router.run(query, await this.#resolveStrategy(query, policy.strategy), limits);
  }

  /** Returns the result as a stream of batches, for results that may not fit in the heap. */
  async stream(input: QueryInput, { parameters, ...limits }: QueryOptions = {}): Promise<AnswerStream> {
    const query = await parseQueryInput(input, parameters);
    const startTime = performance.now();
    const policy = this.policy;
    if (policy.engine !== undefined) {
      const stage = this.router.wholeStage(query, policy.engine);
      return {
        ...createTimedStream(stage.plan.schema, this.router.stream(stage, limits), startTime),
        getExecution: () => ({ engines: [stage.engine], fallbacks: 0 }),
      };
    }
    const strategy = await this.#resolveStrategy(query, policy.strategy);
    const run = new RoutedRun(this.router.route(query, strategy), strategy, this.router.pool, startTime);
    const batches = this.router.streamRouted(run, limits);
    return {
      ...createTimedStream(run.finalStage.plan.schema, batches, startTime, (ms) => run.reportLatency(ms)),
      getExecution: () => ({
        engines: run.engines,
        fallbacks: run.fallbacks,
        ...(run.fallback && { fallback: run.fallback }),
        ...(run.switches.length > 0 && { switches: run.switches }),
      }),
    };
  }

  /** What would run, and why, without running it. */
  async explain(input: QueryInput, { parameters }: QueryOptions = {}): Promise<Explanation> {
    const query = await parseQueryInput(input, parameters);
    await this.router.loadCostEstimators();
    return explainQuery(this.router, query, this.policy);
  }

  /** Binds `query` to the dataset, and throws if it is invalid. */
  check(query: ParsedQuery, { parameters }: QueryOptions = {}): void {
    bindQuery(parameters ? withParameters(query, parameters) : query, this.dataset);
  }

  close(): Promise<void> {
    return this.router.close();
  }

  async #resolveStrategy(query: ParsedQuery, strategy: Strategy): Promise<Strategy> {
    if (this.#oneOff) return applyStartupCost(this.router, query, strategy);
    await this.router.loadCostEstimators();
    return strategy;
  }
}

function createTimedStream(
  schema: Schema,
  batches: AsyncIterable<Batch>,
  startTime: number,
  onEnd?: (ms: number) => void,
): Omit<AnswerStream, 'getExecution'> {
  let elapsedMs = performance.now() - startTime;
  async function* timeBatches(): AsyncGenerator<Batch> {
    let resumeTime = performance.now();
    for await (const batch of batches) {
      elapsedMs += performance.now() - resumeTime;
      yield batch;
      resumeTime = performance.now();
    }
    elapsedMs += performance.now() - resumeTime;
    onEnd?.(elapsedMs);
  }
  return { schema, batches: timeBatches(), elapsedMs: () => elapsedMs };
}

async function parseQueryInput(input: QueryInput, parameters?: ParameterValues): Promise<ParsedQuery> {
  if (typeof input === 'string') {
    throw new InputError('no_language', 'a query text needs a language', {
      suggestion: 'Pass { cypher: text } or { sql: text }.',
    });
  }
  const isParsed = typeof (input as Partial<ParsedQuery>).bind === 'function';
  const queries = isParsed ? [input as ParsedQuery] : await queriesOf(input);
  if (queries.length === 1) return parameters ? withParameters(queries[0], parameters) : queries[0];
  throw new InputError('invalid', `one query was expected, and ${queries.length} were given`);
}
