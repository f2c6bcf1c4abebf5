import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import type { Dataset } from '../../../harness/catalog/dataset.ts';
import type { Batch } from '../../../harness/common/batch.ts';
import type { HifunError } from '../../../harness/common/errors.ts';
import { getDefaultResources } from '../../../harness/common/resources.ts';
import type { Engine, EngineDefinition, EngineOptions, RunContext } from '../../../harness/engines/engine.ts';
import { collectResult } from '../../../harness/engines/results.ts';
import { findUnsupportedReason, supportsParameters } from '../../../harness/engines/support.ts';
import { optimize } from '../../../harness/optimizer/optimize.ts';
import type { PlanNode } from '../../../harness/plan/nodes.ts';
import { inlineParameters } from '../../../harness/plan/parameters.ts';
import { loadRegistry } from '../../../harness/router/registry.ts';
import { assertAnswer } from './answers.ts';

/** The plug-ins to load for an engine that is not built in. */
export const pluginsByEngine = new Map<string, readonly string[]>();

/** An engine, open on one dataset for the enclosing `describe`. It counts unsupported plans. */
export class EngineUnderTest {
  dataset!: Dataset;
  engine!: Engine;
  #definition!: EngineDefinition;
  readonly #options: EngineOptions;
  #planCount = 0;
  #unsupportedReasons: string[] = [];

  constructor(name: string, open: () => Promise<Dataset>, options: Partial<EngineOptions> = {}) {
    this.#options = { resources: getDefaultResources(), ...options };
    before(async () => {
      this.dataset = await open();
      this.#definition = (await loadRegistry(pluginsByEngine.get(name))).getEngine(name);
      this.engine = await this.#definition.open(this.dataset, this.#options);
    });
    after(() => this.engine?.close());
  }

  /** The plan as the router would give it to this engine. */
  preparePlan(plan: PlanNode) {
    return this.#definition.role === 'reference' ? plan : optimize(plan, this.dataset);
  }

  supportsPlan(plan: PlanNode) {
    const unsupportedReason = findUnsupportedReason(this.#definition, plan, this.dataset, this.#options);
    this.#planCount++;
    if (unsupportedReason !== undefined) this.#unsupportedReasons.push(unsupportedReason);
    return unsupportedReason === undefined;
  }

  async runPlan(plan: PlanNode, context: RunContext = { inputs: new Map() }) {
    const enginePlan = supportsParameters(this.#definition)
      ? plan
      : inlineParameters(plan, context.parameters);
    return (await collectResult(this.engine, enginePlan, context)).batch;
  }

  /** Returns false if the engine does not support `plan`. Throws on a wrong result. */
  async checkAnswer(plan: PlanNode, expected: Batch, inputs = new Map<string, Batch>()) {
    if (!this.supportsPlan(plan)) return false;
    const answer = await this.runPlan(plan, { inputs }).catch((error: HifunError) => {
      // Some limits depend on the data and appear only at run time, where the router also falls back.
      if (error.code !== 'unsupported') throw error;
      this.#unsupportedReasons.push(error.reason);
    });
    if (!answer) return false;
    assertAnswer(answer, expected, plan);
    return true;
  }

  /** Asserts that the engine fails with an overflow, unless it declines the plan. */
  async checkOverflow(plan: PlanNode) {
    if (!this.supportsPlan(plan)) return;
    const answer = await this.runPlan(plan).catch((error: HifunError) => {
      if (error.code !== 'overflow' && error.code !== 'unsupported') throw error;
    });
    if (answer) assert.fail(`expected an overflow, and got ${inspect(answer.vectors)}`);
  }

  /** Checks the plans offered since the last call. */
  assertMaxUnsupportedFraction(maxFraction: number) {
    const [unsupportedReasons, planCount] = [this.#unsupportedReasons, this.#planCount];
    [this.#unsupportedReasons, this.#planCount] = [[], 0];
    const reasons = [...new Set(unsupportedReasons)].join('; ');
    assert.ok(
      unsupportedReasons.length <= maxFraction * planCount,
      `${unsupportedReasons.length} of ${planCount} plans were refused: ${reasons}`,
    );
  }
}
