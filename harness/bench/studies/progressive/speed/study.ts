import type { FromSchema } from 'json-schema-to-ts';
import type { Dataset } from '../../../../catalog/dataset.ts';
import { jsonRowsOf } from '../../../../common/batch.ts';
import type { Snapshot } from '../../../../modes/progressive/snapshot.ts';
import { REPETITIONS_SETTING } from '../../settings/count-settings.ts';
import { reportProgress, type Study, type StudyContext } from '../../study.ts';
import { computeAccuracyPoints, computeMeanRelativeError } from '../accuracy.ts';
import {
  checkAnswer,
  DATASET_SETTING,
  fetchExpectedAnswer,
  measureTasks,
  openWorkload,
  type QueryCase,
  withEmptyCache,
} from '../runs.ts';
import type { QuerySpeed, SpeedData } from './data.ts';
import { profileOperators } from './operator-profile.ts';
import { createSpeedSection } from './section.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    dataset: DATASET_SETTING,
    repetitions: REPETITIONS_SETTING,
  },
} as const;

/** Time to the first estimate, to 1% error and to the exact answer, and memory, beside DuckDB. */
export const progressiveSpeedStudy: Study<FromSchema<typeof SETTINGS>, SpeedData> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, settings): Promise<SpeedData> {
    const { name, dataset: sourceDataset, cases } = await openWorkload(context, settings.dataset);
    const { repetitions } = settings;
    return withEmptyCache(sourceDataset, async (dataset) => {
      const queries: QuerySpeed[] = [];
      for (const queryCase of cases) {
        await reportProgress(context, queryCase.query.id);
        const cold = await measureColdRun(context, dataset, queryCase, cases);
        const operatorMs = await profileOperators(context, dataset, queryCase.query);
        queries.push({ ...(await measureQuery(context, dataset, queryCase, repetitions)), cold, operatorMs });
      }
      return { dataset: name, queries };
    });
  },

  present: createSpeedSection,
};

async function measureColdRun(
  context: StudyContext,
  dataset: Dataset,
  queryCase: QueryCase,
  allCases: readonly QueryCase[],
): Promise<QuerySpeed['cold']> {
  const alongside = allCases.filter((other) => other !== queryCase).map(({ content }) => content);
  const task = { dataset, content: queryCase.content, method: 'progressive', alongside } as const;
  const [{ snapshots = [], peakBytes }] = await measureTasks(context, [task], 1);
  const shuffleMs = (snapshots.at(-1) as Snapshot).stageMs.shuffle;
  return { snapshotMs: snapshots.map(({ elapsedMs }) => elapsedMs), shuffleMs, peakBytes };
}

async function measureQuery(
  context: StudyContext,
  dataset: Dataset,
  queryCase: QueryCase,
  repetitions: number,
): Promise<Omit<QuerySpeed, 'cold' | 'operatorMs'>> {
  // Sampling goes first, so that the exact run does not pay for bringing the files into memory.
  const methods = ['sampling', 'exact', 'copies', 'progressive'] as const;
  const tasks = methods.map((method) => ({ dataset, content: queryCase.content, method }));
  const [
    { batch: sample, ...sampling },
    { batch: exactBatch, ...exact },
    copiesRun,
    { batch, snapshots = [], ...cost },
  ] = await measureTasks(context, tasks, repetitions);
  const answer = await fetchExpectedAnswer(context, dataset, queryCase.boundPlan);
  checkAnswer(queryCase, answer, exactBatch, 'the exact run');
  checkAnswer(queryCase, answer, batch, 'the last snapshot');
  checkAnswer(queryCase, answer, copiesRun.batch, 'the run without estimates');
  const copies = { ms: copiesRun.ms, samplesMs: copiesRun.samplesMs, peakBytes: copiesRun.peakBytes };
  const rows = jsonRowsOf(answer);
  const error = computeMeanRelativeError({ ...snapshots[0], rows: jsonRowsOf(sample) }, rows);
  const progressive = {
    ...cost,
    stageMs: (snapshots.at(-1) as Snapshot).stageMs,
    points: computeAccuracyPoints(snapshots),
  };
  return { id: queryCase.query.id, exact, copies, sampling: { ...sampling, error }, progressive };
}
