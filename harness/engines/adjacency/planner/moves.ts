import { collectReferencedColumns, type Expression } from '../../../plan/expression.ts';
import { listAccesses } from './access.ts';
import { COSTS, estimateExpressionCost } from './costs.ts';
import { type Atom, isConstant, type RelationAtom, type TableAtom, type UnnestAtom } from './pattern.ts';
import type { Goal, Move, State, SubplanPlanner } from './search-space.ts';
import {
  type Binding,
  estimateRandomReadCost,
  type PatternStatistics,
  type TableColumnEstimate,
} from './statistics.ts';
import type { Read } from './steps.ts';

const DEFAULT_LIST_LENGTH = 10;

export function isReady({ after }: Atom, { atoms }: State): boolean {
  return !after?.some((atom) => atoms.includes(atom));
}

export function isTopKSeek({ operation }: Move): boolean {
  return operation.kind === 'seek' && operation.topKDirection !== undefined;
}

/** A step that cannot add rows is taken as soon as it is possible: first filters, then assignments and lookups. */
export function findForcedMove(state: State, statistics: PatternStatistics): Move | undefined {
  const { atoms, bindings, calls } = state;
  for (const atom of atoms) {
    if (
      atom.kind !== 'filter' ||
      !statistics.getVariables(atom).every((name) => bindings.has(name)) ||
      !isReady(atom, state)
    )
      continue;
    const { predicate } = atom;
    const cost = calls * estimateExpressionCost(predicate);
    return {
      operation: { kind: 'filter', predicate },
      atoms: [atom],
      cost,
      rowCount: statistics.getFilterSelectivity(atom),
    };
  }
  for (const atom of atoms) {
    if (atom.kind === 'equality' && isBound(atom.expression, state) && isReady(atom, state)) {
      const { variable, expression } = atom;
      const source = expression.kind === 'column' ? bindings.get(expression.name) : undefined;
      return {
        operation: { kind: 'bind', variable, expression },
        atoms: [atom],
        cost: calls * estimateExpressionCost(expression),
        rowCount: 1 / (bindings.get(variable.name)?.distinctCount ?? 1),
        bindings: [
          [variable.name, source ?? { distinctCount: isConstant(expression) ? 1 : Math.max(1, calls) }],
        ],
      };
    }
    if (atom.kind !== 'table') continue;
    const { keyColumn, storedRowCount } = statistics.getTable(atom);
    const key = keyColumn === undefined ? undefined : atom.variables.get(keyColumn)?.name;
    const keyBinding = key === undefined ? undefined : bindings.get(key);
    if (!keyBinding) continue;
    const readCount = statistics
      .getVariables(atom)
      .filter(
        (name) =>
          name !== key &&
          atoms.some((other) => other !== atom && statistics.getVariables(other).includes(name)),
      ).length;
    const cost = calls * readCount * (keyBinding.isSequential ? 1 : estimateRandomReadCost(storedRowCount));
    return {
      ...describeTableMove(atom, state, statistics, keyColumn),
      operation: { kind: 'lookup', atom },
      atoms: [atom],
      cost,
    };
  }
  return undefined;
}

function isBound(expression: Expression, { bindings }: State): boolean {
  return [...collectReferencedColumns(expression)].every((name) => bindings.has(name));
}

/** `accessColumn` is the first column of the index that is read. */
function describeTableMove(
  atom: TableAtom,
  { bindings }: State,
  statistics: PatternStatistics,
  accessColumn?: string,
): Pick<Move, 'rowCount' | 'bindings'> {
  const { columns } = statistics.getTable(atom);
  const accessBinding = bindings.get(atom.variables.get(accessColumn as string)?.name as string);
  const isInStoredOrder =
    accessColumn === undefined ||
    (columns.get(accessColumn)?.isClustered && (!accessBinding || accessBinding.isSequential));
  return {
    rowCount: statistics.estimateMatches(atom, bindings),
    bindings: [...atom.variables].map(([column, { name }]) => {
      const { distinctCount, sample, isClustered } = columns.get(column) as TableColumnEstimate;
      return [
        name,
        { distinctCount, sample, isSequential: column === accessColumn || (isClustered && isInStoredOrder) },
      ];
    }),
  };
}

