import type { FromSchema } from 'json-schema-to-ts';
import { formatNumber } from '../../../report/format.ts';
import type { Section } from '../../../report/section.ts';
import { createTrendChart } from '../../../report/trend-chart.ts';
import { REPETITIONS_SETTING } from '../../settings/count-settings.ts';
import { reportProgress, type Study } from '../../study.ts';
import { computeAccuracyPoints, findMilestones } from '../accuracy.ts';
import {
  checkAnswer,
  collectSnapshots,
  DATASET_SETTING,
  fetchExpectedAnswer,
  measureTasks,
  openWorkload,
  QUERIES_SETTING,
  withEmptyCache,
} from '../runs.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    dataset: DATASET_SETTING,
    queries: { ...QUERIES_SETTING, default: ['tpch-q01', 'tpch-q12'] },
    counts: {
      description: 'The numbers of partitions.',
      type: 'array',
      items: { type: 'integer', minimum: 2, maximum: 100 },
      minItems: 1,
      uniqueItems: true,
      default: [3, 7, 14, 28, 56],
    },
    repetitions: REPETITIONS_SETTING,
  },
} as const;

type PartitionTiming = {
  query: string;
  partitions: number;
  duckdb_ms: number;
  first_ms: number;
  good_ms: number | null;
  last_ms: number;
};

const TIME_COLUMN_TITLES = {
  first_ms: 'First estimate',
  good_ms: 'Under 1%',
  last_ms: 'Exact answer',
  duckdb_ms: 'Exact DuckDB',
} as const;

/** Measures progressive query times by the number of partitions. */
export const progressivePartitionsStudy: Study<FromSchema<typeof SETTINGS>, PartitionTiming[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, { dataset: name, queries, counts, repetitions }): Promise<PartitionTiming[]> {
    const { dataset: sourceDataset, cases } = await openWorkload(context, name, queries);
    const alongside = cases.map(({ query }) => query);
    const timings: PartitionTiming[] = [];
    await withEmptyCache(sourceDataset, async (dataset) => {
      for (const queryCase of cases) {
        const task = { dataset, content: queryCase.content };
        await reportProgress(context, queryCase.query.id);
        for (const partitions of counts)
          await collectSnapshots(context, dataset, queryCase.query, { partitions, alongside });
        const tasks = counts.map((partitions) => ({ ...task, method: 'progressive' as const, partitions }));
        const [exact, ...runs] = await measureTasks(
          context,
          [{ ...task, method: 'exact' }, ...tasks],
          repetitions,
        );
        const expected = await fetchExpectedAnswer(context, dataset, queryCase.boundPlan);
        checkAnswer(queryCase, expected, exact.batch, 'the exact run');
        for (const [index, { ms, batch, snapshots = [] }] of runs.entries()) {
          checkAnswer(queryCase, expected, batch, 'the last snapshot');
          const { first, good } = findMilestones(computeAccuracyPoints(snapshots));
          timings.push({
            query: queryCase.query.id,
            partitions: counts[index],
            duckdb_ms: exact.ms,
            first_ms: first.ms,
            good_ms: good?.ms ?? null,
            last_ms: ms,
          });
        }
      }
    });
    return timings;
  },

  present(timings): Section {
    const times = Object.entries(TIME_COLUMN_TITLES) as [keyof typeof TIME_COLUMN_TITLES, string][];
    const points = timings.flatMap((timing) =>
      times.flatMap(([field, series]) => {
        const y = timing[field];
        return y === null ? [] : [{ panel: timing.query, series, x: timing.partitions, y }];
      }),
    );
    const firstQueryTimings = timings.filter(({ query }) => query === timings[0].query);
    const [first, last] = [firstQueryTimings[0], firstQueryTimings[firstQueryTimings.length - 1]].map(
      ({ partitions, last_ms }) => `${formatNumber(last_ms, 'ms')} ms in ${partitions}`,
    );
    const caption = 'Times by the number of partitions, without making the shuffled copies.';
    return {
      title: 'The number of partitions',
      findings: [`The exact answer to ${firstQueryTimings[0].query} took ${first} partitions, and ${last}.`],
      notes: ['The first partition is always 1/512 of the table, so more partitions add snapshots after it.'],
      figures: [
        {
          name: 'progressive-partitions',
          caption,
          spec: createTrendChart({ points, xTitle: 'Partitions', yTitle: 'Milliseconds' }),
        },
      ],
      tables: [
        {
          name: 'progressive-partitions',
          caption,
          columns: [
            { name: 'query' },
            { name: 'partitions', format: 'integer' },
            ...times.map(([name, title]) => ({ name, title: `${title} (ms)`, format: 'ms' as const })),
          ],
          rows: timings,
        },
      ],
    };
  },
};
