import { setImmediate } from 'node:timers/promises';
import type { Dataset } from '../../catalog/dataset.ts';
import { type Batch, getColumnVector } from '../../common/batch.ts';
import { getColumnNames } from '../../common/values.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { inlineParameters } from '../../plan/parameters.ts';
import { getInputs, listNodes } from '../../plan/walk.ts';
import type { Engine, EngineOptions, RunContext } from '../engine.ts';
import { executeAggregate } from './aggregate.ts';
import { executeExpand } from './expand.ts';
import { executeJoin } from './join.ts';
import {
  executeFilter,
  executeProjection,
  executeSort,
  executeUndirected,
  executeUnion,
  executeUnnest,
  executeValues,
} from './operators.ts';
import { type Relation, readColumns } from './relation.ts';
import { Store } from './store.ts';
import { executeTraversal } from './traverse.ts';
import { executeWindow } from './window.ts';

export async function openReference(dataset: Dataset, { resources }: EngineOptions): Promise<Engine> {
  const store = new Store(dataset, await DuckDBSession.open({ resources }));
  return {
    version: `Node.js ${process.versions.node}`,
    async *execute(template, context): AsyncGenerator<Batch> {
      const plan = inlineParameters(template, context.parameters);
      const results = new Map<PlanNode, Relation>();
      for (const node of listNodes(plan)) {
        await checkAbort(context);
        const inputs = getInputs(node).map((input) => results.get(input) as Relation);
        results.set(node, await interpretNode(node, inputs, store, context));
      }
      const result = results.get(plan) as Relation;
      const names = getColumnNames(plan.schema);
      const vectors = await readColumns(result, names);
      await checkAbort(context);
      yield { schema: plan.schema, rowCount: result.rowCount, vectors };
    },
    close: () => store.close(),
  };
}

/** A signal that a timer aborts is seen only after the event loop has turned. */
async function checkAbort({ signal }: RunContext): Promise<void> {
  if (!signal) return;
  await setImmediate();
  signal.throwIfAborted();
}

async function interpretNode(
  node: PlanNode,
  inputs: readonly Relation[],
  store: Store,
  context: RunContext,
): Promise<Relation> {
  const checkRunAbort = (): Promise<void> => checkAbort(context);
  switch (node.kind) {
    case 'scan':
      return store.table(node.table);
    case 'input': {
      const batch = context.inputs.get(node.slot);
      if (!batch) throw new Error(`No rows were given for the input "${node.slot}"`);
      return { rowCount: batch.rowCount, column: async (name) => getColumnVector(batch, name) };
    }
    case 'filter':
      return executeFilter(node, inputs[0], checkRunAbort);
    case 'project':
      return executeProjection(node, inputs[0], checkRunAbort);
    case 'join':
      return executeJoin(node, inputs[0], inputs[1], checkRunAbort);
    case 'aggregate':
      return executeAggregate(node, inputs[0]);
    case 'union':
      return executeUnion(inputs);
    case 'sort':
      return executeSort(node, inputs[0]);
    case 'traversal':
      return executeTraversal(node, inputs[0], store, checkRunAbort);
    case 'values':
      return executeValues(node);
    case 'unnest':
      return executeUnnest(node, inputs[0], checkRunAbort);
    case 'window':
      return executeWindow(node, inputs[0], checkRunAbort);
    case 'undirected':
      return executeUndirected(node, inputs[0]);
    case 'expand':
      return executeExpand(node, inputs[0], inputs[1], checkRunAbort);
  }
}
