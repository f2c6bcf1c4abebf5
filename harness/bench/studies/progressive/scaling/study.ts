import type { FromSchema } from 'json-schema-to-ts';
import { mean } from 'simple-statistics';
import { groupBy } from '../../../../common/group-by.ts';
import { formatConjunctionList, formatNumber } from '../../../report/format.ts';
import type { Section } from '../../../report/section.ts';
import { createCountSetting } from '../../settings/count-settings.ts';
import { reportProgress, type Study } from '../../study.ts';
import { computeAccuracyPoints } from '../accuracy.ts';
import { createErrorFigures } from '../error-figures.ts';
import { collectSnapshots, DATASET_SETTING, openWorkload, QUERIES_SETTING, withEmptyCache } from '../runs.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    dataset: DATASET_SETTING,
    queries: { ...QUERIES_SETTING, default: ['tpch-q12', 'tpch-q16'] },
    trials: createCountSetting('Runs of each query and rule, each with a seed of its own.', 5, 1000),
  },
} as const;

const SCALING_RULES = [
  ['Plain', 'plain'],
  ['Growth-based', 'growth'],
  ['Default', undefined],
] as const;

type ErrorSample = { query: string; rule: string; progress: number; error: number };

/** Compares growth-based scaling of estimates with dividing by the fraction of rows read. */
export const progressiveScalingStudy: Study<FromSchema<typeof SETTINGS>, ErrorSample[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, settings): Promise<ErrorSample[]> {
    const { dataset, cases } = await openWorkload(context, settings.dataset, settings.queries);
    const samples: ErrorSample[] = [];
    for (let trial = 0; trial < settings.trials; trial++) {
      await reportProgress(context, `trial ${trial + 1} of ${settings.trials}`);
      const seed = context.run.info.manifest.seed * settings.trials + trial;
      await withEmptyCache(dataset, async (uncachedDataset) => {
        for (const { query } of cases) {
          for (const [rule, scaling] of SCALING_RULES) {
            for (const { progress, error } of computeAccuracyPoints(
              await collectSnapshots(context, uncachedDataset, query, { seed, scaling }),
            )) {
              if (error !== null && progress < 1) samples.push({ query: query.id, rule, progress, error });
            }
          }
        }
      });
    }
    return samples;
  },

  present(samples, _, { trials }): Section {
    const computeMeansBy = (getKey: (sample: ErrorSample) => unknown[]): ErrorSample[] =>
      [...groupBy(samples, (sample) => JSON.stringify(getKey(sample))).values()].map((group) => ({
        ...group[0],
        error: mean(group.map(({ error }) => error)),
      }));
    const rows = computeMeansBy(({ query, rule, progress }) => [query, rule, progress]);
    const querySummaries = [
      ...groupBy(
        computeMeansBy(({ query, rule }) => [query, rule]),
        ({ query }) => query,
      ),
    ].map(
      ([query, group]) =>
        `${query} had ${formatConjunctionList(group.map(({ rule, error }) => `${formatNumber(error, 'percent')} (${rule.toLowerCase()})`))}`,
    );
    const caption = `Mean error of each scaling rule over ${trials} trials.`;
    return {
      title: 'Growth-based against plain scaling',
      findings:
        querySummaries.length > 0
          ? [`As a mean error over all snapshots, ${querySummaries.join('; ')}.`]
          : [],
      notes: [
        "Plain scaling divides sums and distinct counts by the share read, t. Growth-based scaling is Wake's: it fits the power of t by which a group's rows grow, and solves for the distinct count that would show the values seen. The default takes that power to be 1, which a random sample guarantees, and scales small groups by less. For a distinct count it samples the values in place of the rows, where it can. A group that has not been seen counts as 100% wrong.",
      ],
      figures: createErrorFigures(
        'progressive-scaling',
        caption,
        '% read',
        rows.map(({ query, rule, progress, error }) => ({
          panel: query,
          series: rule,
          x: progress * 100,
          y: error,
        })),
      ),
      tables: [
        {
          name: 'progressive-scaling',
          caption,
          columns: [
            { name: 'query' },
            { name: 'rule' },
            { name: 'progress', format: 'percent' },
            { name: 'error', format: 'percent' },
          ],
          rows,
        },
      ],
    };
  },
};
