import type { Dataset } from '../catalog/dataset.ts';
import { UnsupportedError } from '../common/errors.ts';
import type { CostEstimator } from '../engines/engine.ts';
import { optimize } from '../optimizer/optimize.ts';
import type { PlanNode } from '../plan/nodes.ts';
import type { SlotValues } from '../plan/parameters.ts';
import { cutPlan } from './cut.ts';
import { decomposeIntoFragments } from './decompose.ts';
import { computeFeatures } from './features.ts';
import { computeOperatorWork } from './operator-work.ts';
import type { FragmentProfile, QueryProfile, Support } from './profile.ts';
import { createSchedule, type DecomposedPlan, type EngineCapabilities } from './schedule.ts';
import { computeFragmentShape } from './shape.ts';

export interface Analysis extends DecomposedPlan {
  readonly profile: QueryProfile;
  /** The query's values. Those inside `plan` may be another query's. */
  readonly parameters?: SlotValues;
}

export function decomposePlan(boundPlan: PlanNode, dataset: Dataset): DecomposedPlan {
  const plan = optimize(boundPlan, dataset);
  const { fragments, indexOf } = decomposeIntoFragments(plan);
  return { plan, fragments, indexOf };
}

export function computeProfile(
  decomposedPlan: DecomposedPlan,
  graphEngines: readonly string[],
  engines: EngineCapabilities,
): QueryProfile {
  const supports = graphEngines.map((engine) => computeSupport(decomposedPlan, engine, engines));
  return decomposedPlan.fragments.map((fragment, index): FragmentProfile => {
    const support: Record<string, Support> = { [engines.sql]: 'whole' };
    for (let engineIndex = 0; engineIndex < graphEngines.length; engineIndex++)
      support[graphEngines[engineIndex]] = supports[engineIndex][index];
    const features = computeFeatures(fragment, engines.dataset);
    return {
      id: `f${index}`,
      inputs: fragment.inputs,
      shape: computeFragmentShape(fragment),
      features,
      support,
      operatorWork: computeOperatorWork(fragment, engines.dataset),
    };
  });
}

/** Adds the estimate of each engine in `estimators` to the fragments that it supports whole. */
export function addEngineEstimates(
  profile: QueryProfile,
  { fragments, indexOf }: DecomposedPlan,
  estimators: ReadonlyMap<string, CostEstimator>,
  dataset: Dataset,
): QueryProfile {
  if (estimators.size === 0) return profile;
  return profile.map((fragment, index) => {
    const plans = fragments[index].outputs.map((output) =>
      fragments.length === 1 ? output : cutPlan(output, (node) => indexOf.get(node) !== index, dataset).plan,
    );
    const engineEstimates: Record<string, number> = {};
    for (const [engine, estimateMs] of estimators) {
      if (fragment.support[engine] !== 'whole') continue;
      try {
        const ms = plans.reduce((total, plan) => total + estimateMs(plan, dataset), 0);
        if (Number.isFinite(ms) && ms >= 0) engineEstimates[engine] = ms;
      } catch (error) {
        if (!(error instanceof UnsupportedError)) throw error;
      }
    }
    return { ...fragment, engineEstimates };
  });
}

function computeSupport(
  decomposedPlan: DecomposedPlan,
  engine: string,
  engines: EngineCapabilities,
): Support[] {
  const { plan, fragments } = decomposedPlan;
  if (!engines.getUnsupportedReason(engine, plan)) return fragments.map(() => 'whole');
  if (fragments.length === 1) return ['none'];
  const { stages } = createSchedule(
    decomposedPlan,
    fragments.map(() => engine),
    engines,
  );
  return fragments.map((_, index) => {
    const fragmentStages = stages.filter((stage) => stage.fragments.includes(index));
    if (fragmentStages.every((stage) => stage.engine === engine)) return 'whole';
    return fragmentStages.some((stage) => stage.engine === engine) ? 'part' : 'none';
  });
}
