import { createUnknownNameError } from '../../../common/errors.ts';
import { computeCacheKey, computeFileSha256 } from '../../../common/hash.ts';
import { resolveCachePath } from '../../../common/paths.ts';

import type { ConfiguredComponent } from '../../measure/manifest.ts';
import type { RunRecord } from '../../measure/record.ts';
import { hashDirectory } from '../../measure/run-directory.ts';
import { appendToLog, readLog } from '../../measure/sample-log.ts';
import { loadStudy } from '../../studies/registry.ts';
import type { StudyContext } from '../../studies/study.ts';
import { findSettingPaths } from '../manifest/portable.ts';
import { isFile } from '../manifest/read-manifest.ts';
import { computeObservationsKey, isMeasured } from '../run-content.ts';
import { withMeasurementLock } from './measurement-lock.ts';
import { describeServers } from './servers.ts';
import {
  CACHED_FORECAST,
  type Forecast,
  type PreparedDataset,
  type RunState,
  type Step,
  type StepContext,
  type StudyResult,
} from './step.ts';

/** A study's settings can name an engine that the manifest's `engines` do not. These variables select its server. */
const SERVER_VARIABLE = /^(HIFUN_(\w+_ADDRESS|IMAGES)|DOCKER_(HOST|CONTEXT))$/;

const EXPECTED_MS = { fromObservations: 3000, standalone: 30_000 };

/** Runs a study's collect phase. `getRecord` returns the same object to all studies, so that they share models. */
export function createStudyStep(
  state: RunState,
  { name, settings }: ConfiguredComponent,
  getRecord: () => RunRecord,
): Step {
  const { manifest, environment, baseDirectory } = state;

  const getLogFile = async (): Promise<string> => {
    const { standalone, describePeers } = await loadStudy(name, state.registry);
    const files = findSettingPaths(settings, baseDirectory).map((path) =>
      isFile(path) ? computeFileSha256(path) : hashDirectory(path),
    );
    const data = [...state.prepared].map(([entry, { dataset, queries }]) => [
      entry.name,
      dataset.fingerprint,
      queries,
    ]);
    const { engines, resources, protocol, seed, strategies } = manifest;
    const observationInputs = standalone ? [] : [computeObservationsKey(state), strategies];
    const setup = [environment.code.studies, environment.machineKey, engines, resources, protocol, seed];
    const variables = Object.entries(process.env).filter(([variable]) => SERVER_VARIABLE.test(variable));
    const external = [
      await describeServers(state),
      variables.sort(),
      await describePeers?.(settings, baseDirectory),
    ];
    return resolveCachePath(
      'studies',
      `${computeCacheKey([name, settings, await Promise.all(files), data, setup, external, observationInputs])}.log`,
    );
  };

  const loadFromCache = async (file: string): Promise<boolean> => {
    const entry = (await readLog<StudyResult>(file)).entries.at(-1);
    if (entry && entry.at >= state.freshSince) state.collected.set(name, entry);
    return state.collected.has(name);
  };

  const getPreparedDataset = (datasetName: string): PreparedDataset => {
    const match = [...state.prepared].find(([entry]) => entry.name === datasetName);
    if (match) return match[1];
    const knownNames = manifest.datasets.map((entry) => entry.name);
    throw createUnknownNameError('dataset', datasetName, knownNames, { within: `study "${name}"` });
  };

  return {
    title: `Study ${name}`,
    async forecast(): Promise<Forecast> {
      if (isMeasured(state) && (await loadFromCache(await getLogFile()))) return CACHED_FORECAST;
      const { standalone } = await loadStudy(name, state.registry);
      return {
        cached: false,
        expectedMs: standalone ? EXPECTED_MS.standalone : EXPECTED_MS.fromObservations,
      };
    },
    async run(context: StepContext): Promise<string> {
      const file = await getLogFile();
      if (await loadFromCache(file)) return 'cached';
      const study = await loadStudy(name, state.registry);
      const { signal, progress: onProgress } = context;
      const studyContext: StudyContext = {
        run: getRecord(),
        resources: manifest.resources,
        baseDirectory,
        openDataset: async (datasetName) => getPreparedDataset(datasetName).dataset,
        getWorkload: (datasetName) => getPreparedDataset(datasetName).queries,
        onProgress,
        signal,
      };
      await withMeasurementLock(context, async () => {
        const startTime = Date.now();
        const data = (await study.collect(studyContext, settings)) ?? null;
        signal.throwIfAborted();
        await appendToLog(file, {
          at: Date.now(),
          wallMs: Date.now() - startTime,
          data,
        } satisfies StudyResult);
      });
      await loadFromCache(file);
      return 'done';
    },
  };
}
