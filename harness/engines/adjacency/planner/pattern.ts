import type { Column, Value } from '../../../common/values.ts';
import {
  COMMUTED_OPERATORS,
  collectReferencedColumns,
  type Expression,
  type ExpressionOf,
} from '../../../plan/expression.ts';
import type {
  AggregateName,
  ExpandNode,
  InputNode,
  PathOutput,
  SortKey,
  TraversalNode,
  ValuesNode,
} from '../../../plan/nodes.ts';
import type { RowSource } from '../storage/structures.ts';

/** Expressions read a variable as a column. Atoms that share one agree on its value, where NULL equals NULL. */
export type Variable = Column;

/** A conjunctive query: one row of `outputs` for each way to satisfy all `atoms`, in any order. */
export interface Pattern {
  readonly atoms: readonly Atom[];
  readonly outputs: readonly Expression[];
}

export type Atom =
  TableAtom | RelationAtom | FilterAtom | EqualityAtom | SubqueryAtom | UnnestAtom | ExpandAtom;

interface AtomBase {
  /** Atoms that must run first, because this one can fail on rows that they reject. */
  readonly after?: readonly Atom[];
}

export interface TableAtom extends AtomBase {
  readonly kind: 'table';
  readonly source: RowSource;
  /** By column name. */
  readonly variables: ReadonlyMap<string, Variable>;
}

export interface RelationAtom extends AtomBase {
  readonly kind: 'relation';
  readonly relation: Relation;
  /** Set if it is computed once, and never for given values: the number of atoms that share that cost. */
  readonly readerCount?: number;
  /** The column that holds each row's multiplicity. */
  readonly weightColumn?: number;
  readonly variables: readonly Variable[];
}

export interface FilterAtom extends AtomBase {
  readonly kind: 'filter';
  readonly predicate: Expression;
  /** An equivalent that binds the tested variable to each value that passes. */
  readonly generator?: UnnestAtom;
}

export interface EqualityAtom extends AtomBase {
  readonly kind: 'equality';
  readonly variable: Variable;
  readonly expression: Expression;
}

/** The right side of a join that is not inner. `pattern` reads the outer variables in `imports`. */
export interface SubqueryAtom extends AtomBase {
  readonly kind: 'subquery';
  readonly joinType: 'left' | 'semi' | 'anti' | 'mark';
  readonly pattern: Pattern;
  readonly imports: readonly Variable[];
  /** For a left join, one for each output of `pattern`. */
  readonly variables: readonly Variable[];
  /** Whether `pattern` has a row. */
  readonly matched: Variable;
  /** For a semi join, an equivalent that binds `imports` to each distinct key. */
  readonly createGenerator?: () => RelationAtom;
}

export interface UnnestAtom extends AtomBase {
  readonly kind: 'unnest';
  readonly list: Expression;
  readonly element: Variable;
  readonly index?: Variable;
  /** Skips NULLs and repeated elements. */
  readonly isDistinct?: boolean;
}

export interface ExpandAtom extends AtomBase, Pick<ExpandNode, 'mode' | 'minHops' | 'maxHops'> {
  readonly kind: 'expand';
  readonly start: Variable;
  readonly end: Variable;
  readonly outputs: Partial<Record<Exclude<PathOutput, 'end'>, Variable>>;
  /** Its outputs are the variables for the source and the target, and then the id and the weight, or NULLs. */
  readonly edges: Pattern;
}

/** `columns` are indexes of the pattern's outputs: the argument, if any, and then the sort keys. */
export interface Call {
  readonly func: AggregateName;
  readonly columns: readonly number[];
  readonly distinct?: boolean;
  readonly orderBy?: readonly SortKey[];
}

export interface SortOrder {
  /** `column` is an index of the pattern's outputs. */
  readonly keys: readonly (Omit<SortKey, 'column'> & { readonly column: number })[];
  readonly limit?: number;
  readonly offset?: number;
}

/** Rows that are complete before they are read. */
export type Relation =
  | { readonly kind: 'union'; readonly branches: readonly Pattern[] }
  /** The first `keyCount` outputs are the group keys. */
  | {
      readonly kind: 'aggregate';
      readonly pattern: Pattern;
      readonly keyCount: number;
      readonly calls: readonly Call[];
    }
  | ({ readonly kind: 'sort'; readonly pattern: Pattern } & SortOrder)
  | InputNode
  | ValuesNode
  /** The key of each vertex reached and its distance. `starts` outputs keys. */
  | { readonly kind: 'search'; readonly node: TraversalNode; readonly starts: Pattern };

/** Adds the names of the variables that `atom` reads or binds in its own pattern to `names`. */
export function collectVariables(atom: Atom, names = new Set<string>()): Set<string> {
  const add = (variables: Iterable<Variable | undefined>): Set<string> => {
    for (const variable of variables) if (variable) names.add(variable.name);
    return names;
  };
  switch (atom.kind) {
    case 'table':
      return add(atom.variables.values());
    case 'relation':
      return add(atom.variables);
    case 'filter':
      return collectReferencedColumns(atom.predicate, names);
    case 'equality':
      return collectReferencedColumns(atom.expression, add([atom.variable]));
    case 'subquery':
      return add([...atom.imports, ...atom.variables, atom.matched]);
    case 'unnest':
      return collectReferencedColumns(atom.list, add([atom.element, atom.index]));
    case 'expand':
      return add([atom.start, atom.end, ...Object.values(atom.outputs)]);
  }
}

/** The variable that `predicate` tests, if it is `variable IS NOT NULL`. */
export function matchNotNull(predicate: Expression): string | undefined {
  if (predicate.kind !== 'not' || predicate.operand.kind !== 'isNull') return undefined;
  return predicate.operand.operand.kind === 'column' ? predicate.operand.operand.name : undefined;
}

/** A literal, or a slot for a constant subexpression. Its `value` serves estimates only. */
export function isConstant(expression: Expression): expression is Expression & { readonly value: Value } {
  return expression.kind === 'literal' || expression.kind === 'parameter';
}

/** `predicate` as a comparison that bounds `variable`, on its left, by a constant. */
export function matchBound(predicate: Expression, variable: string): ExpressionOf<'compare'> | undefined {
  if (predicate.kind !== 'compare' || predicate.operator === '!=') return undefined;
  const { left, right, operator } = predicate;
  if (left.kind === 'column' && left.name === variable && isConstant(right)) return predicate;
  if (right.kind !== 'column' || right.name !== variable || !isConstant(left)) return undefined;
  return { ...predicate, left: right, right: left, operator: COMMUTED_OPERATORS[operator] };
}
