import type { Dataset } from '../../catalog/dataset.ts';
import { compileSql } from '../../codegen/sql/compile.ts';
import { type Batch, getColumnVector } from '../../common/batch.ts';
import { HifunError, InputError, UnsupportedError } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';
import { DuckDBSession, withSession } from '../../duckdb/session.ts';
import { DUCKDB_ON_FILES, withWideNumbers } from '../../engines/duckdb/dialect.ts';
import { wrapEngineError } from '../../engines/duckdb/engine.ts';
import { createViews, listReferencedNames } from '../../engines/duckdb/store.ts';
import type { ParsedQuery } from '../../frontend/parsed-query.ts';
import { bindQuery } from '../../frontend/query.ts';
import { optimize } from '../../optimizer/optimize.ts';
import { lowerToCoreNodes } from '../../plan/lowering.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { rewritePlan } from '../../plan/walk.ts';
import { ContributionBounds } from './contribution-bounds.ts';
import { ErrorBound } from './error-bound.ts';
import { Estimator, type ScalingRule } from './estimator.ts';
import type { PartitionSource } from './hash-partitioning.ts';
import { getInputNodes } from './invariant-subplans.ts';
import { createEstimationNote } from './notes.ts';
import { getScanRowCounts } from './partition-planner.ts';
import { PartitionReader } from './partition-reader.ts';
import { Partitions } from './partitions.ts';
import {
  createExactPlan,
  createProgressivePlan,
  getSlotTableName,
  type ProgressivePlan,
} from './progressive-plan.ts';
import { createSchedule } from './schedule.ts';
import { createSnapshotCells, meetsErrorBound, type Snapshot, STAGES, type Stage } from './snapshot.ts';
import { compileProgressiveSql, fetchPlanRows, type StatementRunner } from './statements.ts';
import { TableSummaries } from './table-summaries.ts';

const PARTITION_LIMITS = { min: 2, max: 100 };
/** With fewer rows, the exact answer is as fast as an estimate. */
const MIN_ESTIMATED_ROWS = 20_000;

export interface ProgressiveOptions {
  /** Stops at the first snapshot whose `relativeError` is at most this, such as 0.01, or else at the exact answer. */
  readonly until?: number;
  /** The number of snapshots, from 2 to 100. By default 10 or 11, or just the exact one on a small table. */
  readonly partitions?: number;
  /** Chooses the sample. Each seed has shuffled copies of its own. */
  readonly seed?: number;
  readonly resources?: Resources;
  /** Stops the running statement; the iterator then throws the signal's reason. */
  readonly signal?: AbortSignal;
  /** Called before a shuffled copy is built. */
  readonly onProgress?: (message: string) => void;
  /** Queries that will run later. A newly built copy includes their columns too. */
  readonly alongside?: readonly ParsedQuery[];
  readonly scaling?: ScalingRule;
  /** For comparisons: reads the same copies, but gives only the exact answer. */
  readonly skipsEstimates?: boolean;
  /** For profiling: wraps a connection in the runner of the plan's statements. */
  readonly instrument?: (session: DuckDBSession) => Promise<StatementRunner>;
}

/** Yields increasingly accurate estimates, and finally the exact answer. Exiting the loop releases all resources. */
export async function* progressiveAnswers(
  dataset: Dataset,
  query: ParsedQuery,
  options: ProgressiveOptions = {},
): AsyncGenerator<Snapshot> {
  const startMs = performance.now();
  const stageMs = Object.fromEntries(STAGES.map((stage) => [stage, 0])) as Record<Stage, number>;
  try {
    yield* generateSnapshots(dataset, query, options, stageMs);
  } catch (error) {
    if (!(error instanceof HifunError && error.code === 'overflow')) throw error;
    const retryStartMs = performance.now();
    const batch = await fetchWideAnswer(dataset, query, options);
    const endMs = performance.now();
    yield {
      queryId: query.id,
      progress: 1,
      ...createSnapshotCells(batch, [], new Map()),
      relativeError: 0,
      elapsedMs: endMs - startMs,
      stageMs: { ...stageMs, merge: stageMs.merge + endMs - retryStartMs },
      note: 'a value overflowed 64 bits, so the exact answer was computed at once with 128-bit numbers',
    };
  }
}

