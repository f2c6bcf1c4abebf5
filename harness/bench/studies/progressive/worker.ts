import type { Dataset } from '../../../catalog/dataset.ts';
import { compileSql } from '../../../codegen/sql/compile.ts';
import type { Batch } from '../../../common/batch.ts';
import type { Resources } from '../../../common/resources.ts';
import { serveParent } from '../../../common/serve-parent.ts';
import { withSession } from '../../../duckdb/session.ts';
import { DUCKDB_ON_FILES } from '../../../engines/duckdb/dialect.ts';
import { createViews, listReferencedNames } from '../../../engines/duckdb/store.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import { bindQuery, queriesOf } from '../../../frontend/query.ts';
import { progressiveAnswers } from '../../../modes/progressive/progressive.ts';
import type { Snapshot } from '../../../modes/progressive/snapshot.ts';
import { optimize } from '../../../optimizer/optimize.ts';
import { createSampledPlan } from './sampling.ts';

/** One run of a query by one method. It has its own process, so that peak memory is attributable to the method. */
export interface Task {
  /** `copies` is the exact answer from a progressive run's shuffled copies, without its estimates. */
  readonly method: 'exact' | 'sampling' | 'progressive' | 'copies';
  readonly dataset: Dataset;
  readonly content: unknown;
  readonly resources: Resources;
  readonly seed: number;
  readonly partitions?: number;
  /** Other queries whose needs the shuffled copies must also cover. */
  readonly alongside?: readonly unknown[];
}

export interface TimedRun {
  readonly ms: number;
  readonly batch: Batch;
  readonly snapshots?: readonly Snapshot[];
}

export interface TaskResult extends TimedRun {
  readonly peakBytes: number;
}

async function runProgressive(
  { method, dataset, resources, seed, partitions, alongside: otherContents = [] }: Task,
  query: ParsedQuery,
): Promise<TimedRun> {
  const snapshots: Snapshot[] = [];
  const alongside = (await Promise.all(otherContents.map((content) => queriesOf(content)))).flat();
  const options = { resources, seed, partitions, alongside, skipsEstimates: method === 'copies' };
  for await (const snapshot of progressiveAnswers(dataset, query, options)) snapshots.push(snapshot);
  const { elapsedMs, batch } = snapshots.at(-1) as Snapshot;
  return { ms: elapsedMs, batch, snapshots };
}

/** Timed as a progressive run is: from the parsed query and an open database. */
function runSingleStatement(
  { method, dataset, resources, seed }: Task,
  query: ParsedQuery,
): Promise<TimedRun> {
  return withSession(
    async (session) => {
      const startMs = performance.now();
      const plan = optimize(bindQuery(query, dataset), dataset);
      await createViews(session, dataset, new Set(listReferencedNames(plan, dataset)));
      const executedPlan =
        method === 'sampling' ? await createSampledPlan(plan, dataset, seed, session) : plan;
      const batch = await session.fetch(compileSql(executedPlan, dataset, DUCKDB_ON_FILES));
      return { ms: performance.now() - startMs, batch: { ...batch, schema: plan.schema } };
    },
    { resources },
  );
}

serveParent(async (task: Task): Promise<TaskResult> => {
  const [query] = await queriesOf(task.content);
  const isSingleStatement = task.method === 'exact' || task.method === 'sampling';
  const run = await (isSingleStatement ? runSingleStatement : runProgressive)(task, query);
  return { ...run, peakBytes: process.resourceUsage().maxRSS * 1024 };
});
