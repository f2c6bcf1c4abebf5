import { getHeapStatistics } from 'node:v8';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch, Vector } from '../../common/batch.ts';
import { CELL_BYTES } from '../../common/memory-budget.ts';
import type { Schema, Value } from '../../common/values.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { Engine, EngineOptions, RunContext } from '../engine.ts';
import type { PipelineStage } from './compiler/program.ts';
import { Placement } from './placement.ts';
import { evaluateConstant } from './planner/substitution.ts';
import { type LoadedModule, type LoadedProgram, ProgramCache } from './program-cache.ts';
import type { Pipeline } from './runtime/instantiate.ts';
import { InterruptedError, type RowData, Run, type RunInput, shareCodes } from './runtime/run.ts';
import { type DictionaryData, openDictionary } from './storage/dictionary.ts';
import { FORMAT_VERSION, getMemoryBudget } from './storage/segments.ts';
import { WorkerPool } from './worker-pool.ts';

const BATCH_ROW_COUNT = 4096;

/** A pipeline that blocks the event loop for longer is restarted on a worker, where it can be aborted. */
const MAX_INLINE_MS = 30;
/** A single query must also repay the start of the workers. */
const ONE_OFF_MAX_INLINE_MS = 200;

/** Compiles each plan into pipelines of nested loops over indexes. Short ones run inline, and long ones on workers. */
export class AdjacencyEngine implements Engine {
  readonly version = `${FORMAT_VERSION} (V8 ${process.versions.v8})`;
  readonly #programs: ProgramCache;
  readonly #pool: WorkerPool;
  readonly #limitBytes: number;
  readonly #maxInlineMs: number;
  readonly #usesThreads: boolean;