/** The exact answer, as the duckdb engine retries it after an overflow. */
function fetchWideAnswer(
  dataset: Dataset,
  query: ParsedQuery,
  { resources, signal }: ProgressiveOptions,
): Promise<Batch> {
  const plan = optimize(bindQuery(query, dataset), dataset);
  const sql = compileSql(plan, dataset, withWideNumbers(DUCKDB_ON_FILES));
  return withSession((session) => fetchPlanRows(session, dataset, plan, sql, signal), { resources }).catch(
    (error) => {
      throw wrapEngineError(error, { signal });
    },
  );
}

/** Adds the time of each stage to `stageMs`. */
async function* generateSnapshots(
  dataset: Dataset,
  query: ParsedQuery,
  options: ProgressiveOptions,
  stageMs: Record<Stage, number>,
): AsyncGenerator<Snapshot> {
  const { until, seed = 1, resources, signal, scaling, instrument } = validateOptions(options);
  const session = await DuckDBSession.open({ resources });
  let openReader: PartitionReader | undefined;
  const summarySession = await session.connect();
  const summaries = new TableSummaries(dataset, summarySession, signal);
  const startMs = performance.now();
  let stageStartMs = startMs;
  const timeStage = async <Result>(stage: Stage, work: () => Promise<Result>): Promise<Result> => {
    const earlierBuildMs = summaries.buildMs;
    const result = await session.runInterruptibly(signal, work).catch((error) => {
      throw wrapEngineError(error, { signal });
    });
    const now = performance.now();
    const summaryMs = summaries.buildMs - earlierBuildMs;
    stageMs.shuffle += summaryMs;
    stageMs[stage] += now - stageStartMs - summaryMs;
    stageStartMs = now;
    return result;
  };

  try {
    const { plan, cut, note } = planQuery(query, dataset, options);
    const schedule = createSchedule(cut.frontiers.length > 0 ? options.partitions : 1);
    const { fractions } = schedule;
    const getExpectedSources = (): PartitionSource[] => collectExpectedSources(query, dataset, options);
    const partitions = await timeStage('plan', () =>
      Partitions.open(cut.sources, { dataset, seed, fractions }, getExpectedSources),
    );
    const createStatementRunner = async (targetSession: DuckDBSession): Promise<StatementRunner> =>
      (await instrument?.(targetSession)) ?? targetSession;
    const [statements, connection] = [await createStatementRunner(session), await session.connect()];
    const reader = new PartitionReader(
      cut,
      partitions,
      connection,
      await createStatementRunner(connection),
      signal,
    );
    openReader = reader;
    const estimator = new Estimator(
      cut,
      partitions,
      statements,
      new ContributionBounds(cut, partitions, summaries),
    );
    const errorBound = new ErrorBound(cut, estimator, summaries, fractions.length);
    await timeStage('build', async () => {
      // A checkpoint would block for seconds to compress the materialized subplans and states, which are short-lived.
      await session.run("SET checkpoint_threshold = '1 TB'");
      const tableNames = [...cut.materializedPlans.values(), cut.answer.plan].flatMap((subplan) =>
        listReferencedNames(subplan, dataset),
      );
      await createViews(session, dataset, new Set(tableNames));
      for (const [slot, subplan] of cut.materializedPlans)
        await statements.run(
          `CREATE TABLE ${getSlotTableName(slot)} AS ${compileProgressiveSql(subplan, dataset)}`,
        );
    });

    let snapshotPoints = options.skipsEstimates ? [fractions.length] : schedule.getSnapshotPoints(0);
    for (let index = 0; index < snapshotPoints.length; index++) {
      const readPartitionCount = snapshotPoints[index];
      const progress = fractions[readPartitionCount - 1];
      const isExact = progress === 1;
      if (!partitions.hasPartitions(readPartitionCount))
        await timeStage('shuffle', () => reader.buildCopies(readPartitionCount, options.onProgress));
      await timeStage('partitions', () => reader.readPartitions(readPartitionCount));
      const answer = await timeStage('merge', async () => {
        await beginSnapshotTransaction(session, cut, index > 0);
        if (index > 0) reader.readAhead(snapshotPoints[index + 1]);
        return estimator.estimateAnswer(readPartitionCount, scaling);
      });
      // The first answer predicts the state size, which determines the remaining snapshot points.
      if (index === 0 && !isExact) {
        snapshotPoints = schedule.getSnapshotPoints(estimator.expectedStateRows);
        reader.readAhead(snapshotPoints[1]);
      }
      const cells = await timeStage('intervals', async () => {
        const batch: Batch = {
          ...answer,
          schema: plan.schema,
          vectors: plan.schema.map(({ name }) => getColumnVector(answer, name)),
        };
        if (isExact) return { ...createSnapshotCells(batch, [], new Map()), relativeError: 0 };
        const estimated = [...cut.answer.estimates.keys()];
        if (scaling) return { ...createSnapshotCells(batch, estimated, new Map()), relativeError: null };
        const calculator = await estimator.createIntervalCalculator(answer, cut.answer);
        return {
          ...createSnapshotCells(
            batch,
            estimated,
            calculator.computeIntervals(estimator.getDisplayRisk(answer)),
          ),
          relativeError: await errorBound.computeRelativeError(answer, calculator),
        };
      });
      yield {
        queryId: query.id,
        progress,
        ...cells,
        elapsedMs: stageStartMs - startMs,
        stageMs: { ...stageMs },
        note,
      };
      stageStartMs = performance.now();
      if (until !== undefined && meetsErrorBound(cells, until)) return;
    }
  } finally {
    await openReader?.close();
    summarySession.close();
    session.close();
  }
}

