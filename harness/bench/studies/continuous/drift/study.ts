import type { FromSchema } from 'json-schema-to-ts';
import { median, permutationsHeap, shuffle, sumSimple } from 'simple-statistics';
import { HifunError } from '../../../../common/errors.ts';
import { createSeededRandom } from '../../../../common/random.ts';
import { type AjoscFiles, createAjoscFeed } from '../../../../modes/continuous/ajosc-feed.ts';
import { followFeed } from '../../../../modes/continuous/follow.ts';
import type { RunRecord } from '../../../measure/record.ts';
import { formatNumber } from '../../../report/format.ts';
import type { Section } from '../../../report/section.ts';
import { formatTimeRatio, isTiedRatio } from '../../scoring/ties.ts';
import { createCountSetting, REPETITIONS_SETTING } from '../../settings/count-settings.ts';
import { reportProgress, type Study } from '../../study.ts';
import { createLineChart } from '../line-chart.ts';
import { createDriftingStarStream, DIMENSION_TABLES, STAR_SCHEMA, withAjoscFiles } from '../streams.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    phaseUpdates: createCountSetting('Updates in each of the three phases.', 90_000, 3_000_000),
    window: createCountSetting('Facts that are live at once.', 1000, 1_000_000),
    repetitions: { ...REPETITIONS_SETTING, default: 15 },
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

const SLICES_PER_PHASE = 15;

interface JoinOrderTiming {
  /** The join order of the dimension tables. Null for adaptive ordering, which is the first entry. */
  readonly order: readonly string[] | null;
  /** For each run, the milliseconds of each equal slice of the stream. */
  readonly runs: number[][];
}

/** Adaptive join orders against every static order, on a stream whose distribution drifts. */
export const continuousDriftStudy: Study<Settings, JoinOrderTiming[]> = {
  settings: SETTINGS,
  standalone: true,

  collect(context, { phaseUpdates, window, repetitions }): Promise<JoinOrderTiming[]> {
    const random = createSeededRandom(context.run.info.manifest.seed, 'continuous-drift');
    const data = [null, ...permutationsHeap([...DIMENSION_TABLES])].map(
      (order): JoinOrderTiming => ({ order, runs: [] }),
    );
    return withAjoscFiles(createDriftingStarStream(phaseUpdates, window, random), async (files) => {
      const { matches } = await timeSlices(files, null, phaseUpdates);
      for (let run = 1; run <= repetitions; run++) {
        for (const { order, runs } of shuffle(data, random)) {
          await reportProgress(context, `run ${run}, ${order ?? 'adaptive'}`);
          const timing = await timeSlices(files, order, phaseUpdates);
          if (timing.matches !== matches)
            throw new HifunError(
              'wrong_answer',
              `join order ${order} gave ${timing.matches} matches, expected ${matches}`,
            );
          runs.push(timing.slices);
        }
      }
      return data;
    });
  },

  present: createDriftSection,
};

async function timeSlices(
  files: AjoscFiles,
  order: JoinOrderTiming['order'],
  phaseUpdates: number,
): Promise<{ slices: number[]; matches: number }> {
  const feed = await createAjoscFeed(files, {
    joinOrder: order?.map((dimension) => DIMENSION_TABLES.indexOf(dimension) + 1),
  });
  const sliceUpdates = phaseUpdates / SLICES_PER_PHASE;
  const slices = Array.from({ length: SLICES_PER_PHASE * DIMENSION_TABLES.length }, () => 0);
  let [processedCount, lastPauseMs] = [0, 0];
  // Called between file chunks. The time of a chunk that spans several slices is divided in proportion.
  const onPause = (updates: number): void => {
    const now = performance.now();
    for (const slice of slices.keys()) {
      const overlap =
        Math.min(updates, (slice + 1) * sliceUpdates) - Math.max(processedCount, slice * sliceUpdates);
      if (overlap > 0) slices[slice] += ((now - lastPauseMs) * overlap) / (updates - processedCount);
    }
    [processedCount, lastPauseMs] = [updates, now];
  };
  const followWithTimer: typeof feed.follow = (follower) => {
    lastPauseMs = performance.now();
    return feed.follow(follower);
  };
  const { matches } = await followFeed({ ...feed, follow: followWithTimer }, { onPause });
  return { slices, matches };
}

