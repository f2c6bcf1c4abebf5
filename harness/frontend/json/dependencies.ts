import type { Document } from '../../common/document.ts';
import { createUnknownNameError, InputError } from '../../common/errors.ts';
import type { OperationSpec, QuerySpec } from './schema.ts';

/** Checks that ids are unique, and that `depends_on` names operations and closes no cycle. */
export function checkDependencies({ content: { operations }, getLocation }: Document<QuerySpec>): void {
  const positions = new Map<string, number>();
  for (const [index, { op_id }] of operations.entries()) {
    if (positions.has(op_id)) {
      const location = getLocation(['operations', index, 'op_id']);
      throw new InputError('duplicate_operation', `two operations have the id "${op_id}"`, {
        place: location,
      });
    }
    positions.set(op_id, index);
  }
  const dependencies = new Map<string, readonly string[]>();
  for (const [index, operation] of operations.entries()) {
    const declaredIds = operation.depends_on ?? [];
    for (const [dependencyIndex, id] of declaredIds.entries()) {
      if (positions.has(id)) continue;
      throw createUnknownNameError(
        'operation',
        id,
        positions.keys(),
        getLocation(['operations', index, 'depends_on', dependencyIndex]),
      );
    }
    // A source that is no earlier operation may be a table, which only the binder can tell.
    const earlierSources = getSources(operation).filter((source) => dependencies.has(source));
    dependencies.set(operation.op_id, [...earlierSources, ...declaredIds]);
  }
  const cycle = findCycle(dependencies.keys(), (id) => dependencies.get(id) ?? []);
  if (cycle) {
    const location = getLocation(['operations', positions.get(cycle[0]) as number, 'depends_on']);
    throw new InputError('cycle', formatCycleReason(cycle), { place: location });
  }
}

/** The error for the operation `operationId`, whose `source` is itself or a later operation. */
export function createForwardReferenceError(
  operations: readonly OperationSpec[],
  operationId: string,
  source: string,
): InputError {
  const sources = new Map(operations.map((operation) => [operation.op_id, getSources(operation)]));
  const cycle = findCycle([operationId], (id) => sources.get(id) ?? []);
  if (cycle?.[0] === operationId) return new InputError('cycle', formatCycleReason(cycle));
  const suggestion = `Move "${source}" above "${operationId}".`;
  return new InputError('unknown_table', `"${source}" is no table and no earlier operation`, { suggestion });
}

function getSources(operation: OperationSpec): readonly string[] {
  switch (operation.type) {
    case 'TRAVERSAL':
      return operation.traversal.start_from ? [operation.traversal.start_from.source] : [];
    case 'JOIN':
      return [operation.source, operation.join.right_source];
    case 'UNION':
      return [operation.source, ...operation.union.sources];
    default:
      return [operation.source];
  }
}

function findCycle(
  starts: Iterable<string>,
  getDependencies: (id: string) => readonly string[],
): string[] | undefined {
  const acyclicIds = new Set<string>();
  const path: string[] = [];
  const search = (ids: Iterable<string>): string[] | undefined => {
    for (const id of ids) {
      if (acyclicIds.has(id)) continue;
      if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
      path.push(id);
      const cycle = search(getDependencies(id));
      if (cycle) return cycle;
      path.pop();
      acyclicIds.add(id);
    }
    return undefined;
  };
  return search(starts);
}

function formatCycleReason(cycle: readonly string[]): string {
  return `the operations form a cycle: ${cycle.join(' -> ')}`;
}
