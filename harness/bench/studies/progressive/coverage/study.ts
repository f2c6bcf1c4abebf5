import { join } from 'node:path';
import type { FromSchema } from 'json-schema-to-ts';
import { mean, quantile, sumSimple } from 'simple-statistics';
import { ensureCachedStore } from '../../../../catalog/cached-store.ts';
import type { Dataset } from '../../../../catalog/dataset.ts';
import { jsonRowsOf } from '../../../../common/batch.ts';
import { createUnknownNameError } from '../../../../common/errors.ts';
import { groupBy } from '../../../../common/group-by.ts';
import { quoteIdentifier, quoteString } from '../../../../common/sql-text.ts';
import type { JsonValue } from '../../../../common/value-text.ts';
import { getColumnNames } from '../../../../common/values.ts';
import { withSession } from '../../../../duckdb/session.ts';
import { formatNumberedScan } from '../../../../ingest/readers/scan-sql.ts';
import { rewritePlan } from '../../../../plan/walk.ts';
import { createCountSetting } from '../../settings/count-settings.ts';
import { reportProgress, type Study, type StudyContext } from '../../study.ts';
import { checkIntervals, computeMeanRelativeError, type IntervalCheck } from '../accuracy.ts';
import {
  collectSnapshots,
  DATASET_SETTING,
  fetchExpectedAnswer,
  openWorkload,
  type QueryCase,
  withEmptyCache,
} from '../runs.ts';
import type { CoverageTotals } from './data.ts';
import { createCoverageSection } from './section.ts';

const LAYOUT_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  required: ['name'],
  properties: {
    name: { type: 'string' },
    dataset: DATASET_SETTING,
    shuffle: { description: "Puts the largest table's rows in random order.", type: 'boolean' },
    sortBy: { description: 'Sorts the largest table by this column.', type: 'string' },
  },
} as const;

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    layouts: { type: 'array', items: LAYOUT_SCHEMA, minItems: 1, default: [{ name: 'as stored' }] },
    trials: createCountSetting('Runs of each query on each layout, each with a seed of its own.', 20, 1000),
    partitions: { ...createCountSetting('Snapshots of each run.', 14, 100), minimum: 2 },
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

const REORDERED_FILE = 'rows.parquet';
const MIN_PERCENTILE_SAMPLES = 10;

/** Measures the empirical coverage of the 95% intervals, and their width relative to the actual error. */
export const progressiveCoverageStudy: Study<Settings, CoverageTotals[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, settings): Promise<CoverageTotals[]> {
    const coverageTotals: CoverageTotals[] = [];
    for (const [index, layout] of settings.layouts.entries()) {
      const { dataset, cases } = await openWorkload(context, layout.dataset);
      const firstSeed = (context.run.info.manifest.seed * settings.layouts.length + index) * settings.trials;
      await withEmptyCache(dataset, async (uncachedDataset) => {
        const reorderedDataset = await applyLayout(context, uncachedDataset, layout);
        coverageTotals.push(
          ...(await runTrials(context, reorderedDataset, cases, {
            ...settings,
            name: layout.name,
            firstSeed,
          })),
        );
      });
    }
    return coverageTotals;
  },

  present: (coverageTotals, _, { trials }) => createCoverageSection(coverageTotals, trials),
};

async function applyLayout(
  { resources }: StudyContext,
  dataset: Dataset,
  { shuffle, sortBy }: FromSchema<typeof LAYOUT_SCHEMA>,
): Promise<Dataset> {
  if (!shuffle && sortBy === undefined) return dataset;
  const [table] = [...dataset.tables.values()].sort((left, right) => right.rowCount - left.rowCount);
  const column = table.schema.find(({ name }) => name === sortBy);
  if (sortBy !== undefined && !column)
    throw createUnknownNameError('column', sortBy, getColumnNames(table.schema));
  const rows = `SELECT * EXCLUDE (_row) FROM ${formatNumberedScan(table.file)}`;
  const order = column ? `${quoteIdentifier(column.storedName)}, _row` : 'hash(_row)';
  const writeTable = (outputDirectory: string): Promise<void> => {
    const sql = `COPY (${rows} ORDER BY ${order}) TO ${quoteString(join(outputDirectory, REORDERED_FILE))}`;
    return withSession((session) => session.run(sql), { resources });
  };
  const file = join(
    await ensureCachedStore(dataset, join(dataset.folder, 'arranged'), writeTable),
    REORDERED_FILE,
  );
  return { ...dataset, tables: new Map([...dataset.tables, [table.name, { ...table, file }]]) };
}

