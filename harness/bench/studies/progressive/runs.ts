import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median } from 'simple-statistics';
import type { Dataset } from '../../../catalog/dataset.ts';
import { compileUnoptimizedSql } from '../../../codegen/sql/compile.ts';
import type { Batch } from '../../../common/batch.ts';
import { HifunError, InputError } from '../../../common/errors.ts';
import { withSession } from '../../../duckdb/session.ts';
import { DUCKDB_ON_FILES } from '../../../engines/duckdb/dialect.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import { bindQuery, queriesOf } from '../../../frontend/query.ts';
import type { ProgressiveOptions } from '../../../modes/progressive/progressive.ts';
import type { Snapshot } from '../../../modes/progressive/snapshot.ts';
import { fetchPlanRows } from '../../../modes/progressive/statements.ts';
import { optimize } from '../../../optimizer/optimize.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import { isOrdered } from '../../../plan/walk.ts';
import { ExpectedAnswer } from '../../measure/answers/expected-answer.ts';
import type { StudyContext } from '../study.ts';
import type { Task, TaskResult } from './worker.ts';

const STOP_TIMEOUT_MS = 5000;

export const MEGABYTE = 2 ** 20;

export const DATASET_SETTING = {
  description: "One of the manifest's datasets, with its `queries`. By default the first.",
  type: 'string',
} as const;

export const QUERIES_SETTING = {
  description: "Ids of the dataset's queries.",
  type: 'array',
  items: { type: 'string' },
  minItems: 1,
} as const;

export interface QueryCase {
  readonly query: ParsedQuery;
  readonly content: unknown;
  /** Optimized. */
  readonly plan: PlanNode;
  readonly boundPlan: PlanNode;
}

export interface StudyWorkload {
  readonly name: string;
  readonly dataset: Dataset;
  readonly cases: readonly QueryCase[];
}

/** A dataset with its queries, or with those of them that `ids` lists. */
export async function openWorkload(
  context: StudyContext,
  requestedName?: string,
  ids?: readonly string[],
): Promise<StudyWorkload> {
  const name = requestedName ?? context.run.info.manifest.datasets[0]?.name ?? '';
  const dataset = await context.openDataset(name);
  const cases: QueryCase[] = [];
  for (const { id, content } of context.getWorkload(name)) {
    if (ids && !ids.includes(id)) continue;
    const [query] = await queriesOf(content);
    const boundPlan = bindQuery(query, dataset);
    cases.push({ query, content, plan: optimize(boundPlan, dataset), boundPlan });
  }
  const missingId = ids?.find((id) => !cases.some(({ query }) => query.id === id));
  if (cases.length > 0 && missingId === undefined) return { name, dataset, cases };
  throw new InputError(
    'invalid',
    `the dataset "${name}" has no ${missingId === undefined ? 'queries' : `query "${missingId}"`}`,
  );
}

/** Runs `callback` on `dataset` with a temporary cache directory, so shuffled copies are rebuilt and then deleted. */
export async function withEmptyCache<Result>(
  dataset: Dataset,
  callback: (uncachedDataset: Dataset) => Promise<Result>,
): Promise<Result> {
  const directory = await mkdtemp(join(tmpdir(), 'hifun-copies-'));
  try {
    return await callback({ ...dataset, folder: directory });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

/** A query's first `count` snapshots, in this process. */
export async function collectSnapshots(
  { resources, signal, run }: StudyContext,
  dataset: Dataset,
  query: ParsedQuery,
  options: ProgressiveOptions,
  count = Number.POSITIVE_INFINITY,
): Promise<Snapshot[]> {
  const { progressiveAnswers } = await import('../../../modes/progressive/progressive.ts');
  const snapshots: Snapshot[] = [];
  const { seed } = run.info.manifest;
  for await (const snapshot of progressiveAnswers(dataset, query, { resources, signal, seed, ...options })) {
    if (snapshots.push(snapshot) >= count) break;
  }
  return snapshots;
}

/** The run of median time, with the median peak memory. */
export interface TaskMeasurement extends TaskResult {
  /** Of every run. */
  readonly samplesMs: readonly number[];
}

/** Runs `tasks` round-robin, `repetitions` times, each run in a new process. */
export async function measureTasks(
  { resources, signal, run }: StudyContext,
  tasks: readonly Omit<Task, 'resources' | 'seed'>[],
  repetitions: number,
): Promise<TaskMeasurement[]> {
  const { ChildProcess } = await import('../../../common/child-process.ts');
  const outcomes = tasks.map((): TaskResult[] => []);
  for (let repetition = 0; repetition < repetitions; repetition++) {
    for (const [index, task] of tasks.entries()) {
      const request: Task = { ...task, resources, seed: run.info.manifest.seed };
      const worker = new ChildProcess(import.meta.url, 'worker', { signal });
      outcomes[index].push(await worker.sendRequest<TaskResult>(request));
      await worker.stop(STOP_TIMEOUT_MS);
    }
  }
  return outcomes.map((runs) => ({
    ...runs.toSorted((left, right) => left.ms - right.ms)[runs.length >> 1],
    samplesMs: runs.map(({ ms }) => ms),
    peakBytes: median(runs.map(({ peakBytes }) => peakBytes)),
  }));
}

/** DuckDB's answer to the unoptimized `boundPlan`, so that an optimizer bug cannot affect the expected answer. */
export function fetchExpectedAnswer(
  { resources, signal }: StudyContext,
  dataset: Dataset,
  boundPlan: PlanNode,
): Promise<Batch> {
  const sql = compileUnoptimizedSql(boundPlan, dataset, DUCKDB_ON_FILES);
  return withSession((session) => fetchPlanRows(session, dataset, boundPlan, sql, signal), { resources });
}

export function checkAnswer(
  { query, boundPlan }: QueryCase,
  expected: Batch,
  actual: Batch,
  runDescription: string,
): void {
  if (new ExpectedAnswer(expected, isOrdered(boundPlan)).compare(actual) !== 'wrong') return;
  throw new HifunError(
    'wrong_answer',
    `${runDescription} does not give the unoptimized plan's answer to "${query.id}"`,
  );
}
