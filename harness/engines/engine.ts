import type { Dataset } from '../catalog/dataset.ts';
import type { Batch } from '../common/batch.ts';
import type { MemoryBudget } from '../common/memory-budget.ts';
import type { Resources } from '../common/resources.ts';
import type { Capability } from '../plan/capabilities.ts';
import type { PlanNode } from '../plan/nodes.ts';
import type { SlotValues } from '../plan/parameters.ts';
import type { NativeDatabase, NativeSetup } from './native.ts';
import type { ServerDefinition } from './server/server.ts';

export interface EngineOptions {
  readonly resources: Resources;
  /** Only one query will run, so a store or index that is not yet cached would not pay for itself. */
  readonly oneOff?: boolean;
  /** The manifest's settings for this engine, such as an address. */
  readonly settings?: Readonly<Record<string, unknown>>;
}

export interface RunContext {
  /** The rows of the plan's input nodes, by slot. */
  readonly inputs: ReadonlyMap<string, Batch>;
  /** The values of the plan's parameters. If absent, each has the value given at planning time. */
  readonly parameters?: SlotValues;
  /** On abort the engine stops as soon as it can, throws the signal's reason, and stays usable. */
  readonly signal?: AbortSignal;
  /** When `signal` is due to abort, for an engine that cannot watch a signal while it works. */
  readonly timeoutMs?: number;
  /** Set when the result verifies the optimizer: the engine must then apply no optimizer rule. */
  readonly unoptimized?: boolean;
  /** Set when the caller holds all the rows at once, so an engine may skip the overhead of streaming. */
  readonly prefersSingleBatch?: boolean;
  /** Shared by the stages of a query. An engine checks it before it decodes a whole result. */
  readonly memoryBudget?: MemoryBudget;
  /** An engine that has metrics calls this once, before its batches end. */
  readonly onMetrics?: (metrics: RunMetrics) => void;
}

export interface RunMetrics {
  /** The part of the run time that was spent importing `inputs`. */
  readonly handOverMs?: number;
  /** Engine-specific counters, stored with the sample. */
  readonly counters?: Readonly<Record<string, number>>;
}

export interface RunResult extends RunMetrics {
  /** All the rows, with exactly the plan's schema. */
  readonly batch: Batch;
}

/** A result materialized in a host. `batch` has no values: it is a handle that the host's engines accept as input. */
export interface MaterializedResult extends RunResult {
  release(): void;
}

/** An engine with one dataset loaded. Calls may overlap; an engine that cannot run them together queues them. */
export interface Engine {
  readonly version: string;
  /** The time that this instance has spent building indexes so far. */
  readonly indexMs?: number;
  /**
   * Yields the rows of `plan` in zero or more batches with exactly its schema. A caller that stops reading early ends
   * the run, and one that pauses must not block other calls. Results are never cached between calls.
   */
  execute(plan: PlanNode, context: RunContext): AsyncIterable<Batch>;
  /** Builds the indexes and code that `plan` needs, if they are missing. The router does not count this as lateness. */
  prepare?(plan: PlanNode, signal?: AbortSignal): Promise<void>;
  /** Engines in one application share this object, and exchange rows without leaving the application. */
  readonly host?: object;
  /** Runs `plan` and materializes the result in `host`, for another engine of the same host to read. */
  materialize?(plan: PlanNode, context: RunContext): Promise<MaterializedResult>;
  close(): Promise<void>;
}

/** Estimates a supported plan's warm time in milliseconds from the catalog alone. Training corrects its scale. */
export type CostEstimator = (plan: PlanNode, dataset: Dataset) => number;

export interface SpeedProbe {
  run(): unknown;
  close?(): void;
}

/** What the router knows of an engine before starting it. Importing one loads no driver: `open` does that. */
export interface EngineDefinition {
  readonly role: 'sql' | 'graph' | 'reference';
  /** Whether the router may push a supported subplan to it when it does not support the whole fragment. */
  readonly supportsPartialPushdown?: boolean;
  /**
   * What it implements; `CORE_CAPABILITIES` by default. A plan that requires more is unsupported, except that an engine
   * without `parameter expression` receives the values as literals.
   */
  readonly capabilities?: ReadonlySet<Capability> | 'all';
  /** Its server, if it does not run in this process. */
  readonly server?: ServerDefinition;
  /** Why it cannot run the plan exactly, or undefined if it can. Called for every routed query: keep it cheap. */
  getUnsupportedReason(plan: PlanNode, dataset: Dataset, options: EngineOptions): string | undefined;
  /** The statements that `execute` would send, for `hifun explain`. */
  getStatements(plan: PlanNode, dataset: Dataset, options: EngineOptions): Promise<readonly string[]>;
  /**
   * Estimates the time to open it and prepare `plan`, given the cache. If absent, startup is too slow for a single
   * query.
   */
  estimateStartupMs?(plan: PlanNode, dataset: Dataset): Promise<number>;
  /** Loads the engine's own cost model, whose estimate `learned_cost` uses as a kind of work. */
  loadCostEstimator?(): Promise<CostEstimator>;
  /** Opens a fixed, single-threaded task of 5 to 20 ms. Its time scales the shipped models to this machine. */
  openSpeedProbe?(): Promise<SpeedProbe>;
  open(dataset: Dataset, options: EngineOptions): Promise<Engine>;
  /** Opens a database for the engine's own query texts, which a workload gives as baselines. */
  openNative?(dataset: Dataset, setup: NativeSetup, options: EngineOptions): Promise<NativeDatabase>;
}
