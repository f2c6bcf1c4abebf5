import type { Batch } from '../common/batch.ts';
import { UnsupportedError } from '../common/errors.ts';
import type { Engine, RunContext } from '../engines/engine.ts';
import { collectResult } from '../engines/results.ts';
import type { EnginePool } from './engine-pool.ts';
import type { PartTiming } from './observation.ts';
import type { Route } from './route.ts';
import type { Stage } from './schedule.ts';

export type Limits = Pick<RunContext, 'signal' | 'timeoutMs'>;

/** An `UnsupportedError` that `engine` threw at run time. */
export class DeclinedError extends UnsupportedError {
  override readonly name = 'UnsupportedError';
  readonly engine: string;

  constructor(engine: string, cause: UnsupportedError) {
    super(cause.reason, { place: cause.place, suggestion: cause.suggestion, cause });
    this.engine = engine;
  }
}

/** Attributes an `UnsupportedError` to the stage that threw it first. Other errors pass unchanged. */
function attachEngine(error: unknown, { engine }: Stage): unknown {
  const isUnattributed = error instanceof UnsupportedError && !(error instanceof DeclinedError);
  return isUnattributed ? new DeclinedError(engine, error) : error;
}

/** Starts the engines of a route, and lets them build what its stages need. */
export async function prepareStages(
  pool: EnginePool,
  { schedule, analysis }: Route,
  signal?: AbortSignal,
): Promise<void> {
  for (const stage of schedule.stages) {
    try {
      const engine = await pool.open(stage.engine);
      await engine.prepare?.(pool.adaptPlan(stage.engine, stage.plan, analysis.parameters), signal);
    } catch (error) {
      throw attachEngine(error, stage);
    }
  }
}

/** Runs each stage once, as soon as its inputs are ready, so that independent stages run concurrently. */
export class Execution {
  readonly parts: PartTiming[] = [];
  readonly counters: Record<string, number> = {};
  readonly #pool: EnginePool;
  readonly #context: RunContext;
  readonly #results = new Map<Stage, Promise<Batch>>();
  /** Results materialized inside a host that runs both the producing and the consuming engine. */
  readonly #materializedResults = new Map<Stage, Promise<Batch>>();
  readonly #releaseCallbacks: (() => void)[] = [];

  /** `context.inputs` holds the rows that come from outside the plan. */
  constructor(pool: EnginePool, context: RunContext) {
    this.#pool = pool;
    this.#context = context;
  }

  /** The rows of the last stage. */
  getResult(stage: Stage): Promise<Batch> {
    const result = this.#runStage(stage);
    return stage.inputs.size === 0 ? result : result.finally(() => this.#releaseResults());
  }

  async *stream(stage: Stage): AsyncGenerator<Batch> {
    try {
      const plan = this.#pool.adaptPlan(stage.engine, stage.plan, this.#context.parameters);
      const engine = await this.#pool.open(stage.engine);
      yield* engine.execute(plan, await this.#createContext(stage, engine));
    } catch (error) {
      throw attachEngine(error, stage);
    } finally {
      this.#releaseResults();
    }
  }

  #getExchangeRows(stage: Stage, shouldMaterialize: boolean): Promise<Batch> {
    const results = shouldMaterialize ? this.#materializedResults : this.#results;
    const result =
      results.get(stage) ?? this.#runStage(stage, `the exchange from ${stage.engine}`, shouldMaterialize);
    results.set(stage, result);
    return result;
  }

  async #runStage(stage: Stage, operator?: string, shouldMaterialize = false): Promise<Batch> {
    try {
      const plan = this.#pool.adaptPlan(stage.engine, stage.plan, this.#context.parameters);
      const engine = await this.#pool.open(stage.engine);
      const context = stage.inputs.size === 0 ? this.#context : await this.#createContext(stage, engine);
      const startTime = performance.now();
      const materializedResult = shouldMaterialize ? await engine.materialize?.(plan, context) : undefined;
      if (materializedResult) this.#releaseCallbacks.push(materializedResult.release);
      const {
        batch,
        handOverMs = 0,
        counters,
      } = materializedResult ?? (await collectResult(engine, plan, context, operator));
      const ms = performance.now() - startTime;
      let handedRows = 0;
      for (const slot of stage.inputs.keys()) handedRows += context.inputs.get(slot)?.rowCount ?? 0;
      this.parts.push({ engine: stage.engine, fragments: stage.fragments, ms, handOverMs, handedRows });
      for (const name in counters) this.counters[name] = (this.counters[name] ?? 0) + counters[name];
      return batch;
    } catch (error) {
      throw attachEngine(error, stage);
    }
  }

  async #createContext(stage: Stage, { host }: Engine): Promise<RunContext> {
    const pendingInputs = [...stage.inputs].map(async ([slot, source]) => {
      const shouldMaterialize = host !== undefined && (await this.#pool.open(source.engine)).host === host;
      return [slot, await this.#getExchangeRows(source, shouldMaterialize)] as const;
    });
    // Wait for all inputs to settle, so that no stage is still running when the caller receives an error.
    await Promise.allSettled(pendingInputs);
    return {
      ...this.#context,
      inputs: new Map([...this.#context.inputs, ...(await Promise.all(pendingInputs))]),
    };
  }

  #releaseResults(): void {
    for (const release of this.#releaseCallbacks.splice(0)) release();
  }
}
