import type { Dataset } from '../catalog/dataset.ts';
import type { Batch } from '../common/batch.ts';
import { UnsupportedError } from '../common/errors.ts';
import { getOrInsert } from '../common/get-or-insert.ts';
import { MemoryBudget } from '../common/memory-budget.ts';
import { getDefaultResources } from '../common/resources.ts';
import type { CostEstimator, Engine, RunContext } from '../engines/engine.ts';
import { collectResult } from '../engines/results.ts';
import type { TableSourceOptions } from '../federation/table-source.ts';
import type { ParsedQuery } from '../frontend/parsed-query.ts';
import { bindQuery } from '../frontend/query.ts';
import type { PlanNode } from '../plan/nodes.ts';
import { inlineParameters } from '../plan/parameters.ts';
import { isOrdered } from '../plan/walk.ts';
import { type Analysis, addEngineEstimates, computeProfile } from './analyze.ts';
import { cutPlan } from './cut.ts';
import { EarlySwitcher } from './early-switch.ts';
import { EnginePool, type PoolOptions } from './engine-pool.ts';
import { Execution, type Limits } from './execute.ts';
import type { EarlySwitch, Fallback, PartTiming } from './observation.ts';
import { PlanCache, type PreparedQuery } from './plan-cache.ts';
import type { EngineChoice, QueryProfile } from './profile.ts';
import type { Registry } from './registry.ts';
import { findRemoteNodes, RemoteInputs } from './remote-inputs.ts';
import type { Route } from './route.ts';
import { RoutedRun } from './routed-run.ts';
import { createSchedule, type Schedule, type Stage } from './schedule.ts';
import type { Decision, Strategy } from './strategies/strategy.ts';

export interface RouterOptions extends PoolOptions {
  readonly engines: EngineChoice;
  readonly federation?: TableSourceOptions;
}

export interface Answer {
  readonly batch: Batch;
  /** Whether the order of the rows is part of the answer. */
  readonly ordered: boolean;
  /** From the parsed query to the last row. */
  readonly elapsedMs: number;
  readonly parts: readonly PartTiming[];
  readonly counters: Readonly<Record<string, number>>;
  /** Fragments that the SQL engine took from another engine, at planning time or at run time. */
  readonly fallbacks: number;
  /** Present if an engine declined at run time. `elapsedMs` includes its attempt, and `parts` does not. */
  readonly fallback?: Fallback;
  /** Present if attempts were abandoned. `elapsedMs` includes them, and `parts` does not. */
  readonly switches?: readonly EarlySwitch[];
}

export interface RunOptions extends Limits {
  /** Called before the SQL engine starts, so that a fallback is known even if that run is aborted. */
  readonly onFallback?: (fallback: Fallback) => void;
}

export type RoutedAnswer = Answer & Route;

/** A fragment extracted from its query. Running each of `plans` on `inputs` does its work, including the exchanges. */
export interface IsolatedFragment {
  readonly plans: readonly PlanNode[];
  readonly inputs: ReadonlyMap<string, Batch>;
}

const NO_INPUTS: ReadonlyMap<string, Batch> = new Map();

/** The one path from a parsed query to its answer, whatever the strategy. */
export class Router {
  readonly dataset: Dataset;
  readonly engines: EngineChoice;
  readonly registry: Registry;
  readonly pool: EnginePool;
  readonly remote: RemoteInputs;
  readonly #memoryBytes: number;
  readonly #planCache: PlanCache;
  /** What routing derives from a plan alone. The strategy's decision is not cached. */
  #profiles = new WeakMap<PlanNode, QueryProfile>();
  #estimators: ReadonlyMap<string, CostEstimator> = new Map();
  #estimatorsLoaded?: Promise<void>;
  readonly #switcher: EarlySwitcher;
  readonly #schedules = new WeakMap<PlanNode, Map<string, Schedule>>();
  readonly #remoteInputPlans = new WeakMap<PlanNode, boolean>();

