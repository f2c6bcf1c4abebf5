import { type Dataset, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import { createListType, type ValueType } from '../../../common/values.ts';
import { OverflowAnalysis } from '../../../frontend/binder/overflow.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createLiteral,
  type Expression,
  getConjuncts,
  getOperands,
} from '../../../plan/expression.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import type { RowSource } from '../storage/structures.ts';
import { type Atom, isConstant, type Variable } from './pattern.ts';
import { type Columns, createNotNull, Substitution } from './substitution.ts';

/** Variables that some of a node's columns must equal, by column name. */
export type ColumnBindings = ReadonlyMap<string, Variable>;

/** Creates the variables of one query, and the atoms for tables, assignments and filters. */
export class AtomBuilder {
  readonly dataset: Dataset;
  readonly substitution = new Substitution();
  /** In order of creation. */
  readonly variables: Variable[] = [];
  readonly #overflow = new OverflowAnalysis();

  constructor(dataset: Dataset) {
    this.dataset = dataset;
  }

  createVariable(type: ValueType): Variable {
    const variable = { name: `v${this.variables.length}`, type };
    this.variables.push(variable);
    return variable;
  }

  /** If `isGuarded`, `expression` is evaluated only for the rows that the atoms from `firstAtom` on give. */
  toVariable(
    expression: Expression,
    atoms: Atom[],
    firstAtom: number,
    isGuarded = this.#canFailInlined(expression),
  ): Variable {
    if (expression.kind === 'column') return expression;
    const variable = this.createVariable(expression.type);
    const after = isGuarded ? atoms.slice(firstAtom) : undefined;
    atoms.push({ kind: 'equality', variable, expression, after });
    return variable;
  }

  /** Binds a variable to each column of `node` from `firstIndex` on, and adds it to `columns`. */
  createVariables(
    node: PlanNode,
    firstIndex: number,
    bindings: ColumnBindings,
    columns: Columns,
  ): Variable[] {
    return node.schema.slice(firstIndex).map(({ name, type }) => {
      const variable = bindings.get(name) ?? this.createVariable(type);
      columns.set(name, createColumnReference(variable));
      return variable;
    });
  }

  /** Moves each binding to the column that `rename` gives. Two variables that meet on one column become equal. */
  rebind(
    bindings: Iterable<[string, Variable]>,
    rename: (name: string) => string | undefined,
    atoms: Atom[],
  ): ColumnBindings {
    const renamed = new Map<string, Variable>();
    for (const [name, variable] of bindings) {
      const newName = rename(name);
      if (newName === undefined) continue;
      const other = renamed.get(newName);
      if (!other) renamed.set(newName, variable);
      else if (other.name !== variable.name)
        atoms.push(
          { kind: 'equality', variable, expression: createColumnReference(other) },
          { kind: 'equality', variable: other, expression: createColumnReference(variable) },
        );
    }
    return renamed;
  }

  addTable(source: RowSource, names: readonly string[], bindings: ColumnBindings, atoms: Atom[]): Columns {
    const table = getTable(this.dataset, source.table);
    const variables = new Map(
      names.map((name) => [
        name,
        bindings.get(name) ?? this.createVariable(getStoredColumn(table, name).type),
      ]),
    );
    atoms.push({ kind: 'table', source, variables });
    return new Map([...variables].map(([name, variable]) => [name, createColumnReference(variable)]));
  }

  addFilters(
    predicate: Expression | undefined,
    node: PlanNode,
    columns: Columns,
    atoms: Atom[],
    firstAtom: number,
  ): void {
    for (const conjunct of getConjuncts(predicate)) {
      const inlined = this.substitution.apply(conjunct, columns);
      if (this.canFail(conjunct, node, columns))
        atoms.push({ kind: 'filter', predicate: inlined, after: atoms.slice(firstAtom) });
      else atoms.push(...createPredicateAtoms(inlined));
    }
  }

  /** Whether an expression of `node`, or one of the `columns` that is inlined into it, can fail. */
  canFail(expression: Expression, node: PlanNode, columns: Columns): boolean {
    return (
      this.#overflow.canFail(expression, node) ||
      [...collectReferencedColumns(expression)].some((name) =>
        this.#canFailInlined(columns.get(name) as Expression),
      )
    );
  }

  #canFailInlined(expression: Expression): boolean {
    const schema = this.substitution.listVariables(expression);
    if (expression.kind === 'column' || schema.length === 0) return false;
    const input: PlanNode = { kind: 'scan', table: '', schema };
    return this.#overflow.canFail(expression, { kind: 'filter', input, predicate: expression, schema });
  }
}

/** An equality between a variable and an expression over others can bind that variable. */
function createPredicateAtoms(predicate: Expression): Atom[] {
  const operands = getOperands(predicate);
  if (predicate.kind === 'compare' && predicate.operator === '=' && !operands.some(isConstant)) {
    const atoms = operands.flatMap((variable, index): Atom[] => {
      const expression = operands[1 - index];
      if (variable.kind !== 'column' || collectReferencedColumns(expression).has(variable.name)) return [];
      return [
        { kind: 'equality', variable, expression },
        { kind: 'filter', predicate: createNotNull(variable) },
      ];
    });
    if (atoms.length > 0) return atoms;
  }
  return [{ kind: 'filter', predicate, generator: createListGenerator(predicate) }];
}

/** For a membership test of a variable, the atom that binds the variable to each member. */
function createListGenerator(predicate: Expression): (Atom & { kind: 'unnest' }) | undefined {
  const isContains = predicate.kind === 'call' && predicate.name === 'list_contains';
  if (predicate.kind !== 'in' && !isContains) return undefined;
  const [list, element] =
    predicate.kind === 'in'
      ? [createLiteral(predicate.values, createListType(predicate.operand.type)), predicate.operand]
      : getOperands(predicate);
  return element.kind === 'column' ? { kind: 'unnest', list, element, isDistinct: true } : undefined;
}
