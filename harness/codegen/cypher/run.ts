import { setImmediate } from 'node:timers/promises';
import { type Batch, concatBatches, createBatchFromRows } from '../../common/batch.ts';
import { estimateBatchBytes } from '../../common/memory-budget.ts';
import type { Schema, Value, ValueType } from '../../common/values.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import { CypherCompiler } from './compile.ts';
import type { Target } from './context.ts';

import type { Statement } from './statement.ts';

export function getStatementSchema({ columns }: Statement): Schema {
  return columns.map(({ type }, index) => ({ name: `r${index}`, type }));
}

/**
 * Runs the compiler's plan through `execute`, and streams its result. Intermediate results are reserved from the memory
 * budget. `operator` names the plan node that a statement computes.
 */
export async function* streamResult(
  compiler: CypherCompiler,
  execute: (statement: Statement, operator: string) => AsyncIterable<Batch>,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  signal?.throwIfAborted();
  const steps = compiler.compileResult();
  let step = steps.next();
  while (!step.done) {
    if (!step.value) {
      await setImmediate();
      signal?.throwIfAborted();
      step = steps.next();
      continue;
    }
    const operator = `the result of ${step.value.operator}`;
    const batches: Batch[] = [];
    for await (const batch of execute(step.value.statement, operator)) {
      compiler.memoryBudget?.reserve(operator, estimateBatchBytes(batch));
      batches.push(batch);
    }
    step = steps.next(concatBatches(getStatementSchema(step.value.statement), batches));
  }
  for (const output of step.value) {
    if (!('statement' in output)) yield output;
    else
      for await (const batch of execute(output.statement, 'the last statement'))
        yield output.selectColumns(batch);
  }
}

/** A plan's statements, without running them. One row of zeros replaces each intermediate result. */
export function generateSampleStatements(plan: PlanNode, target: Target): Statement[] {
  const inputs = listNodes(plan).flatMap((node) =>
    node.kind === 'input' ? [[node.slot, createSampleRow(node.schema)] as const] : [],
  );
  const steps = new CypherCompiler(plan, target, { inputs: new Map(inputs) }).compileResult();
  const statements: Statement[] = [];
  let step = steps.next();
  while (!step.done) {
    const statement = step.value?.statement;
    if (statement) statements.push(statement);
    step = statement ? steps.next(createSampleRow(getStatementSchema(statement))) : steps.next();
  }
  return [...statements, ...step.value.flatMap((output) => ('statement' in output ? output.statement : []))];
}

function createSampleRow(schema: Schema): Batch {
  return createBatchFromRows(schema, [schema.map(({ type }) => createSampleValue(type))]);
}

function createSampleValue(type: ValueType): Value {
  if (type.kind === 'list') return [createSampleValue(type.element)];
  if (type.kind === 'struct') return type.fields.map((field) => createSampleValue(field.type));
  return type.kind === 'string' ? '' : type.kind === 'boolean' ? false : 0;
}
