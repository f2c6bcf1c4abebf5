import type { FromSchema } from 'json-schema-to-ts';
import { geometricMean, median } from 'simple-statistics';
import type { Batch } from '../../../common/batch.ts';
import { readDocument } from '../../../common/document.ts';
import { HifunError } from '../../../common/errors.ts';
import { resolvePackagePath } from '../../../common/paths.ts';
import { createSeededRandom } from '../../../common/random.ts';
import { quoteIdentifier } from '../../../common/sql-text.ts';
import { type DuckDBSession, withSession } from '../../../duckdb/session.ts';
import { queriesOf } from '../../../frontend/query.ts';
import { openDataset } from '../../../ingest/open-dataset.ts';
import { formatParquetScan } from '../../../ingest/readers/scan-sql.ts';
import { Router } from '../../../router/router.ts';
import { ResultVerifier } from '../../measure/answers/result-verifier.ts';
import type { Manifest } from '../../measure/manifest.ts';
import {
  type BenchmarkCase,
  getMeasuredTimes,
  type TimedSeries,
  timeBenchmarkCases,
} from '../../measure/protocol.ts';
import type { Section } from '../../report/section.ts';
import { formatTimeRatio } from '../scoring/ties.ts';
import { reportProgress, type Study } from '../study.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: { scale: { description: 'Of the social dataset.', type: 'number', minimum: 0.1, default: 5 } },
} as const;

const HIGH_PRECISION_PROTOCOL = { repetitions: 9, maxRepetitions: 41, repeatForMs: 400 };

interface HandwrittenCase {
  readonly query: unknown;
  readonly sql: readonly string[];
}

interface Comparison {
  readonly queryId: string;
  readonly engine: TimedSeries;
  readonly byHand: readonly TimedSeries[];
}

/** Checks that the duckdb engine is a fair baseline by timing it against handwritten SQL. */
export const handwrittenStudy: Study<FromSchema<typeof SETTINGS>, Comparison[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, { scale }): Promise<Comparison[]> {
    const { resources, onProgress } = context;
    const { content } = await readDocument(resolvePackagePath('datasets', 'social', 'handwritten.yaml'));
    const { setup, cases } = content as { setup: string; cases: HandwrittenCase[] };
    const dataset = await openDataset(resolvePackagePath('datasets', 'social', 'dataset.yaml'), {
      parameters: { scale },
      resources,
      onProgress,
    });
    const router = new Router(dataset, { engines: { sql: 'duckdb', graph: [] }, resources });
    const compareAll = async (session: DuckDBSession): Promise<Comparison[]> => {
      for (const { storedName, file } of dataset.tables.values()) {
        await session.run(`CREATE TABLE ${quoteIdentifier(storedName)} AS FROM ${formatParquetScan([file])}`);
      }
      await session.run(setup);
      const comparisons: Comparison[] = [];
      for (const handwrittenCase of cases) {
        await reportProgress(context, `timing case ${comparisons.length + 1} of ${cases.length}`);
        comparisons.push(
          await compareWithHandwritten(handwrittenCase, router, session, context.run.info.manifest),
        );
      }
      return comparisons;
    };
    return withSession(compareAll, { resources }).finally(() => router.close());
  },

  present(comparisons, run): Section {
    const { tieShare } = run.info.manifest.protocol;
    const getMedianMs = (timing: TimedSeries): number => median(getMeasuredTimes(timing));
    const rows = comparisons.map(({ queryId, engine, byHand }) => {
      const [engineMs, handwrittenMs] = [getMedianMs(engine), Math.min(...byHand.map(getMedianMs))];
      return {
        query_id: queryId,
        engine_ms: engineMs,
        handwritten_ms: handwrittenMs,
        ratio: engineMs / handwrittenMs,
      };
    });
    const ratios = rows.map(({ ratio }) => ratio);
    const [meanRatio, worstRatio] = [geometricMean(ratios), Math.max(...ratios)];
    const columns = [
      { name: 'query_id', title: 'Query' },
      { name: 'engine_ms', title: 'duckdb engine (ms)', format: 'ms' },
      { name: 'handwritten_ms', title: 'By hand (ms)', format: 'ms' },
      { name: 'ratio', title: 'Ratio', format: 'ratio' },
    ] as const;
    const caption =
      'The duckdb engine against the fastest handwritten statement, prepared, on synthetic social data.';
    return {
      title: 'The SQL baseline',
      findings: [
        `The duckdb engine takes ${formatTimeRatio(meanRatio, tieShare)} the time of handwritten SQL in geometric mean, and ${formatTimeRatio(worstRatio, tieShare)} at worst.`,
      ],
      tables: [{ name: 'handwritten', caption, columns, rows }],
      headlines: [{ name: 'handwritten.worst', value: worstRatio, format: 'ratio' }],
    };
  },
};

async function compareWithHandwritten(
  { query: content, sql }: HandwrittenCase,
  router: Router,
  session: DuckDBSession,
  { protocol, seed }: Manifest,
): Promise<Comparison> {
  const [query] = await queriesOf(content);
  const { schema } = router.wholeStage(query, 'duckdb').plan;
  const statements = [];
  for (const text of sql) statements.push(await session.prepare(text));
  const runs: BenchmarkCase<Batch>['run'][] = [
    async (limits) => (await router.runOn(query, 'duckdb', limits)).batch,
    ...statements.map((statement) => () => session.fetch(statement)),
  ];
  const verifier = new ResultVerifier(false);
  const benchmarkCases = runs.map(
    (run, index): BenchmarkCase<Batch> => ({
      group: 'query',
      run,
      after: (batch) => void verifier.verifyResult(String(index), [{ ...batch, schema }]),
    }),
  );
  const [engine, ...byHand] = await timeBenchmarkCases(
    benchmarkCases,
    { ...protocol, ...HIGH_PRECISION_PROTOCOL },
    createSeededRandom(seed, query.id),
  );
  for (const statement of statements) session.release(statement);
  if (runs.some((_, index) => verifier.getCheck(String(index))?.verdict === 'wrong')) {
    throw new HifunError('wrong_answer', `the engine and the handwritten SQL disagree on "${query.id}"`);
  }
  return { queryId: query.id, engine, byHand };
}