  constructor(dataset: Dataset, options: RouterOptions) {
    this.dataset = dataset;
    this.engines = options.engines;
    this.pool = new EnginePool(dataset, options.engines.sql, options);
    this.registry = this.pool.registry;
    for (const name of [options.engines.sql, ...options.engines.graph]) this.registry.getEngine(name);
    this.#planCache = new PlanCache(dataset);
    this.#switcher = new EarlySwitcher(this.pool, (route, { assignment, expectedMs }) => ({
      ...route,
      decision: { assignment, predictedMs: expectedMs },
      schedule: this.schedule(route.analysis, assignment),
    }));
    this.remote = new RemoteInputs(options.federation);
    this.#memoryBytes = (options.resources ?? getDefaultResources()).memoryBytes;
  }

  /** Loads the engines' own cost models. Profiles that are computed before this have no `engineEstimates`. */
  loadCostEstimators(): Promise<void> {
    this.#estimatorsLoaded ??= this.#loadEstimators();
    return this.#estimatorsLoaded;
  }

  analyse(query: ParsedQuery): Analysis {
    return this.#analyzePrepared(this.#planCache.prepare(query));
  }

  schedule(analysis: Analysis, assignment: Decision['assignment']): Schedule {
    const schedules = getOrInsert(this.#schedules, analysis.plan, () => new Map<string, Schedule>());
    return getOrInsert(schedules, assignment.join(), () => createSchedule(analysis, assignment, this.pool));
  }

  route(query: ParsedQuery, strategy: Strategy): Route {
    const preparedQuery = this.#planCache.prepare(query);
    const startTime = performance.now();
    const analysis = this.#analyzePrepared(preparedQuery);
    const decisionStartTime = performance.now();
    const decision = strategy.decide(analysis.profile, this.engines);
    const decisionMs = performance.now() - decisionStartTime;
    return {
      analysis,
      decision,
      schedule: this.schedule(analysis, decision.assignment),
      featuresMs: decisionStartTime - startTime,
      decisionMs,
    };
  }

  /** Routes a query and runs it, with early switches if the strategy names an alternative. If an engine declines at run time, the SQL engine runs the whole query. */
  async run(query: ParsedQuery, strategy: Strategy, options?: RunOptions): Promise<RoutedAnswer> {
    const startTime = performance.now();
    const run = new RoutedRun(this.route(query, strategy), strategy, this.pool, startTime);
    let answer: Answer;
    try {
      answer = await this.#runAttempts(run, options, (limits) =>
        this.execute(run.finalStage, limits, startTime),
      );
    } catch (error) {
      const fallback = run.applyFallback(error, performance.now() - startTime);
      options?.onFallback?.(fallback);
      answer = await this.execute(run.finalStage, options, startTime);
    } finally {
      run.finish();
    }
    run.reportLatency(answer.elapsedMs);
    const { route, fallback, fallbacks, switches } = run;
    if (switches.length > 0) answer = { ...answer, switches };
    return Object.assign(answer, route, { ordered: isOrdered(route.analysis.plan), fallback, fallbacks });
  }

  /** As `run`, in batches. There is no switch or fallback after the first batch, because it would repeat rows. */
  async *streamRouted(run: RoutedRun, limits?: Limits): AsyncGenerator<Batch> {
    const startTime = performance.now();
    let hasOutput = false;
    try {
      const [batches, first] = await this.#runAttempts(run, limits, async (attemptLimits) => {
        const iterator = this.stream(run.finalStage, attemptLimits);
        return [iterator, await iterator.next()] as const;
      });
      if (first.done) return;
      hasOutput = true;
      try {
        yield first.value;
        yield* batches;
      } finally {
        await batches.return(undefined);
      }
    } catch (error) {
      if (hasOutput) throw error;
      run.applyFallback(error, performance.now() - startTime);
      yield* this.stream(run.finalStage, limits);
    } finally {
      run.finish();
    }
  }

  /** Runs the bound plan on `reference` or `duckdb` with no optimizer rule applied, to check other answers. */
  runUnoptimized(query: ParsedQuery, engine: 'reference' | 'duckdb', limits?: Limits): Promise<Answer> {
    const stage = {
      engine,
      plan: bindQuery(query, this.dataset),
      inputs: new Map(),
      fragments: [],
      nodes: [],
    };
    return this.execute(stage, { ...limits, unoptimized: true });
  }

  /** Runs the whole query on one engine, with no routing and no fallback. */
  runOn(query: ParsedQuery, engine: string, limits?: Limits): Promise<Answer> {
    const startTime = performance.now();
    return this.execute(this.wholeStage(query, engine), limits, startTime);
  }

  /**
   * The whole query as one stage on `engine`. The reference engine gets the unoptimized plan, to check the optimizer.
   */
  wholeStage(query: ParsedQuery, engine: string): Stage {
    const isReference = this.registry.getEngine(engine).role === 'reference';
    const preparedQuery = isReference ? undefined : this.#planCache.prepare(query);
    const plan = preparedQuery?.decomposedPlan.plan ?? bindQuery(query, this.dataset);
    const unsupportedReason = this.pool.getUnsupportedReason(engine, plan);
    if (unsupportedReason)
      throw new UnsupportedError(`${engine} cannot run this query: ${unsupportedReason}`);
    return {
      engine,
      plan,
      inputs: new Map(),
      fragments: [],
      nodes: [],
      parameters: preparedQuery?.parameters,
    };
  }

  /** Runs a stage and those that it reads. */
  async execute(
    stage: Stage,
    limits?: Omit<RunContext, 'inputs'>,
    startTime = performance.now(),
  ): Promise<Answer> {
    const context = this.#createContext(stage, limits);
    const execution = new Execution(
      this.pool,
      this.#hasRemoteInputs(stage) ? await this.#addRemoteInputs(stage, context) : context,
    );
    const batch = await execution.getResult(stage);
    const { parts, counters } = execution;
    const elapsedMs = performance.now() - startTime;
    return { batch, ordered: isOrdered(stage.plan), elapsedMs, parts, counters, fallbacks: 0 };
  }

  async *stream(stage: Stage, limits?: Limits): AsyncGenerator<Batch> {
    // Exchanges are read in batches too, so that one that exceeds the budget stops early.
    const context = this.#createContext(stage, { ...limits, prefersSingleBatch: false });
    yield* new Execution(
      this.pool,
      this.#hasRemoteInputs(stage) ? await this.#addRemoteInputs(stage, context) : context,
    ).stream(stage);
  }

  /** Computes a fragment's inputs on the SQL engine, so that it can be timed alone on any engine. */
  async isolate(
    { fragments, indexOf, parameters }: Analysis,
    index: number,
    limits?: Limits,
  ): Promise<IsolatedFragment> {
    const plans: PlanNode[] = [];
    const remote = await this.remote.read(fragments[index].outputs, limits);
    const inputs = new Map(remote);
    const sql = await this.engine(this.engines.sql);
    for (const output of fragments[index].outputs) {
      const { plan, sources } = cutPlan(
        output,
        (node) => indexOf.get(node) !== index,
        this.dataset,
        inputs.size,
      );
      for (const [slot, source] of sources)
        inputs.set(
          slot,
          (await collectResult(sql, inlineParameters(source, parameters), { ...limits, inputs: remote }))
            .batch,
        );
      plans.push(inlineParameters(plan, parameters));
    }
    return { plans, inputs };
  }

  /** The budget of one query. */
  createMemoryBudget(): MemoryBudget {
    return new MemoryBudget(this.#memoryBytes);
  }

  engine(name: string): Promise<Engine> {
    return this.pool.open(name);
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  async #loadEstimators(): Promise<void> {
    const estimators = new Map<string, CostEstimator>();
    for (const name of [this.engines.sql, ...this.engines.graph]) {
      const estimator = await this.registry.getEngine(name).loadCostEstimator?.();
      if (estimator) estimators.set(name, estimator);
    }
    this.#estimators = estimators;
    this.#profiles = new WeakMap();
  }

  /** A query with federated sources is not switched, because their latency is no engine's. */
  #runAttempts<Output>(
    run: RoutedRun,
    limits: Limits | undefined,
    start: (limits?: Limits) => Promise<Output>,
  ): Promise<Output> {
    return this.#hasRemoteInputs(run.finalStage)
      ? start(limits)
      : this.#switcher.runAttempts(run, limits, start);
  }

  #analyzePrepared({ decomposedPlan, parameters }: PreparedQuery): Analysis {
    const { plan, fragments, indexOf } = decomposedPlan;
    const profile = getOrInsert(this.#profiles, plan, () =>
      addEngineEstimates(
        computeProfile(decomposedPlan, this.engines.graph, this.pool),
        decomposedPlan,
        this.#estimators,
        this.dataset,
      ),
    );
    return { plan, fragments, indexOf, profile, parameters };
  }

  #hasRemoteInputs(stage: Stage): boolean {
    return getOrInsert(
      this.#remoteInputPlans,
      stage.plan,
      () => findRemoteNodes(listStagePlans(stage)).length > 0,
    );
  }

  #createContext({ parameters }: Stage, limits: Omit<RunContext, 'inputs'> | undefined): RunContext {
    return { inputs: NO_INPUTS, parameters, memoryBudget: this.createMemoryBudget(), ...limits };
  }

  async #addRemoteInputs(stage: Stage, context: RunContext): Promise<RunContext> {
    return { ...context, inputs: await this.remote.read(listStagePlans(stage), context) };
  }
}

function listStagePlans({ plan, inputs }: Stage): PlanNode[] {
  return [plan, ...[...inputs.values()].flatMap(listStagePlans)];
}
