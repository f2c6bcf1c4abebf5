import { type Dataset, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import { BOOLEAN } from '../../../common/values.ts';
import type { BaseColumn } from '../../../optimizer/cardinality/lineage.ts';
import { estimateSelectivity } from '../../../optimizer/cardinality/selectivity.ts';
import { type Expression, getOperands } from '../../../plan/expression.ts';
import { getDomain, getKeyColumn, isSameDomain } from '../storage/structures.ts';
import {
  type Atom,
  collectVariables,
  type FilterAtom,
  isConstant,
  matchNotNull,
  type TableAtom,
} from './pattern.ts';
import type { Sample, Sampler } from './sampler.ts';

export interface ColumnEstimate {
  readonly distinctCount: number;
  readonly sample?: Sample;
  /** For a list: its mean length. */
  readonly listLength?: number;
}

/** What is known of a bound variable. */
export interface Binding extends ColumnEstimate {
  /** How often it is assigned. A variable of an outer loop changes less often than the inner loops run. */
  readonly assignmentCount: number;
  /** Whether its values come in stored order, so that reads by it are sequential. */
  readonly isSequential?: boolean;
}

export type Bindings = ReadonlyMap<string, Binding>;

export interface TableColumnEstimate extends ColumnEstimate {
  /** The fraction of the stored rows that pass the filters on this column alone. */
  readonly fraction: number;
  /** Whether its codes mostly ascend in stored order. */
  readonly isClustered: boolean;
}

/** A table under the filters that read only its columns. */
export interface TableEstimate {
  readonly storedRowCount: number;
  readonly rowCount: number;
  readonly keyColumn?: string;
  readonly predicates: readonly Expression[];
  readonly columns: ReadonlyMap<string, TableColumnEstimate>;
}

/** An equality that selects less than this fraction is sampled through its index. */
const MAX_INDEXED_SELECTIVITY = 0.05;
const MIN_CLOSING_FRACTION = 0.2;
const MAX_DESCENT_FRACTION = 0.2;

/** The time in nanoseconds of a read at a random position of an array with `length` elements. */
export function estimateRandomReadCost(length: number): number {
  return length < 3e4 ? 1 : length < 5e5 ? 4 : 14;
}

/** The estimates for one pattern's atoms that do not depend on their order. */
export class PatternStatistics {
  readonly #dataset: Dataset;
  readonly #sampler?: Sampler;
  readonly #filters: readonly FilterAtom[];
  readonly #variables = new Map<Atom, readonly string[]>();
  readonly #tables = new Map<TableAtom, TableEstimate>();
  readonly #baseColumns = new Map<string, BaseColumn>();
  /** A filter that is part of a table's estimate has 1. */
  readonly #selectivities = new Map<FilterAtom, number>();
  /** By column estimate, and then by the sample that is joined to it. */
  readonly #measurements = new Map<ColumnEstimate, Map<Sample, number | undefined>>();

  constructor(atoms: readonly Atom[], dataset: Dataset, sampler?: Sampler) {
    this.#dataset = dataset;
    this.#sampler = sampler;
    this.#filters = atoms.filter((atom) => atom.kind === 'filter');
    for (const atom of atoms) if (atom.kind === 'table') this.#tables.set(atom, this.#estimateTable(atom));
  }

  getVariables(atom: Atom): readonly string[] {
    let variables = this.#variables.get(atom);
    if (!variables) {
      variables = [...collectVariables(atom)];
      this.#variables.set(atom, variables);
    }
    return variables;
  }

  getTable(atom: TableAtom): TableEstimate {
    return this.#tables.get(atom) as TableEstimate;
  }

  getFilterSelectivity(filter: FilterAtom): number {
    const { predicate } = filter;
    const selectivity =
      this.#selectivities.get(filter) ??
      (matchNotNull(predicate) ? 1 : estimateSelectivity(predicate, (name) => this.#baseColumns.get(name)));
    this.#selectivities.set(filter, selectivity);
    return selectivity;
  }

  /** The fraction of the stored rows of `atom` that meet all `predicates`. */
  estimateSelectivity(atom: TableAtom, predicates: readonly Expression[]): number {
    if (predicates.length === 0) return 1;
    const table = getTable(this.#dataset, atom.source.table);
    return estimateSelectivity({ kind: 'and', operands: predicates, type: BOOLEAN }, (name) => {
      const column = [...atom.variables].find(([, variable]) => variable.name === name)?.[0] as string;
      return { table, column: getStoredColumn(table, column) };
    });
  }

  /** The stored rows of `atom` that have one value of `binding` in `column`. */
  estimateDegree(atom: TableAtom, column: string, binding: Binding): number {
    const { storedRowCount, keyColumn } = this.getTable(atom);
    const measured = column === keyColumn ? undefined : this.#measure(atom, column, binding);
    if (measured !== undefined) return measured;
    const table = getTable(this.#dataset, atom.source.table);
    const { distinctCount, nullCount } = getStoredColumn(table, column).statistics;
    return (
      (storedRowCount * (1 - nullCount / Math.max(1, table.rowCount))) /
      Math.max(1, distinctCount, binding.distinctCount)
    );
  }

  /** The rows of `atom` that pass its filters and match one value of each bound variable. */
  estimateMatches(atom: TableAtom, bindings: Bindings): number {
    const { storedRowCount, rowCount, columns, keyColumn } = this.getTable(atom);
    const fractions: number[] = [];
    for (const [column, { name }] of atom.variables) {
      const binding = bindings.get(name);
      if (!binding) continue;
      const { distinctCount, fraction } = columns.get(column) as TableColumnEstimate;
      const measured = this.#measure(atom, column, binding);
      if (measured === undefined) fractions.push(1 / Math.max(distinctCount, binding.distinctCount));
      else
        fractions.push(Math.min(1, measured / (column === keyColumn ? rowCount : storedRowCount * fraction)));
    }
    const [first = 1, ...others] = fractions.sort((left, right) => left - right);
    const otherFraction = others.reduce((product, fraction) => product * fraction, 1);
    // An edge that closes a cycle exists far more often than independence predicts.
    const matchCount = rowCount * first;
    return Math.max(matchCount * otherFraction, Math.min(MIN_CLOSING_FRACTION, matchCount));
  }

  /** For the key, the fraction of the sample's rows that pass the filters, and for another column its mean degree. */
  #measure(atom: TableAtom, column: string, { sample }: Binding): number | undefined {
    if (!sample || !this.#sampler) return undefined;
    const { columns, keyColumn, predicates, rowCount } = this.getTable(atom);
    const estimate = columns.get(column) as ColumnEstimate;
    const measurements = this.#measurements.get(estimate) ?? new Map();
    this.#measurements.set(estimate, measurements);
    if (!measurements.has(sample)) {
      const sampler = this.#sampler;
      // Where few rows pass, the join is measured from their side.
      const measureFromKeys = (): number | undefined => {
        const degree =
          estimate.sample &&
          sample.origin &&
          sampler.measureDegree(sample.origin.source, sample.origin.column, estimate.sample);
        return degree && Math.min(1, (degree * rowCount) / (sample.origin?.rowCount as number));
      };
      measurements.set(
        sample,
        column === keyColumn
          ? (sampler.measurePassFraction(atom, column, sample, predicates) ?? measureFromKeys())
          : sampler.measureDegree(atom.source, column, sample),
      );
    }
    return measurements.get(sample);
  }

  #estimateTable(atom: TableAtom): TableEstimate {
    const { source, variables } = atom;
    const table = getTable(this.#dataset, source.table);
    const names = this.getVariables(atom);
    const storedRowCount = table.rowCount * (source.undirected ? 2 : 1);
    const keyColumn = source.undirected ? undefined : getKeyColumn(table);
    const filters = this.#filters.filter((filter) => {
      const filterVariables = this.getVariables(filter);
      return (
        !filter.after && filterVariables.length > 0 && filterVariables.every((name) => names.includes(name))
      );
    });
    for (const filter of filters) this.#selectivities.set(filter, 1);
    const predicates = filters.map(({ predicate }) => predicate);
    const selectivePredicate = predicates.find(
      (predicate) =>
        predicate.kind === 'compare' &&
        predicate.operator === '=' &&
        getOperands(predicate).some(isConstant) &&
        this.estimateSelectivity(atom, [predicate]) < MAX_INDEXED_SELECTIVITY,
    );
    const rows = this.#sampler?.sampleRows(atom, predicates, selectivePredicate);
    const rowCount = Math.max(
      1,
      rows?.rowCount ?? storedRowCount * this.estimateSelectivity(atom, predicates),
    );

    const columns = new Map<string, TableColumnEstimate>();
    for (const [column, { name }] of variables) {
      const base = { table, column: getStoredColumn(table, column) };
      if (!this.#baseColumns.has(name)) this.#baseColumns.set(name, base);
      const ownFilters = filters.filter((filter) =>
        this.getVariables(filter).every((other) => other === name),
      );
      const fraction = this.estimateSelectivity(
        atom,
        ownFilters.map(({ predicate }) => predicate),
      );
      const { distinctCount, nullCount } = base.column.statistics;
      const keptFraction = Math.min(1, fraction / (1 - nullCount / Math.max(1, table.rowCount) || 1));
      const isJoinable =
        column === keyColumn ||
        !isSameDomain(getDomain(this.#dataset, table.name, column), { table: table.name, column });
      const sample = rows && isJoinable ? this.#sampler?.sampleColumn(atom, column, rows) : undefined;
      const descentCount = sample?.codes.filter((code, index) => code < sample.codes[index - 1]).length ?? 0;
      columns.set(column, {
        isClustered:
          column === keyColumn ||
          (sample !== undefined && descentCount < MAX_DESCENT_FRACTION * sample.codes.length),
        distinctCount: Math.max(1, Math.min(rowCount, distinctCount * keptFraction)),
        sample,
        fraction: Math.max(fraction, 1 / Math.max(1, storedRowCount)),
      });
    }
    return { storedRowCount, rowCount, keyColumn, predicates, columns };
  }
}
