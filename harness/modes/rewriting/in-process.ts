import type { Batch } from '../../common/batch.ts';
import { getColumnNames } from '../../common/values.ts';
import { executeOperator } from '../../execution/operators.ts';
import { selectColumns } from '../../plan/build.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getInputs, listNodes } from '../../plan/walk.ts';
import { getReferencedColumns } from './member.ts';
import type { Pass } from './passes.ts';

/** Up to this group count, fetching the groups costs less than setting up each roll-up in an SQL engine. */
const MAX_GROUPS = 2500;
const IN_PROCESS_KINDS = new Set<PlanNode['kind']>(['filter', 'project', 'aggregate', 'sort']);

/** Whether to run the roll-ups in this process. They must read only the groups of the pass. */
export function shouldRollUpInProcess({ groupings }: Pass, groups: number): boolean {
  const readsOnly = (node: PlanNode, source: PlanNode): boolean =>
    node === source || (IN_PROCESS_KINDS.has(node.kind) && readsOnly(getInputs(node)[0], source));
  return (
    groupings.length > 1 &&
    groups <= MAX_GROUPS &&
    groupings.every(
      ({ members, rollUp }) =>
        !rollUp?.lookups.length && members.every((member) => readsOnly(member.plan, member.aggregate)),
    )
  );
}

/** Splits `fullPlan` at `groups`: an engine runs the returned `plan`, and `finish` evaluates the rest on its rows. */
export function splitPlanAt(
  fullPlan: PlanNode,
  groups: PlanNode,
): { plan: PlanNode; finish(rows: Batch): Batch } {
  const engineNodes = new Set(listNodes(groups));
  const localNodes = listNodes(fullPlan).filter((node) => !engineNodes.has(node));
  const referencedColumns = getReferencedColumns(
    localNodes.flatMap((node) =>
      node.kind === 'project' ? node.expressions : node.kind === 'filter' ? node.predicate : [],
    ),
  );
  return {
    plan: selectColumns(
      groups,
      getColumnNames(groups.schema).filter((name) => referencedColumns.has(name)),
    ),
    finish(rows): Batch {
      const results = new Map([[groups, rows]]);
      for (const node of localNodes) {
        const inputs = getInputs(node).map((input) => results.get(input) as Batch);
        results.set(node, executeOperator(node, inputs));
      }
      return results.get(fullPlan) as Batch;
    },
  };
}
