import { resolve } from 'node:path';
import type { FromSchema } from 'json-schema-to-ts';
import { median } from 'simple-statistics';
import { getTable } from '../../../../catalog/dataset.ts';
import { getBatchRows } from '../../../../common/batch.ts';
import { createUnknownNameError, HifunError } from '../../../../common/errors.ts';
import { resolvePackagePath } from '../../../../common/paths.ts';
import { withSession } from '../../../../duckdb/session.ts';
import { duckdb } from '../../../../engines/duckdb/definition.ts';
import type { Engine } from '../../../../engines/engine.ts';
import { collectResult } from '../../../../engines/results.ts';
import type { ParsedQuery } from '../../../../frontend/parsed-query.ts';
import { bindQuery, readQueries } from '../../../../frontend/query.ts';
import type { OpenedDataset } from '../../../../ingest/opened-dataset.ts';
import { formatNumberedScan } from '../../../../ingest/readers/scan-sql.ts';
import { watch } from '../../../../modes/continuous/open-watcher.ts';
import type { Row } from '../../../../modes/continuous/operators/change-stream.ts';
import { optimize } from '../../../../optimizer/optimize.ts';
import { ExpectedAnswer } from '../../../measure/answers/expected-answer.ts';
import type { RunRecord } from '../../../measure/record.ts';
import type { Section } from '../../../report/section.ts';
import { createTrendChart } from '../../../report/trend-chart.ts';
import { formatTimeRatio } from '../../scoring/ties.ts';
import { createCountSetting } from '../../settings/count-settings.ts';
import { reportProgress, type Study, type StudyContext } from '../../study.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    dataset: { description: "One of the manifest's datasets.", type: 'string', default: 'commerce' },
    table: { description: 'The table whose rows come and go.', type: 'string', default: 'order_line' },
    queries: {
      description: 'A file of queries that read it. By default, three on commerce.',
      type: 'string',
    },
    shares: {
      description: "Batch sizes, as shares of the table's rows.",
      type: 'array',
      items: { type: 'number', exclusiveMinimum: 0, maximum: 0.1 },
      minItems: 1,
      maxItems: 10,
      uniqueItems: true,
      default: [0.0001, 0.001, 0.01],
    },
    engine: {
      description: 'A SQL engine that also aggregates the batches, as a third series.',
      type: 'string',
    },
    repetitions: createCountSetting('Pairs of batches of each size. The median counts.', 8, 8),
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

const HEADLINE_FRACTION = 0.001;
const WARMUP_COUNT = 2;

interface BatchSizeTiming {
  readonly share: number;
  readonly rows: number;
  /** The mean of a batch of deletes and one of inserts, for each repetition. */
  readonly ms: number[];
}

interface QueryData {
  readonly query: string;
  readonly recomputeMs: number[];
  readonly inProcess: BatchSizeTiming[];
  readonly onEngine: BatchSizeTiming[];
}

/** Compares incremental maintenance with recomputation in DuckDB, by batch size. */
export const continuousBatchesStudy: Study<Settings, QueryData[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, settings): Promise<QueryData[]> {
    const dataset = (await context.openDataset(settings.dataset)) as OpenedDataset;
    if (!dataset.tables.has(settings.table))
      throw createUnknownNameError('table', settings.table, dataset.tables.keys());
    const file = settings.queries
      ? resolve(context.baseDirectory, settings.queries)
      : resolvePackagePath('datasets', 'commerce', 'watched.yaml');
    const referenceEngine = await duckdb.open(dataset, { resources: context.resources });
    try {
      const data: QueryData[] = [];
      for (const query of await readQueries(file))
        data.push(await measureQuery(context, settings, dataset, query, referenceEngine));
      return data;
    } finally {
      await referenceEngine.close();
    }
  },

  present: createBatchesSection,
};

