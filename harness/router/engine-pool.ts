import type { Dataset } from '../catalog/dataset.ts';
import { UnsupportedError } from '../common/errors.ts';
import { getOrInsert } from '../common/get-or-insert.ts';
import { getDefaultResources, type Resources } from '../common/resources.ts';
import type { Engine, EngineOptions } from '../engines/engine.ts';
import { mergeEngineSettings } from '../engines/server/server.ts';
import { findUnsupportedReason, supportsParameters } from '../engines/support.ts';
import type { PlanNode } from '../plan/nodes.ts';
import { inlineParameters, type SlotValues } from '../plan/parameters.ts';
import { rewritePlan } from '../plan/walk.ts';
import { assignParameterValues } from './plan-cache.ts';
import { BUILT_IN_REGISTRY, type Registry } from './registry.ts';
import type { EngineCapabilities } from './schedule.ts';

/** A failed engine start is cached this long, since each retry could start a container or lock an account. */
const RETRY_AFTER_MS = 10_000;

export interface PoolOptions {
  /** The built-in definitions by default. */
  readonly registry?: Registry;
  readonly resources?: Resources;
  /** Only one query will run. */
  readonly oneOff?: boolean;
  /** By engine name. */
  readonly settings?: Readonly<Record<string, EngineOptions['settings']>>;
}

/** The engines of one dataset. Each starts when it is first needed. */
export class EnginePool implements EngineCapabilities {
  readonly dataset: Dataset;
  readonly sql: string;
  readonly registry: Registry;
  readonly #options: PoolOptions;
  readonly #resources: Resources;
  readonly #instances = new Map<string, Promise<Engine>>();
  readonly #unsupportedReasons = new WeakMap<PlanNode, Map<string, string>>();
  /** Engines cache statements by plan object, so a repeat with the same values gets the same object. */
  readonly #inlinedPlans = new WeakMap<SlotValues, Map<PlanNode, PlanNode>>();

  constructor(dataset: Dataset, sql: string, options: PoolOptions) {
    this.dataset = dataset;
    this.sql = sql;
    this.registry = options.registry ?? BUILT_IN_REGISTRY;
    this.#options = options;
    this.#resources = options.resources ?? getDefaultResources();
  }

  /** How many engines have been started. */
  get size(): number {
    return this.#instances.size;
  }

  isStarted(engine: string): boolean {
    return this.#instances.has(engine);
  }

  getUnsupportedReason(engine: string, plan: PlanNode): string | undefined {
    const reasons = getOrInsert(this.#unsupportedReasons, plan, () => new Map<string, string>());
    return getOrInsert(reasons, engine, () => this.#findUnsupportedReason(engine, plan) ?? '') || undefined;
  }

  #findUnsupportedReason(engine: string, plan: PlanNode): string | undefined {
    return findUnsupportedReason(
      this.registry.getEngine(engine),
      plan,
      this.dataset,
      this.#getEngineOptions(engine),
    );
  }

  /** `plan`, or a copy with literals if `engine` takes no parameters. Throws if it cannot run that copy. */
  adaptPlan(engine: string, plan: PlanNode, parameters: SlotValues | undefined): PlanNode {
    if (!parameters || supportsParameters(this.registry.getEngine(engine))) return plan;
    const inlinedPlans = getOrInsert(this.#inlinedPlans, parameters, () => new Map<PlanNode, PlanNode>());
    const inlinedPlan = getOrInsert(inlinedPlans, plan, () => inlineParameters(plan, parameters));
    // Support was decided for the values at planning time, and may depend on them.
    const reason = this.getUnsupportedReason(engine, inlinedPlan);
    if (reason) throw new UnsupportedError(`${engine} cannot run this query: ${reason}`);
    return inlinedPlan;
  }

  supportsPartialPushdown(engine: string): boolean {
    return this.registry.getEngine(engine).supportsPartialPushdown ?? false;
  }

  statements(engine: string, plan: PlanNode, parameters?: SlotValues): Promise<readonly string[]> {
    const currentPlan = parameters
      ? rewritePlan(plan, (node) => assignParameterValues(node, parameters))
      : plan;
    const enginePlan = this.adaptPlan(engine, currentPlan, parameters);
    return this.registry
      .getEngine(engine)
      .getStatements(enginePlan, this.dataset, this.#getEngineOptions(engine));
  }

  readonly open = (name: string): Promise<Engine> => {
    let engine = this.#instances.get(name);
    if (!engine) {
      engine = this.registry.getEngine(name).open(this.dataset, this.#getEngineOptions(name));
      this.#instances.set(name, engine);
      engine.catch(() => setTimeout(() => this.#instances.delete(name), RETRY_AFTER_MS).unref());
    }
    return engine;
  };

  async close(): Promise<void> {
    const results = await Promise.allSettled(this.#instances.values());
    this.#instances.clear();
    await Promise.all(
      results.map((result) => (result.status === 'fulfilled' ? result.value.close() : undefined)),
    );
  }

  #getEngineOptions(engine: string): EngineOptions {
    return {
      resources: this.#resources,
      oneOff: this.#options.oneOff,
      settings: mergeEngineSettings(engine, this.registry.getEngine(engine).server, this.#options.settings),
    };
  }
}
