import type { FromSchema } from 'json-schema-to-ts';
import { sampleWithReplacement } from 'simple-statistics';
import { createUnknownNameError } from '../../../common/errors.ts';
import { groupBy } from '../../../common/group-by.ts';
import { createSeededRandom } from '../../../common/random.ts';
import type { Observation } from '../../../router/observation.ts';
import type { EngineChoice } from '../../../router/profile.ts';
import {
  type AdaptiveParameters,
  createOnlineRouter,
} from '../../../router/strategies/adaptive/definition.ts';
import type { RunRecord } from '../../measure/record.ts';
import { trainRunModel } from '../cross-validation/decisions.ts';
import {
  excludeTestShapes,
  getDatasetFamily,
  partitionGroups,
  REPEATS_SETTING,
  shuffleShapeGroups,
} from '../cross-validation/splits.ts';
import { findMeasuredPlan, findOraclePlan, findSingleEnginePlan } from '../scoring/outcomes.ts';
import { reportProgress, type Study } from '../study.ts';
import { createOnlineSection, type Replay, type ReplayTrial } from './section.ts';

const COUNT_SCHEMA = { type: 'integer', minimum: 10, maximum: 100_000 } as const;

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    shiftTo: {
      description: 'The datasets to which the workload moves, one at a time. The default is each.',
      type: 'array',
      items: { type: 'string' },
      minItems: 1,
      uniqueItems: true,
    },
    queries: { ...COUNT_SCHEMA, description: 'Queries before the shift, and again after it.', default: 500 },
    within: {
      ...COUNT_SCHEMA,
      description: 'The queries after the shift that it has to recover.',
      default: 200,
    },
    goal: {
      description: 'The regret that counts as recovered.',
      type: 'number',
      exclusiveMinimum: 0,
      default: 0.05,
    },
    repeats: { ...REPEATS_SETTING, description: 'Orders of the queries for each shift.', default: 5 },
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

/** The model is trained on `before`, which is replayed first and shares no template with `after`. */
interface Shift {
  readonly name: string;
  readonly before: readonly Observation[];
  readonly after: readonly Observation[];
}

/** Replays measured times through `adaptive` and its frozen initial model, with a workload shift at the midpoint. */
export const onlineStudy: Study<Settings, Replay[]> = {
  settings: SETTINGS,

  async collect(context, { shiftTo, queries, repeats }): Promise<Replay[]> {
    const { run } = context;
    const { seed } = run.info.manifest;
    const replays: Replay[] = [];
    for (const { name, before, after } of createShifts(run, shiftTo)) {
      const { parameters, engines } = trainRunModel(run, 'adaptive', before);
      const trials: ReplayTrial[] = [];
      for (let repeat = 0; repeat < repeats; repeat++) {
        await reportProgress(context, `shifting to ${name}, order ${repeat + 1} of ${repeats}`);
        const random = createSeededRandom(seed, 'online', name, repeat);
        const stream = [before, after].flatMap((pool) => sampleWithReplacement([...pool], queries, random));
        trials.push(replayStream(stream, parameters as AdaptiveParameters, engines));
      }
      replays.push({
        shift: name,
        distinctQueries: after.length,
        online: (parameters as AdaptiveParameters).online,
        courses: trials,
      });
    }
    return replays;
  },

  present: createOnlineSection,
};

/**
 * One shift to each dataset from all other families. With a single family, from half of its shapes to the other half.
 */
function createShifts(
  { observations, info }: RunRecord,
  requestedNames: readonly string[] | undefined,
): Shift[] {
  const datasets = groupBy(observations, ({ dataset }) => dataset);
  const shifts = (requestedNames ?? [...datasets.keys()]).map((name): Shift => {
    const datasetObservations = datasets.get(name);
    if (!datasetObservations)
      throw createUnknownNameError('dataset', name, datasets.keys(), { within: 'study "online"' });
    // Another scale of a dataset has the same templates.
    const otherObservations = observations.filter(
      (query) => getDatasetFamily(query) !== getDatasetFamily({ dataset: name }),
    );
    if (otherObservations.length > 0) return { name, before: otherObservations, after: datasetObservations };
    const [after] = partitionGroups(
      shuffleShapeGroups(datasetObservations, createSeededRandom(info.manifest.seed, 'shift')),
      2,
    );
    return { name, before: excludeTestShapes(datasetObservations, after), after };
  });
  return shifts.filter(({ before }) => before.length > 0);
}

/**
 * The learner observes the chosen plan's `selectionMs`, by which the oracle also chooses. Both are scored on the
 * remaining samples (`ms`). Failed plans are not observed.
 */
function replayStream(
  stream: readonly Observation[],
  parameters: AdaptiveParameters,
  engines: EngineChoice,
): ReplayTrial {
  const [learner, frozen] = [createOnlineRouter(parameters), createOnlineRouter(parameters)];
  let routingMs = 0;
  let [lowerBounds, frozenLowerBounds] = [0, 0];
  const measureRouting = <Result>(action: () => Result): Result => {
    const startMs = performance.now();
    const result = action();
    routingMs += performance.now() - startMs;
    return result;
  };
  const timesByQuery = stream.map((query) => {
    const { assignment } = measureRouting(() => learner.decide(query.profile, engines));
    const { plan } = findMeasuredPlan(query, assignment);
    if (plan.fallback) {
      const sqlOnly = assignment.map(() => engines.sql);
      const { selectionMs, failed } = findSingleEnginePlan(query, engines.sql).plan;
      const declined = { assignment, totalMs: plan.selectionMs };
      if (!failed) measureRouting(() => learner.observe(query.profile, sqlOnly, selectionMs, declined));
    } else if (!plan.failed) {
      measureRouting(() => learner.observe(query.profile, assignment, plan.selectionMs));
    }
    const frozenPlan = findMeasuredPlan(query, frozen.decide(query.profile, engines).assignment).plan;
    lowerBounds += Number(plan.lowerBound);
    frozenLowerBounds += Number(frozenPlan.lowerBound);
    return [plan, frozenPlan, findOraclePlan(query)].map(({ ms }) => Number(ms.toPrecision(5)));
  });
  const [adaptiveMs, frozenMs, oracleMs] = [0, 1, 2].map((seriesIndex) =>
    timesByQuery.map((times) => times[seriesIndex]),
  );
  return {
    adaptiveMs,
    frozenMs,
    oracleMs,
    routingMs,
    lowerBounds,
    frozenLowerBounds,
    counts: learner.counts,
  };
}
