import { type Dataset, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import type { ExpressionOf } from '../../../plan/expression.ts';
import { type Atom, type FilterAtom, matchBound, matchNotNull, type TableAtom } from './pattern.ts';
import { type Binding, type Bindings, estimateRandomReadCost, type PatternStatistics } from './statistics.ts';
import type { Seek, TopK } from './steps.ts';

/** Nanoseconds. A short loop ends in a mispredicted branch. */
const LOOP_COST = 6;
const ITERATION_COST = 1.5;
const SEARCH_LEVEL_COST = 4;
/** For each row of an index on two columns, so that one is built only where it saves time. */
const COMPOSITE_INDEX_PENALTY = 0.005;

export interface Access {
  readonly seek: Seek;
  /** The filters that the index applies. */
  readonly appliedFilters: readonly Atom[];
  /** For each call. */
  readonly iterations: number;
  /** For all calls, without the iterations. */
  readonly seekCost: number;
  readonly iterationCost: number;
  /** For all calls, if only the number of rows is needed and the index gives it. */
  readonly degreeCost?: number;
}

export interface AccessRequest {
  readonly atom: TableAtom;
  readonly bindings: Bindings;
  readonly calls: number;
  readonly filters: readonly FilterAtom[];
  readonly topK?: TopK;
}

/** The ways to read a table: a scan, and each index on up to two of its bound, bounded or top-k columns. */
export function listAccesses(
  { atom, bindings, calls, filters, topK }: AccessRequest,
  statistics: PatternStatistics,
  dataset: Dataset,
): Access[] {
  const table = getTable(dataset, atom.source.table);
  const { storedRowCount } = statistics.getTable(atom);
  const getVariable = (column: string): string => atom.variables.get(column)?.name as string;
  const getBinding = (column: string): Binding => bindings.get(getVariable(column)) as Binding;
  const getMatchFraction = (column: string): number =>
    statistics.estimateDegree(atom, column, getBinding(column)) / Math.max(1, storedRowCount);
  const columns = [...atom.variables.keys()];
  const boundColumns = columns.filter((column) => bindings.has(getVariable(column)));
  const unboundVariables = new Set(columns.map(getVariable).filter((name) => !bindings.has(name)));
  const testCount = filters.filter(
    (filter) =>
      matchNotNull(filter.predicate) === undefined &&
      statistics.getVariables(filter).some((name) => unboundVariables.has(name)),
  ).length;
  // Of several columns with one variable the first binds it, so the top-k's bound is a code of that column's domain.
  const topKColumn = columns.find((column) => getVariable(column) === topK?.variable);
  const accesses: Access[] = [];

  for (const keys of [[], ...boundColumns.map((column) => [column])]) {
    const degree = keys.reduce((rows, column) => rows * getMatchFraction(column), storedRowCount);
    const startCost =
      LOOP_COST +
      (keys.length === 0 || getBinding(keys[0]).isSequential
        ? 0
        : 2 * estimateRandomReadCost(storedRowCount));
    const searchCost = SEARCH_LEVEL_COST * Math.log2(1 + degree);
    const penalty = keys.length * COMPOSITE_INDEX_PENALTY * storedRowCount;
    const add = (
      seek: Partial<Seek>,
      iterations: number,
      seekCost: number,
      appliedFilters: readonly Atom[] = [],
    ): void => {
      const checkCount = testCount - appliedFilters.length + boundColumns.length - (seek.keys ?? keys).length;
      const iterationCost = ITERATION_COST * (1 + checkCount);
      accesses.push({
        seek: { kind: 'seek', atom, keys, bounds: [], ...seek },
        appliedFilters,
        iterations,
        seekCost,
        iterationCost,
        degreeCost:
          checkCount === 0 && (seek.keys ?? keys).length === 1
            ? seekCost - calls * (LOOP_COST - 1)
            : undefined,
      });
    };
    add({}, degree, calls * startCost);

    for (const column of columns) {
      if (boundColumns.includes(column)) {
        if (keys.length === 0 || keys[0] === column) continue;
        const { assignmentCount } = getBinding(keys[0]);
        const markCost =
          Math.min(calls, assignmentCount) * (startCost + 2 * degree) +
          calls * (2 + estimateRandomReadCost(getBinding(column).distinctCount));
        const probeCost = calls * (startCost + searchCost);
        const usesMarks = markCost < probeCost;
        add(
          { keys: [keys[0], column], usesMarks },
          degree * getMatchFraction(column),
          Math.min(markCost, probeCost),
        );
        continue;
      }
      const appliedFilters = filters.filter(
        (filter) => !filter.after && matchBound(filter.predicate, getVariable(column)),
      );
      const bounds = appliedFilters.map(
        (filter) => matchBound(filter.predicate, getVariable(column)) as ExpressionOf<'compare'>,
      );
      const iterations = degree * statistics.estimateSelectivity(atom, bounds);
      const seekCost = penalty + calls * (startCost + keys.length * bounds.length * searchCost);
      if (bounds.length > 0) add({ sortColumn: column, bounds }, iterations, seekCost, appliedFilters);
      if (topK && column === topKColumn && getStoredColumn(table, column).statistics.nullCount === 0) {
        const topKDirection = topK.descending ? 'descending' : 'ascending';
        add({ sortColumn: column, bounds, topKDirection }, iterations, seekCost, appliedFilters);
      }
    }
  }
  return accesses;
}
