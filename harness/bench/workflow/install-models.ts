// The last step of `npm run models`: node install-models.js TRAINING_RUN OTHER_ENGINES_MODEL
import { join } from 'node:path';
import { resolvePackagePath } from '../../common/paths.ts';
import { measureProbeTimes } from '../../router/calibration.ts';
import { readModel, writeModel } from '../../router/model.ts';
import { BUILT_IN_REGISTRY } from '../../router/registry.ts';
import type { AdaptiveParameters } from '../../router/strategies/adaptive/definition.ts';
import type { CostParameters } from '../../router/strategies/learned-cost/definition.ts';
import { RUN_FILES } from '../measure/record.ts';

const [runDirectory, otherModelFile] = process.argv.slice(2);
const [costModel, adaptiveModel] = await Promise.all(
  ['learned_cost', 'adaptive'].map((strategy) => readModel(join(runDirectory, RUN_FILES.model(strategy)))),
);
// It supplies the engines that are too slow to measure on the training run's queries.
const otherModel = await readModel(otherModelFile);
const { sql, graph } = costModel.engines;
const probeMs = await measureProbeTimes([sql, ...graph], BUILT_IN_REGISTRY);
const engines = { sql, graph: [...new Set([...graph, ...otherModel.engines.graph])] };

function addOtherEngines(parameters: CostParameters): CostParameters {
  const otherEngines = (otherModel.parameters as CostParameters).engines;
  return { ...parameters, engines: { ...otherEngines, ...parameters.engines } };
}

const { online, start } = adaptiveModel.parameters as AdaptiveParameters;
for (const model of [
  { ...costModel, parameters: addOtherEngines(costModel.parameters as CostParameters) },
  { ...adaptiveModel, parameters: { online, start: addOtherEngines(start) } },
])
  await writeModel(resolvePackagePath('harness', 'router', 'models', `${model.strategy}.json`), {
    ...model,
    engines,
    probeMs,
  });