async function measureQuery(
  context: StudyContext,
  settings: Settings,
  dataset: OpenedDataset,
  query: ParsedQuery,
  referenceEngine: Engine,
): Promise<QueryData> {
  const { table: name, shares: fractions, repetitions } = settings;
  const { resources } = context;
  const { seed, engines } = context.run.info.manifest;
  const unoptimized = await collectResult(referenceEngine, bindQuery(query, dataset), {
    inputs: new Map(),
    unoptimized: true,
  });
  const expected = new ExpectedAnswer(unoptimized.batch, false);
  const plan = optimize(bindQuery(query, dataset), dataset);
  const recomputeMs: number[] = [];
  for (let run = -WARMUP_COUNT; run < repetitions; run++) {
    const startMs = performance.now();
    await collectResult(referenceEngine, plan, { inputs: new Map() });
    if (run >= 0) recomputeMs.push(performance.now() - startMs);
  }

  const { file, rowCount } = getTable(dataset, name);
  const measureIncremental = async (engine?: string): Promise<BatchSizeTiming[]> => {
    await reportProgress(context, `${query.id}, ${engine ?? 'in process'}`);
    const watcher = await watch(dataset, [query], {
      engine,
      resources,
      settings: engine ? engines.settings[engine] : undefined,
    });
    try {
      const table = watcher.circuit.tables.get(name);
      if (!table) throw new HifunError('invalid', `query "${query.id}" does not read "${name}"`);
      const sizes: BatchSizeTiming[] = [];
      // Run the largest batches first, to warm up the JIT for the smaller ones.
      for (const fraction of fractions.toSorted((left, right) => right - left)) {
        const count = Math.ceil(fraction * rowCount);
        const sql = `SELECT * EXCLUDE (_row) FROM ${formatNumberedScan(file)} ORDER BY hash(_row, ${seed}, ${count}) LIMIT ${count * (repetitions + 1)}`;
        const sampledRows: Row[] = getBatchRows(
          await withSession((session) => session.fetch(sql), { resources }),
        );
        const ms: number[] = [];
        for (let run = 0; run <= repetitions; run++) {
          const rows = sampledRows.slice(run * count, (run + 1) * count);
          const startMs = performance.now();
          for (const row of rows) table.delete(row);
          await watcher.commit();
          for (const row of rows) table.insert(row);
          await watcher.commit();
          if (run > 0) ms.push((performance.now() - startMs) / 2);
        }
        sizes.unshift({ share: fraction, rows: count, ms });
      }
      if (expected.compare(watcher.snapshot()[0]) !== 'wrong') return sizes;
      throw new HifunError('wrong_answer', `the maintained answer to "${query.id}" is not DuckDB's`);
    } finally {
      await watcher.close();
    }
  };
  return {
    query: query.id,
    recomputeMs,
    inProcess: await measureIncremental(),
    onEngine: settings.engine ? await measureIncremental(settings.engine) : [],
  };
}

function createBatchesSection(
  data: QueryData[],
  run: RunRecord,
  { dataset, table, engine }: Settings,
): Section {
  const rows = data.flatMap(({ query, recomputeMs, inProcess, onEngine }) =>
    inProcess.map(({ share: fraction, rows: count, ms }, sizeIndex) => ({
      query,
      share: fraction,
      rows: count,
      recompute_ms: median(recomputeMs),
      absorb_ms: median(ms),
      engine_ms: onEngine[sizeIndex] ? median(onEngine[sizeIndex].ms) : null,
      speedup: median(recomputeMs) / median(ms),
    })),
  );
  const headlineRows = rows.filter(({ share: fraction }) => fraction === HEADLINE_FRACTION);
  const points = rows.flatMap(({ query, share: fraction, recompute_ms, absorb_ms, engine_ms }) =>
    Object.entries({
      recompute: recompute_ms,
      absorb: absorb_ms,
      [`absorb on ${engine}`]: engine_ms,
    }).flatMap(([series, y]) =>
      y === null ? [] : { panel: query, series, x: Number((fraction * 100).toPrecision(6)), y },
    ),
  );
  const speedupTexts = headlineRows.map(
    ({ query, speedup }) => `${formatTimeRatio(speedup, run.info.manifest.protocol.tieShare)} on ${query}`,
  );
  return {
    title: 'Absorbing a batch against recomputing',
    findings:
      speedupTexts.length > 0
        ? [
            `Absorbing a batch of 0.1% of the rows had this speed-up over recomputing in DuckDB: ${speedupTexts.join(', ')}.`,
          ]
        : [],
    notes: [
      `Each batch deletes random rows of ${table} in ${dataset}, or inserts them again. Its time runs from typed rows to the answer's changes, on one thread, with the check of each key. DuckDB recomputes on all its threads from its own warm store, and is not charged for storing the batch. The last answer is checked against DuckDB's on the unoptimized plan.`,
    ],
    figures: [
      {
        name: 'continuous-batches',
        caption: 'Time to a current answer, by batch size.',
        spec: createTrendChart({ points, xTitle: 'Batch (% of the rows)', yTitle: 'Milliseconds' }),
      },
    ],
    tables: [
      {
        name: 'continuous-batches',
        caption: 'Median times by batch size.',
        columns: [
          { name: 'query' },
          { name: 'share', format: 'exact' },
          { name: 'rows', format: 'integer' },
          { name: 'recompute_ms', title: 'recompute (ms)', format: 'ms' },
          { name: 'absorb_ms', title: 'absorb (ms)', format: 'ms' },
          ...(engine
            ? [{ name: 'engine_ms', title: `absorb on ${engine} (ms)`, format: 'ms' as const }]
            : []),
          { name: 'speedup', title: 'speed-up', format: 'ratio' },
        ],
        rows,
      },
    ],
    headlines:
      headlineRows.length > 0
        ? [
            {
              name: 'continuous.over_recompute',
              value: Math.min(...headlineRows.map(({ speedup }) => speedup)),
              format: 'ratio',
            },
          ]
        : [],
  };
}