/** The cheapest access to a table, and any that is in the order of a top-k, whose cost depends on the later steps. */
export function listSeeks(
  atom: TableAtom,
  state: State,
  { topK }: Goal,
  statistics: PatternStatistics,
  { dataset }: SubplanPlanner,
): Move[] {
  const { atoms, bindings, calls } = state;
  const filters = atoms.filter((other) => other.kind === 'filter');
  const accesses = listAccesses({ atom, bindings, calls, filters, topK }, statistics, dataset).map(
    (access) => ({
      ...access,
      cost:
        access.seekCost + (access.seek.topKDirection ? 0 : calls * access.iterations * access.iterationCost),
    }),
  );
  const cheapest = accesses.reduce((best, access) =>
    !access.seek.topKDirection && access.cost < best.cost ? access : best,
  );
  return [cheapest, ...accesses.filter(({ seek }) => seek.topKDirection)].map(
    ({ seek, appliedFilters, iterations, cost, degreeCost }) => ({
      ...describeTableMove(atom, state, statistics, seek.keys[0] ?? seek.sortColumn),
      operation: seek,
      atoms: [atom, ...appliedFilters],
      cost,
      degreeCost,
      iterations,
    }),
  );
}

/** Reads a relation that is computed once, with or without a hash index, or computes only the matching rows. */
export function chooseRead(atom: RelationAtom, { bindings, calls }: State, planner: SubplanPlanner): Move {
  const { relation, variables, readerCount, weightColumn } = atom;
  const boundIndexes = [...variables.keys()].filter((index) => bindings.has(variables[index].name));
  const plan = planner.planRelation(relation);
  const rowCount = boundIndexes.reduce(
    (rows, index) =>
      rows /
      Math.max(
        plan.columns[index].distinctCount,
        (bindings.get(variables[index].name) as Binding).distinctCount,
      ),
    plan.rowCount,
  );
  const effect = {
    atoms: [atom],
    rowCount,
    bindings: variables.map(({ name }, index) => [name, plan.columns[index]] as const),
  };
  const hashCost =
    plan.rowCount * COSTS.hashInsert +
    calls * (COSTS.hashProbe + estimateRandomReadCost(plan.rowCount) + rowCount * COSTS.cell);
  const loopCost = calls * plan.rowCount * COSTS.cell;
  // A nested loop is quadratic if the estimates are wrong, so it needs a single call.
  const usesHash = boundIndexes.length > 0 && (hashCost < loopCost || calls > 1);
  const read: Read = {
    kind: 'read',
    plan,
    variables,
    isCorrelated: false,
    hashKeys: usesHash ? boundIndexes : [],
    weightColumn,
  };
  const cost = plan.cost / (readerCount ?? 1) + (usesHash ? hashCost : loopCost);
  const correlatedPlan =
    readerCount === undefined && planner.planCorrelatedRelation(atom, boundIndexes, bindings, calls);
  const correlatedCost = correlatedPlan ? correlatedPlan.cost + calls * 2 * COSTS.functionCall : cost;
  if (!correlatedPlan || correlatedCost >= cost)
    return { ...effect, operation: read, cost, iterations: usesHash ? rowCount : plan.rowCount };
  const operation = { ...read, plan: correlatedPlan, isCorrelated: true, hashKeys: [] };
  return { ...effect, operation, cost: correlatedCost, iterations: correlatedPlan.rowCount };
}

export function listUnnests(atom: UnnestAtom, state: State): Move[] {
  const { list, element, index } = atom;
  const { bindings, calls } = state;
  if (!isBound(list, state)) return [];
  const knownLength = isConstant(list)
    ? ((list.value as readonly unknown[] | null)?.length ?? 1)
    : [...collectReferencedColumns(list)].reduce(
        (total, name) => total + (bindings.get(name)?.listLength ?? 0),
        0,
      );
  const length = Math.max(1, knownLength || DEFAULT_LIST_LENGTH);
  const distinctCount = isConstant(list) ? length : length * Math.max(1, calls);
  return [
    {
      operation: { kind: 'unnest', atom },
      atoms: [atom],
      cost: calls * (1 + length) * 4 * COSTS.functionCall,
      iterations: length,
      rowCount: length / (bindings.get(element.name)?.distinctCount ?? 1),
      bindings: [element, index].flatMap((variable) =>
        variable ? [[variable.name, { distinctCount }] as const] : [],
      ),
    },
  ];
}
