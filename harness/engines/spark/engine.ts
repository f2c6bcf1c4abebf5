import type { Dataset } from '../../catalog/dataset.ts';
import { compileSql } from '../../codegen/sql/compile.ts';
import type { SqlDialect } from '../../codegen/sql/dialect.ts';
import { withInlineInputs } from '../../codegen/sql/inline-inputs.ts';
import type { Batch } from '../../common/batch.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { selectStorageTypeName } from '../../duckdb/write.ts';
import type { InputNode, PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { Engine, EngineOptions, MaterializedResult, RunContext, RunResult } from '../engine.ts';
import { streamWholeResult } from '../results.ts';
import { formatTextColumns, parseTextRows } from '../server/text-cells.ts';
import { Application } from './application.ts';
import { buildRowsFromJsonSql, SPARK, SPARK_WIDE, WIDE_INTEGER } from './dialect.ts';
import { type JobSpec, SparkError } from './driver-client.ts';
import { Job, type View } from './job.ts';
import {
  buildFirstLevelStatement,
  buildNextLevelStatement,
  buildPregelSearch,
  extractSearches,
  type Search,
  type SearchForm,
} from './searches.ts';

/** Up to this many cells, inlining an exchange input as literals is cheaper than a job that materializes it. */
const MAX_INLINE_CELLS = 200;
/** Spark has no size statistics for materialized views, so those up to this many cells get a broadcast hint. */
const MAX_BROADCAST_CELLS = 1_000_000;
const OVERFLOW_PATTERN = /OVERFLOW|OUT_OF_RANGE|(long|integer) overflow/;

/** Maps each batch that `materialize` returned to its Spark view. */
const MATERIALIZED_VIEWS = new WeakMap<Batch, View>();

export class SparkEngine implements Engine {
  readonly version: string;
  readonly host: Application;
  readonly close: () => Promise<void>;
  readonly #dataset: Dataset;
  readonly #form: SearchForm;

  private constructor(
    host: Application,
    releaseHost: () => Promise<void>,
    dataset: Dataset,
    form: SearchForm,
  ) {
    this.version = form === 'pregel' ? `${host.graphFramesVersion} with Spark ${host.version}` : host.version;
    this.host = host;
    this.close = releaseHost;
    this.#dataset = dataset;
    this.#form = form;
  }

  static async open(dataset: Dataset, options: EngineOptions, form: SearchForm): Promise<Engine> {
    const { application, release: releaseHost } = await Application.acquire(dataset, options);
    return new SparkEngine(application, releaseHost, dataset, form);
  }

  execute(plan: PlanNode, context: RunContext): AsyncIterable<Batch> {
    return streamWholeResult(context, () => this.#fetchResult(plan, context));
  }

  async #fetchResult(plan: PlanNode, context: RunContext): Promise<RunResult> {
    const { release, ...result } = await this.#execute(plan, context, async (job, spec) =>
      parseTextRows(plan.schema, await job.fetch(spec, plan.schema)),
    );
    release();
    return result;
  }

  materialize(plan: PlanNode, context: RunContext): Promise<MaterializedResult> {
    return this.#execute(plan, context, async (job, spec) => {
      const view = await job.materialize(spec);
      const batch = { schema: plan.schema, rowCount: view.rowCount, vectors: [] };
      MATERIALIZED_VIEWS.set(batch, view);
      return batch;
    });
  }

  async #execute(
    plan: PlanNode,
    { inputs, signal }: RunContext,
    finish: (job: Job, spec: JobSpec) => Promise<Batch>,
  ): Promise<MaterializedResult> {
    const job = new Job(this.host, signal);
    try {
      const startTime = performance.now();
      const { views, inline } = await registerInputs(plan, inputs, job);
      const handOverMs = performance.now() - startTime;
      const input = ({ slot, schema }: InputNode): string => {
        const { name, rowCount } = views.get(slot) as View;
        const isSmall = rowCount * schema.length <= MAX_BROADCAST_CELLS;
        return isSmall ? `(SELECT /*+ BROADCAST */ * FROM ${name})` : name;
      };
      const attempt = async (base: SqlDialect): Promise<Batch> => {
        const compile = (node: PlanNode): string =>
          compileSql(node, this.#dataset, withInlineInputs({ ...base, input }, inline));
        const { searches, remainingPlan } = extractSearches(plan, this.#dataset, this.#form);
        for (const search of searches)
          views.set(search.slot, await this.#runSearch(search, compile(search.starts), job));
        return finish(job, { sql: compile(remainingPlan) });
      };
      const batch = await attempt(SPARK)
        .catch((error: unknown) => (isOverflow(error) ? attempt(SPARK_WIDE) : Promise.reject(error)))
        .catch((cause: unknown) => {
          // Its integers end at 38 digits, short of 128 bits, so its overflow need not be the query's.
          throw isOverflow(cause)
            ? new UnsupportedError('spark cannot run this: it computes a number out of range', { cause })
            : cause;
        });
      return { batch, handOverMs, counters: job.counters, release: () => job.drop() };
    } catch (error) {
      job.drop();
      throw error;
    }
  }

  async #runSearch({ node }: Search, starts: string, job: Job): Promise<View> {
    if (this.#form === 'pregel') return job.materialize(buildPregelSearch(node, this.#dataset, starts));
    let reached = await job.materialize(buildFirstLevelStatement(starts));
    for (let hop = 1, newVertexCount = reached.rowCount; hop <= node.maxHops && newVertexCount > 0; hop++) {
      const previousView = reached;
      reached = await job.materialize(
        buildNextLevelStatement(
          node,
          this.#dataset,
          previousView.name,
          hop,
          newVertexCount <= MAX_BROADCAST_CELLS,
        ),
      );
      newVertexCount = reached.rowCount - previousView.rowCount;
      job.drop([previousView.name]);
    }
    return reached;
  }
}

function isOverflow(error: unknown): boolean {
  return error instanceof SparkError && OVERFLOW_PATTERN.test(error.message);
}

async function registerInputs(
  plan: PlanNode,
  inputs: RunContext['inputs'],
  job: Job,
): Promise<{ views: Map<string, View>; inline: Map<string, Batch> }> {
  const [views, inline] = [new Map<string, View>(), new Map<string, Batch>()];
  for (const slot of new Set(listNodes(plan).flatMap((node) => (node.kind === 'input' ? [node.slot] : [])))) {
    const batch = inputs.get(slot) as Batch;
    const materializedView = MATERIALIZED_VIEWS.get(batch);
    const cellCount = batch.rowCount * batch.schema.length;
    if (!materializedView && cellCount > 0 && cellCount <= MAX_INLINE_CELLS) inline.set(slot, batch);
    else views.set(slot, materializedView ?? (await job.materialize(createUploadSpec(batch))));
  }
  return { views, inline };
}

function createUploadSpec(batch: Batch): JobSpec {
  const types = batch.schema.map(({ type }, index) =>
    selectStorageTypeName(type, batch.vectors[index]) === 'HUGEINT' ? WIDE_INTEGER : type,
  );
  const columns = formatTextColumns(batch);
  const rows = Array.from({ length: batch.rowCount }, (_, row) => columns.map((cellCount) => cellCount[row]));
  return { sql: buildRowsFromJsonSql(types), argument: JSON.stringify(rows) };
}