  constructor(dataset: Dataset, { resources, oneOff, settings }: EngineOptions) {
    this.#pool = new WorkerPool(resources.threads);
    this.#programs = new ProgramCache(dataset, { resources, oneOff }, (moduleId) =>
      this.#pool.release(moduleId),
    );
    this.#limitBytes = Math.min(getMemoryBudget(resources), getHeapStatistics().heap_size_limit / 2);
    this.#maxInlineMs = Number(settings?.maxInlineMs ?? (oneOff ? ONE_OFF_MAX_INLINE_MS : MAX_INLINE_MS));
    this.#usesThreads = !oneOff && resources.threads > 1;
  }

  get indexMs(): number {
    return this.#programs.loadMs;
  }

  async prepare(plan: PlanNode, signal?: AbortSignal): Promise<void> {
    if (!this.#programs.get(plan)) await this.#programs.load(plan, signal);
  }

  async *execute(plan: PlanNode, context: RunContext): AsyncGenerator<Batch> {
    const { signal, parameters } = context;
    signal?.throwIfAborted();
    const loaded = this.#programs.get(plan) ?? (await this.#programs.load(plan, signal));
    const { stages, constants } = loaded.program;
    const counters = { reached: 0, bottomUpSteps: 0, workerRuns: 0 };
    const relations: RowData[] = [];
    const input = {
      constants: constants.map((constant) =>
        constant.kind === 'literal' ? constant.value : evaluateConstant(constant, parameters),
      ),
      relations,
      limitBytes: Math.min(this.#limitBytes, context.memoryBudget?.availableBytes ?? this.#limitBytes),
    };
    for (const [index, stage] of stages.entries()) {
      let rows: RowData;
      if (stage.kind === 'pipeline') {
        const placement = this.#getPlacement(loaded, index, stage);
        const inlineRows = placement.isInline()
          ? this.#runInline(loaded.module, stage, input, placement)
          : undefined;
        if (!inlineRows) counters.workerRuns++;
        rows = inlineRows ?? (await this.#runOnWorkers(loaded, stage, input, placement, signal));
      } else if (stage.kind === 'search') {
        const { searcher, pairs } = loaded.searches[index];
        const result = searcher.search(relations[stage.starts].columns[0] as number[], pairs, stage.node);
        counters.reached += result.vertices.length;
        counters.bottomUpSteps += result.bottomUpSteps;
        rows = { count: result.vertices.length, columns: [result.vertices, result.distances] };
      } else if (stage.kind === 'input') {
        const { rowCount, vectors } = context.inputs.get(stage.slot) as Batch;
        rows = { count: rowCount, columns: vectors };
      } else {
        const columns = stage.schema.map((_, column) =>
          stage.rows.map((row) => evaluateConstant(row[column], parameters)),
        );
        rows = { count: stage.rows.length, columns };
      }
      relations.push(rows);
      input.limitBytes -= rows.count * rows.columns.length * CELL_BYTES;
    }
    context.onMetrics?.({ counters });

    const result = relations.splice(0)[stages.length - 1];
    const batchRowCount = context.prefersSingleBatch ? result.count : BATCH_ROW_COUNT;
    for (let start = 0; start < result.count; start += batchRowCount) {
      signal?.throwIfAborted();
      yield decodeRows(loaded, plan.schema, result, start, Math.min(result.count, start + batchRowCount));
    }
  }

  async close(): Promise<void> {
    await this.#programs.close();
    await this.#pool.close();
  }

  #getPlacement(
    { placements }: LoadedProgram,
    index: number,
    { estimatedMs, canSplit }: PipelineStage,
  ): Placement {
    placements[index] ??= new Placement(estimatedMs, canSplit && this.#usesThreads, this.#maxInlineMs);
    return placements[index];
  }

  /** Undefined if the pipeline took too long. */
  #runInline(
    { pipelines }: LoadedModule,
    stage: PipelineStage,
    input: RunInput,
    placement: Placement,
  ): RowData | undefined {
    const startTime = performance.now();
    try {
      return fillSink(pipelines[stage.pipeline], new Run(input, startTime + this.#maxInlineMs));
    } catch (error) {
      if (error instanceof InterruptedError) return undefined;
      throw error;
    } finally {
      placement.record(true, performance.now() - startTime);
    }
  }

  async #runOnWorkers(
    { module, program }: LoadedProgram,
    stage: PipelineStage,
    input: RunInput,
    placement: Placement,
    signal?: AbortSignal,
  ): Promise<RowData> {
    const startTime = performance.now();
    const relations = input.relations.map((rows, index) => {
      const source = program.stages[index];
      if (!rows || !stage.inputs.includes(index)) return undefined;
      return source.kind === 'pipeline' ? shareCodes(rows, source.isEncoded) : rows;
    });
    const parts = await this.#pool.run(module, stage, { ...input, relations }, signal).finally(() => {
      // A module that was evicted during the query has been sent to the workers again.
      if (module.isReleased) this.#pool.release(module.id);
    });
    const rows =
      parts.length === 1 ? parts[0] : fillSink(module.pipelines[stage.pipeline], new Run(input), parts);
    placement.record(false, performance.now() - startTime);
    return rows;
  }
}

/** Runs the pipeline, or merges the `parts` that workers have produced. */
function fillSink(pipeline: Pipeline, run: Run, parts?: readonly RowData[]): RowData {
  try {
    const sink = pipeline.createSink(run);
    if (parts) for (const part of parts) sink.merge(part);
    else pipeline.produce(run, sink);
    sink.finish();
    return { count: sink.count, columns: sink.columns };
  } finally {
    run.end();
  }
}

function decodeRows(
  { program, module }: LoadedProgram,
  schema: Schema,
  { columns }: RowData,
  start: number,
  end: number,
): Batch {
  const vectors = program.dictionaries.map((structure, index): Vector => {
    const column = columns[index];
    const dictionary =
      structure === undefined ? undefined : openDictionary(module.structures[structure] as DictionaryData);
    const cells = new Array<Value>(end - start);
    for (let row = start; row < end; row++)
      cells[row - start] = dictionary ? dictionary.decode(column[row] as number) : column[row];
    return cells;
  });
  return { schema, rowCount: end - start, vectors };
}
