import type { Dataset } from '../catalog/dataset.ts';
import { CORE_CAPABILITIES, listRequiredCapabilities } from '../plan/capabilities.ts';
import type { PlanNode } from '../plan/nodes.ts';
import { inlineParameters } from '../plan/parameters.ts';
import type { EngineDefinition, EngineOptions } from './engine.ts';

/** An engine that does not must be given a plan with literals in their place. */
export function supportsParameters({ capabilities = CORE_CAPABILITIES }: EngineDefinition): boolean {
  return capabilities === 'all' || capabilities.has('parameter expression');
}

/** Why the engine cannot run `plan`: the first capability that it lacks, or else its own reason. */
export function findUnsupportedReason(
  definition: EngineDefinition,
  plan: PlanNode,
  dataset: Dataset,
  options: EngineOptions,
): string | undefined {
  const { capabilities = CORE_CAPABILITIES } = definition;
  const missingCapability =
    capabilities !== 'all' &&
    listRequiredCapabilities(plan).find(
      (capability) => capability !== 'parameter expression' && !capabilities.has(capability),
    );
  if (missingCapability) return `it does not support ${missingCapability}`;
  const enginePlan = supportsParameters(definition) ? plan : inlineParameters(plan);
  return definition.getUnsupportedReason(enginePlan, dataset, options);
}