async function runTrials(
  context: StudyContext,
  dataset: Dataset,
  cases: readonly QueryCase[],
  { name, trials, partitions, firstSeed }: Settings & { name: string; firstSeed: number },
): Promise<CoverageTotals[]> {
  const answers: Record<'exact' | 'truth', JsonValue[][]>[] = [];
  for (const { boundPlan } of cases) {
    // Drop limits, so that a row that an estimate wrongly ranks in the top k also has an exact value.
    const planWithoutLimit = rewritePlan(boundPlan, (node) =>
      node.kind === 'sort' ? { ...node, limit: undefined } : node,
    );
    answers.push({
      exact: jsonRowsOf(await fetchExpectedAnswer(context, dataset, boundPlan)),
      truth: jsonRowsOf(await fetchExpectedAnswer(context, dataset, planWithoutLimit)),
    });
  }

  const snapshotChecks: {
    query: string;
    progress: number;
    error: number;
    cells: number;
    judged: IntervalCheck[];
  }[] = [];
  let estimableCases = cases;
  for (let trial = 0; trial < trials; trial++) {
    await reportProgress(context, `${name}: trial ${trial + 1} of ${trials}`);
    const options = {
      seed: firstSeed + trial,
      partitions,
      alongside: estimableCases.map(({ query }) => query),
    };
    await withEmptyCache(dataset, async (uncachedDataset) => {
      for (const queryCase of estimableCases) {
        const { exact, truth } = answers[cases.indexOf(queryCase)];
        for (const snapshot of await collectSnapshots(
          context,
          uncachedDataset,
          queryCase.query,
          options,
          partitions - 1,
        )) {
          const { progress, rows, estimated } = snapshot;
          const error = computeMeanRelativeError(snapshot, exact);
          const cells = rows.length * estimated.length;
          if (error !== null)
            snapshotChecks.push({
              query: queryCase.query.id,
              progress,
              error,
              cells,
              judged: checkIntervals(snapshot, truth),
            });
        }
      }
    });
    estimableCases = estimableCases.filter(({ query }) =>
      snapshotChecks.some((snapshotCheck) => snapshotCheck.query === query.id),
    );
  }

  return [...groupBy(snapshotChecks, ({ query, progress }) => `${progress} ${query}`).values()].map(
    (group) => {
      const intervalChecks = group.flatMap((snapshotCheck) => snapshotCheck.judged);
      const intervalSizes = intervalChecks.flatMap(({ column, sizes }) =>
        sizes ? [{ column, ...sizes }] : [],
      );
      const columns = [...groupBy(intervalSizes, ({ column }) => column).values()].filter(
        ({ length }) => length >= MIN_PERCENTILE_SAMPLES,
      );
      const ratios = columns.map(
        (columnSizes) =>
          mean(columnSizes.map(({ halfWidth }) => halfWidth)) /
          quantile(
            columnSizes.map(({ error }) => error),
            0.95,
          ),
      );
      return {
        layout: name,
        query: group[0].query,
        progress: group[0].progress,
        error: mean(group.map(({ error }) => error)),
        cells: sumSimple(group.map(({ cells }) => cells)),
        intervals: intervalChecks.length,
        covered: intervalChecks.filter(({ covers }) => covers).length,
        absent: intervalChecks.length - intervalSizes.length,
        widthRatios: ratios.filter(Number.isFinite),
      };
    },
  );
}
