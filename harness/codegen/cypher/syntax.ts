// The syntax tree of generated Cypher. It holds no quotes or parentheses: printer.ts adds them.
import type { ListType, StructType, Value } from '../../common/values.ts';
import type { Direction, PathMode } from '../../plan/nodes.ts';

/**
 * The engine's physical type. Decimals, dates and timestamps are integers, as in a batch. `wide` has 128 bits, and
 * never occurs inside a list or struct.
 */
export type Storage = 'boolean' | 'integer' | 'wide' | 'double' | 'string' | ListType | StructType;

export type Operator =
  | ('OR' | 'AND' | 'NOT' | '=' | '<>' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%' | '^')
  | ('IS NULL' | 'IS :: INTEGER' | 'IN' | 'STARTS WITH' | 'ENDS WITH' | 'CONTAINS' | '=~');

export type Syntax =
  | { readonly kind: 'variable'; readonly name: string }
  | Constant
  | { readonly kind: 'property'; readonly owner: Syntax; readonly name: string }
  | { readonly kind: 'operation'; readonly operator: Operator; readonly operands: readonly Syntax[] }
  | ({ readonly kind: 'call'; readonly distinct?: boolean } & Call)
  | { readonly kind: 'cast'; readonly operand: Syntax; readonly typeName: string }
  | { readonly kind: 'case'; readonly branches: readonly (readonly Syntax[])[]; readonly otherwise?: Syntax }
  | { readonly kind: 'list'; readonly items: readonly Syntax[] }
  | { readonly kind: 'map'; readonly entries: Readonly<Record<string, Syntax>> }
  /** With `end` it is a slice. */
  | { readonly kind: 'subscript'; readonly operand: Syntax; readonly index: Syntax; readonly end?: Syntax }
  | { readonly kind: 'lambda'; readonly variable: string; readonly result: Syntax }
  | ({ readonly kind: 'comprehension'; readonly predicate?: Syntax } & Iteration)
  | ({ readonly kind: 'reduce'; readonly accumulator: string; readonly initial: Syntax } & Iteration)
  | { readonly kind: 'patternComprehension'; readonly pattern: Pattern; readonly result: Syntax }
  | { readonly kind: 'exists'; readonly clauses: readonly Clause[] };

export type Constant =
  /** With `slot` it is a query parameter, which is bound so that the text is the same for every value. */
  | { readonly kind: 'constant'; readonly value: Value; readonly storage: Storage; readonly slot?: string }
  | { readonly kind: 'constantList'; readonly values: ArrayLike<Value>; readonly storage: Storage }
  /** A value in the driver's own representation, which is always bound. */
  | { readonly kind: 'driverValue'; readonly value: unknown };

interface Call {
  readonly name: string;
  readonly operands: readonly Syntax[];
}

interface Iteration {
  readonly variable: string;
  readonly list: Syntax;
  readonly result: Syntax;
}

export interface NodePattern {
  readonly variable: string;
  readonly label?: string;
}

export interface RelationshipPattern {
  /** With `path` it names the whole path. */
  readonly variable?: string;
  readonly types: readonly string[];
  readonly direction: Direction;
  readonly path?: PathPattern;
}

export interface PathPattern {
  readonly mode: Exclude<PathMode, 'cheapest'>;
  readonly minHops: number;
  readonly maxHops?: number;
  /** Every relationship of the path, as `variable`, meets `predicate`. */
  readonly filter?: { readonly variable: string; readonly predicate: Syntax };
}

/** A node, or two nodes and the relationship between them. */
export interface Pattern {
  readonly nodes: readonly NodePattern[];
  readonly relationship?: RelationshipPattern;
}

export interface Item {
  readonly value: Syntax;
  readonly alias?: string;
}

export interface MatchClause {
  readonly kind: 'match';
  readonly optional?: boolean;
  readonly patterns: readonly Pattern[];
  readonly where?: readonly Syntax[];
}

export interface Ordering {
  readonly orderBy?: readonly { readonly value: Syntax; readonly descending: boolean }[];
  readonly skip?: number;
  readonly limit?: number;
}

export type Clause =
  | MatchClause
  | ({
      readonly kind: 'with' | 'return';
      readonly distinct?: boolean;
      readonly items: readonly Item[];
      readonly where?: readonly Syntax[];
    } & Ordering)
  | { readonly kind: 'unwind'; readonly list: Syntax; readonly variable: string }
  | { readonly kind: 'load'; readonly file: Syntax; readonly where: readonly Syntax[] }
  | ({ readonly kind: 'procedure'; readonly output: string } & Call)
  | { readonly kind: 'optionalCall'; readonly clauses: readonly Clause[] };

/** What the constructors accept. A string, number, bigint or boolean is a constant, and a number is an integer. */
export type Operand = Syntax | { readonly syntax: Syntax } | string | number | bigint | boolean;

export function toSyntax(operand: Operand): Syntax {
  if (typeof operand === 'object') return 'syntax' in operand ? operand.syntax : operand;
  const storage = typeof operand;
  return createConstant(operand, storage === 'string' || storage === 'boolean' ? storage : 'integer');
}

export function createConstant(value: Value, storage: Storage): Syntax {
  return { kind: 'constant', value, storage };
}

export function createVariable(name: string): Syntax {
  return { kind: 'variable', name };
}

export function createProperty(owner: Operand, name: string): Syntax {
  return { kind: 'property', owner: toSyntax(owner), name };
}

/** An infix `operator` associates to the left, and with one operand it gives that operand. */
export function createOperation(operator: Operator, ...operands: Operand[]): Syntax {
  if (operands.length === 1 && operator !== 'NOT' && !operator.startsWith('IS')) return toSyntax(operands[0]);
  return { kind: 'operation', operator, operands: operands.map(toSyntax) };
}

export function createIsNull(operand: Operand): Syntax {
  return createOperation('IS NULL', operand);
}

export function createCall(name: string, ...operands: Operand[]): Syntax {
  return { kind: 'call', name, operands: operands.map(toSyntax) };
}

/** Each branch is a condition and a result. */
export function createCase(branches: readonly (readonly Operand[])[], otherwise?: Operand): Syntax {
  return {
    kind: 'case',
    branches: branches.map((branch) => branch.map(toSyntax)),
    otherwise: otherwise === undefined ? undefined : toSyntax(otherwise),
  };
}

export function createConditional(condition: Operand, result: Operand, otherwise?: Operand): Syntax {
  return createCase([[condition, result]], otherwise);
}

export function createList(...items: Operand[]): Syntax {
  return { kind: 'list', items: items.map(toSyntax) };
}

export function createSubscript(operand: Operand, index: Operand): Syntax {
  return { kind: 'subscript', operand: toSyntax(operand), index: toSyntax(index) };
}

/** Passes `variables` on, and defines `aliases`. */
export function createWith(
  variables: readonly string[],
  aliases: Readonly<Record<string, Syntax>> = {},
  distinct = false,
): Clause & { kind: 'with' } {
  const items = [
    ...variables.map((name) => ({ value: createVariable(name) })),
    ...Object.entries(aliases).map(([alias, value]) => ({ value, alias })),
  ];
  return { kind: 'with', items, distinct };
}

/**
 * Rewrites `tree` from the root. `rewrite` receives each expression and clause, and returns its replacement, or
 * undefined to rewrite its children.
 */
export function rewriteSyntax<Tree>(tree: Tree, rewrite: (node: Syntax | Clause) => unknown): Tree {
  if (typeof tree !== 'object' || tree === null) return tree;
  if (Array.isArray(tree))
    return tree.flatMap((child) => wrapChild(child, rewriteSyntax(child, rewrite))) as Tree;
  if ('kind' in tree) {
    const node = tree as unknown as Syntax | Clause;
    const replacement = rewrite(node);
    if (replacement) return replacement as Tree;
    if (node.kind === 'constant' || node.kind === 'constantList' || node.kind === 'driverValue') return tree;
  }
  return Object.fromEntries(
    Object.entries(tree).map(([name, child]) => [name, rewriteSyntax(child, rewrite)]),
  ) as Tree;
}

/** Several clauses can replace one, whereas a child that is an array stays one. */
function wrapChild(child: unknown, rewritten: unknown): unknown {
  return Array.isArray(child) ? [rewritten] : rewritten;
}

/** Every expression and clause in `tree`. */
export function listSyntaxNodes(tree: unknown): (Syntax | Clause)[] {
  const nodes: (Syntax | Clause)[] = [];
  rewriteSyntax(tree, (node) => void nodes.push(node));
  return nodes;
}