/** Starts a transaction, so that `session` does not see later appends. Its snapshot is taken at its first read. */
function beginSnapshotTransaction(
  session: DuckDBSession,
  { frontiers }: ProgressivePlan,
  hasOpenTransaction: boolean,
): Promise<void> {
  const snapshotSql = frontiers.length > 0 ? `FROM ${getSlotTableName(frontiers[0].slot)} LIMIT 0` : '';
  return session.run(`${hasOpenTransaction ? 'COMMIT;' : ''} BEGIN; ${snapshotSql}`);
}

function validateOptions(options: ProgressiveOptions): ProgressiveOptions {
  const { until, partitions = PARTITION_LIMITS.min } = options;
  const { min, max } = PARTITION_LIMITS;
  if (!Number.isInteger(partitions) || partitions < min || partitions > max) {
    throw new InputError(
      'invalid',
      `partitions must be a whole number from ${min} to ${max}, not ${partitions}`,
    );
  }
  if (until === undefined || (until > 0 && until < 1)) return options;
  throw new InputError('invalid', `until must be a fraction between 0 and 1, such as 0.01, not ${until}`);
}

function planQuery(
  query: ParsedQuery,
  dataset: Dataset,
  { partitions, scaling }: ProgressiveOptions,
): { plan: PlanNode; cut: ProgressivePlan; note?: string } {
  // A limit below a join would hide the order of the estimates from the stopping rule.
  const excludedRules = ['group_key_lookup', 'top_k_pushdown'];
  const plan = rewritePlan(optimize(bindQuery(query, dataset), dataset, { excludedRules }), lowerToCoreNodes);
  if (getInputNodes(plan).length > 0)
    throw new UnsupportedError('a progressive query cannot read a federated source');
  const isSmall =
    partitions === undefined && Math.max(0, ...getScanRowCounts(plan, dataset)) < MIN_ESTIMATED_ROWS;
  const cut = isSmall ? createExactPlan(plan) : createProgressivePlan(plan, dataset, !scaling);
  return { plan, cut, note: createEstimationNote(plan, cut, isSmall) };
}

function collectExpectedSources(
  currentQuery: ParsedQuery,
  dataset: Dataset,
  options: ProgressiveOptions,
): PartitionSource[] {
  return (options.alongside ?? [])
    .filter((query) => query !== currentQuery)
    .flatMap((query) => {
      try {
        return [...planQuery(query, dataset, options).cut.sources.values()];
      } catch (error) {
        // An invalid query reports its error when it runs itself.
        if (error instanceof HifunError) return [];
        throw error;
      }
    });
}
