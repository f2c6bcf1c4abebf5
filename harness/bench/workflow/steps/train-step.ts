import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ensureCachedDirectory, isCached } from '../../../common/cached-directory.ts';
import { formatCountWithNoun } from '../../../common/format-count.ts';
import { computeCacheKey } from '../../../common/hash.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import { trainModel, writeModel } from '../../../router/model.ts';
import { RUN_FILES, type RunRecord } from '../../measure/record.ts';
import { computeObservationsKey, isMeasured } from '../run-content.ts';
import { CACHED_FORECAST, type Forecast, type RunState, type Step, type StepContext } from './step.ts';

const EXPECTED_MS = 2000;

/** The cache directory of the trained models, which the report step copies into the run. */
export function getModelsDirectory(state: RunState): string {
  const inputs = [state.environment.code.training, computeObservationsKey(state), state.manifest.strategies];
  return resolveCachePath('models', computeCacheKey(inputs));
}

/** Trains each strategy on all rows, for use with `--model`. The studies score models of their own. */
export function createTrainStep(state: RunState, getRecord: () => RunRecord): Step {
  const { strategies, engines, seed } = state.manifest;
  return {
    title: 'Train the models',
    async forecast(): Promise<Forecast> {
      const cached = isMeasured(state) && (await isCached(getModelsDirectory(state)));
      return cached ? CACHED_FORECAST : { cached, expectedMs: EXPECTED_MS };
    },
    async run({ progress }: StepContext): Promise<string> {
      let summary = 'cached';
      await ensureCachedDirectory(getModelsDirectory(state), async (temporaryDirectory) => {
        const { observations } = getRecord();
        const trainableStrategies = strategies.filter(
          ({ name }) => state.registry.getStrategy(name).train && observations.length > 0,
        );
        await mkdir(dirname(join(temporaryDirectory, RUN_FILES.model(''))));
        for (const { name, settings } of trainableStrategies) {
          progress(name);
          const options = { engines: { sql: engines.sql, graph: engines.graph }, seed, settings };
          await writeModel(
            join(temporaryDirectory, RUN_FILES.model(name)),
            trainModel(name, observations, options, state.registry),
          );
        }
        summary = `${formatCountWithNoun(trainableStrategies.length, 'model')} on ${formatCountWithNoun(observations.length, 'query', 'queries')}`;
      });
      return summary;
    },
  };
}
