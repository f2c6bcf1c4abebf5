import type { Graph, Table } from '../../catalog/dataset.ts';
import type { Value } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import type { FunctionName } from '../../plan/functions.ts';
import type { Direction } from '../../plan/nodes.ts';
import type { Field } from './field.ts';
import type { Pipeline } from './pipeline.ts';
import type { ExchangeCompiler } from './statement.ts';
import type { Operand, PathPattern, Storage, Syntax } from './syntax.ts';

/** A traversal, with what is known of its size. */
export interface Search {
  readonly graph: Graph;
  readonly vertices: Table;
  readonly labelIndexes: readonly number[];
  readonly direction: Direction;
  readonly minHops: number;
  readonly maxHops: number;
  readonly needsDistance: boolean;
  /** The keys of the starts, once they are known. Some may be no vertex. */
  readonly keys?: readonly Value[];
  readonly starts: number;
  /** Estimated vertices first reached at hop 0, 1, ... */
  readonly frontiers: readonly number[];
}

/** A variable for each vertex reached, once, and its distance if that is needed. */
export interface ReachedVertices {
  readonly vertex: string;
  readonly distance?: Syntax;
}

export interface SearchForm {
  /** Whether it must be chosen again, once the keys of the starts have been fetched. */
  readonly needsKeys: boolean;
  /** `matchStarts` adds a node for the start vertices to the pipeline, and names it. */
  write(pipeline: Pipeline, matchStarts: () => string): ReachedVertices;
}

/** Each gives NULL for a NULL operand. `planOperands` are the operands before compilation. */
export type FunctionTable = Partial<
  Record<FunctionName, (operands: readonly Field[], planOperands: readonly Expression[]) => Syntax>
>;

/** How an engine computes scalar values and aggregates with the plan's semantics. */
export interface ScalarDialect {
  /** It stores no integer of 128 bits. */
  readonly lacksWideColumns?: boolean;
  /** Whether it evaluates `comprehension` and `reduce` expressions. */
  readonly iteratesLists?: boolean;
  /** The functions that are not computed from the other methods. */
  readonly functions: FunctionTable;
  /** SQL's IN. `values` holds no NULL. */
  compileInList(operand: Syntax, values: readonly Value[], storage: Storage): Syntax;
  /** From a double to an integer it rounds half to even. */
  compileCast(operand: Operand, storage: Storage): Syntax;
  compileAbs(field: Field): Syntax;
  /** NULL for no values. A sum of integers is exact, or an error. */
  compileSumOrAverage(func: 'sum' | 'avg', field: Field, distinct?: boolean): Syntax;
  compileMinOrMax(func: 'min' | 'max', field: Field): Syntax;
  /** Sorts a list of scalars. Absent if the engine cannot. */
  compileListSort?(list: Syntax): Syntax;
  compileStruct(fields: readonly Syntax[]): Syntax;
  compileStructField(struct: Syntax, index: number): Syntax;
  /** `index` is 0-based and in range. */
  compileListElement(list: Syntax, index: Syntax): Syntax;
  /** What to sort by, so that the field is in SQL's order. */
  compileSortKey(field: Field): Syntax;
  /** What to compare with `<` or `>`, so that two strings or two doubles are in SQL's order. */
  compileComparands(left: Field, right: Field): readonly Syntax[];
  /** Half away from zero. A value that overflows when it is scaled stays as it is. */
  compileRoundDouble(value: Field, digits: Field): Syntax;
  compileDatePart(part: 'year' | 'month' | 'day', days: Syntax): Syntax;
  /** Takes and gives days since 1970. */
  compileAddMonths(days: Syntax, months: Syntax): Syntax;
  /** Why it cannot compute this one expression exactly, whatever the operands are. */
  getUnsupportedReason(expression: Expression): string | undefined;
}

/** What differs between engines that speak Cypher. */
export interface CypherDialect extends ScalarDialect, ExchangeCompiler {
  /** Its planner picks where a MATCH starts, and seeks an index for each row, so it is given no hints. */
  readonly plansJoins?: boolean;
  /** The most hops of a path in a pattern, if there is a limit. */
  readonly maxPathHops?: number;
  /** Whether this many keys can be listed in a test on a table of `rowCount` rows. Otherwise they are joined. */
  listsKeys(keyCount: number, storage: Storage, rowCount: number): boolean;
  /** Whether following relationships from this fraction of a table's rows beats a join on values. */
  followsReference(fraction: number, rowCount: number): boolean;
  /** Whether to materialize a traversal of `hops` hops and `rows` rows, and match the next pattern from its keys. */
  restartsAfter(hops: number, rows: number): boolean;
  /** Whether a pattern finds these paths from `startCount` nodes faster than a statement for each hop. */
  matchesPaths(path: PathPattern, startCount: number): boolean;
  /** Adds one hop of `search` between two nodes to the open MATCH. */
  matchSearchHop(search: Search, pipeline: Pipeline, from: string, to: string): void;
  /** The best single statement for a search, or undefined to have it driven hop by hop. */
  chooseSearchForm(search: Search): SearchForm | undefined;
}