function createDriftSection(
  data: JoinOrderTiming[],
  run: RunRecord,
  { phaseUpdates, window }: Settings,
): Section {
  const orders = data.map(({ order, runs }) => {
    const sumPhaseMs = (slices: number[], phase: number): number =>
      sumSimple(slices.slice(phase * SLICES_PER_PHASE, (phase + 1) * SLICES_PER_PHASE));
    const phases = DIMENSION_TABLES.map((_, phase) =>
      median(runs.map((slices) => sumPhaseMs(slices, phase))),
    );
    return { name: order?.join(', ') ?? 'adaptive', runs, phases, total: sumSimple(phases) };
  });
  const { tieShare } = run.info.manifest.protocol;
  const [adaptive, ...staticOrders] = orders;
  const [bestOrder] = staticOrders.toSorted((left, right) => left.total - right.total);
  const declaredOrder = staticOrders.find(({ name }) => name === DIMENSION_TABLES.join(', ')) ?? bestOrder;
  const bestPhases = DIMENSION_TABLES.map((_, phase) =>
    Math.min(...staticOrders.map(({ phases }) => phases[phase])),
  );
  const excess = Math.max(...adaptive.phases.map((ms, phase) => ms / bestPhases[phase] - 1));
  const lines = {
    adaptive,
    [`best static order (${bestOrder.name})`]: bestOrder,
    [`fixed, as written (${declaredOrder.name})`]: declaredOrder,
  };
  const sliceUpdates = phaseUpdates / SLICES_PER_PHASE;
  const points = Object.entries(lines).flatMap(([series, { runs }]) =>
    runs[0].map((_, slice) => ({
      series,
      x: ((slice + 0.5) * sliceUpdates) / 1000,
      y: sliceUpdates / median(runs.map((slices) => slices[slice])),
    })),
  );
  return {
    title: 'Join orders under drift',
    findings: [
      `Under drift, adaptive join orders ran at ${formatTimeRatio(bestOrder.total / adaptive.total, tieShare)} the rate of the best static order. In their worst phase they took ${formatNumber(Math.abs(excess), 'percent')} ${excess < 0 ? 'less' : 'more'} time than that phase's own best order${isTiedRatio(1 + excess, tieShare) ? ' (a tie)' : ''}.`,
    ],
    notes: [
      `A synthetic stream of facts, ${formatNumber(window, 'integer')} live at once, is joined to three tables a, b and c, each with ${STAR_SCHEMA.rowsPerKey} rows a key. In each phase another table matches only ${formatNumber(STAR_SCHEMA.rareMatchFraction, 'percent')} of the new facts. All six static orders run, and keep no statistics. A phase's time includes noticing the drift.`,
    ],
    figures: [
      {
        name: 'continuous-drift',
        caption: 'Throughput over time. The distribution changes at the upright lines.',
        spec: createLineChart({
          points,
          xTitle: 'Thousands of updates so far',
          yTitle: 'Thousands of updates a second',
          breaks: DIMENSION_TABLES.slice(1).map((_, phase) => ((phase + 1) * phaseUpdates) / 1000),
        }),
      },
    ],
    tables: [
      {
        name: 'continuous-drift',
        caption: 'Median time of each phase, by join order.',
        columns: [
          { name: 'order' },
          ...DIMENSION_TABLES.map((dimension) => ({
            name: `${dimension}_rare_ms`,
            title: `${dimension} rare (ms)`,
            format: 'ms' as const,
          })),
          { name: 'total_ms', title: 'total (ms)', format: 'ms' },
        ],
        rows: orders.map(({ name, phases, total }) => ({
          order: name,
          ...Object.fromEntries(
            DIMENSION_TABLES.map((dimension, phase) => [`${dimension}_rare_ms`, phases[phase]]),
          ),
          total_ms: total,
        })),
      },
    ],
    headlines: [
      { name: 'continuous.drift_excess', value: excess, format: 'percent' },
      { name: 'continuous.over_best_static', value: bestOrder.total / adaptive.total, format: 'ratio' },
    ],
  };
}
