import type { Document } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import type { DatasetSchema } from '../../plan/dataset-schema.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { ParsedExpressions } from '../sql/parse.ts';
import { bindAggregate } from './aggregate.ts';
import { bindJoin } from './join.ts';
import { bindDistinct, bindFilter, bindMap, bindSort, bindUnion } from './operations.ts';
import type { OperationSpec, QuerySpec } from './schema.ts';
import { type Binding, Scope } from './scope.ts';
import { bindSources } from './sources.ts';
import { bindTraversal } from './traversal.ts';

/** Binds every operation and returns the plan of the last. Operations that it does not depend on are omitted. */
export function bindOperations(
  query: Document<QuerySpec>,
  expressions: ParsedExpressions,
  dataset: DatasetSchema,
): PlanNode {
  const outputs = new Map<string, PlanNode>(query.content.sources && bindSources(query, dataset));
  const binding: Binding = { query, expressions, dataset, outputs };
  const plans = query.content.operations.map((operation, index) => {
    try {
      const plan = bindOperation(operation, new Scope(binding, index));
      outputs.set(operation.op_id, plan);
      return plan;
    } catch (error) {
      throw addEmptyTableHint(error, dataset);
    }
  });
  return plans[plans.length - 1];
}

/** An empty table's columns are inferred as strings. Adds that hint to a type mismatch on such a column. */
function addEmptyTableHint(error: unknown, { tables }: DatasetSchema): unknown {
  if (!(error instanceof InputError) || error.code !== 'type_mismatch') return error;
  const table = [...tables.values()].find(
    ({ rowCount, schema }) =>
      rowCount === 0 &&
      schema.some(
        ({ name, type }) => type.kind === 'string' && error.reason.includes(`string column "${name}"`),
      ),
  );
  if (!table) return error;
  const suggestion = `The table "${table.name}" has no rows to show its types: give them under \`columns\` in the descriptor.`;
  return new InputError(error.code, error.reason, { place: error.place, suggestion });
}

function bindOperation(operation: OperationSpec, scope: Scope): PlanNode {
  switch (operation.type) {
    case 'FILTER':
      return bindFilter(operation, scope);
    case 'MAP':
      return bindMap(operation, scope);
    case 'JOIN':
      return bindJoin(operation, scope);
    case 'AGGREGATE':
      return bindAggregate(operation, scope);
    case 'TRAVERSAL':
      return bindTraversal(operation, scope);
    case 'UNION':
      return bindUnion(operation, scope);
    case 'DISTINCT':
      return bindDistinct(operation, scope);
    case 'SORT':
      return bindSort(operation, scope);
  }
}
