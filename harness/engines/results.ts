import { type Batch, concatBatches } from '../common/batch.ts';
import { estimateBatchBytes } from '../common/memory-budget.ts';
import type { PlanNode } from '../plan/nodes.ts';
import type { Engine, RunContext, RunMetrics, RunResult } from './engine.ts';

/** Runs `plan` to completion, and returns all its rows as one batch, reserved in the name of `operator`. */
export async function collectResult(
  engine: Engine,
  plan: PlanNode,
  context: RunContext,
  operator = 'the collected result',
): Promise<RunResult> {
  let metrics: RunMetrics | undefined;
  const onMetrics = (reported: RunMetrics): void => {
    metrics = reported;
  };
  const batches: Batch[] = [];
  let totalBytes = 0;
  for await (const batch of engine.execute(plan, { prefersSingleBatch: true, onMetrics, ...context })) {
    const bytes = estimateBatchBytes(batch);
    context.memoryBudget?.reserve(operator, bytes);
    totalBytes += bytes;
    batches.push(batch);
  }
  // Concatenation holds the rows twice.
  if (batches.length > 1) context.memoryBudget?.assertAvailable(operator, totalBytes);
  return {
    batch: concatBatches(plan.schema, batches),
    handOverMs: metrics?.handOverMs,
    counters: metrics?.counters,
  };
}

/** Implements `Engine.execute` for a driver that returns a whole result. `run` is called on the first read. */
export async function* streamWholeResult(
  context: RunContext,
  run: () => Promise<RunResult>,
): AsyncGenerator<Batch> {
  const result = await run();
  context.onMetrics?.(result);
  yield result.batch;
}
