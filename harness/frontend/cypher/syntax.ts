/** Offsets into the source text. `end` is exclusive. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Identifier extends Span {
  readonly name: string;
}

export type ComparisonOperator = '=' | '<>' | '<' | '<=' | '>' | '>=';

export type BinaryOperator =
  ('+' | '-' | '*' | '/' | '%' | '^') | ('XOR' | 'IN' | 'STARTS WITH' | 'ENDS WITH' | 'CONTAINS' | '=~');

export type LabelExpression =
  | ({ readonly kind: 'label' } & Identifier)
  | { readonly kind: 'allLabels' | 'anyLabel'; readonly operands: readonly LabelExpression[] }
  | { readonly kind: 'notLabel'; readonly operand: LabelExpression };

export interface MapEntry {
  readonly key: Identifier;
  readonly value: Term;
}

interface Iteration {
  readonly variable: Identifier;
  readonly list: Term;
}

/** An expression as written. `Expression` is the plan's typed form. */
export type Term = Span &
  (
    | { readonly kind: 'null' | 'countStar' }
    | { readonly kind: 'boolean'; readonly value: boolean }
    /** A directly preceding minus sign is part of a number. The range is not checked. */
    | { readonly kind: 'integer'; readonly value: bigint }
    | { readonly kind: 'float'; readonly value: number }
    | { readonly kind: 'string'; readonly value: string }
    | { readonly kind: 'variable' | 'parameter'; readonly name: string }
    | { readonly kind: 'list'; readonly elements: readonly Term[] }
    | { readonly kind: 'map'; readonly entries: readonly MapEntry[] }
    /** `.key` and a bare variable are expanded to entries. `hasAllProperties` stands for `.*`. */
    | {
        readonly kind: 'mapProjection';
        readonly operand: Term;
        readonly entries: readonly MapEntry[];
        readonly hasAllProperties: boolean;
      }
    | { readonly kind: 'property'; readonly operand: Term; readonly key: Identifier }
    | { readonly kind: 'index'; readonly operand: Term; readonly index: Term }
    | { readonly kind: 'slice'; readonly operand: Term; readonly from?: Term; readonly to?: Term }
    | { readonly kind: 'hasLabels'; readonly operand: Term; readonly labels: LabelExpression }
    | { readonly kind: 'not' | 'negate' | 'unaryPlus' | 'isNull' | 'isNotNull'; readonly operand: Term }
    /** `a < b <= c` is parsed as `a < b AND b <= c`. */
    | { readonly kind: 'and' | 'or'; readonly operands: readonly Term[] }
    | {
        readonly kind: 'compare';
        readonly operator: ComparisonOperator;
        readonly left: Term;
        readonly right: Term;
      }
    | {
        readonly kind: 'binary';
        readonly operator: BinaryOperator;
        readonly left: Term;
        readonly right: Term;
      }
    /** `name` is as written, with its namespace. */
    | {
        readonly kind: 'call';
        readonly name: string;
        readonly distinct: boolean;
        readonly operands: readonly Term[];
      }
    | {
        readonly kind: 'case';
        readonly operand?: Term;
        readonly branches: readonly { readonly when: Term; readonly result: Term }[];
        readonly otherwise?: Term;
      }
    | ({ readonly kind: 'comprehension'; readonly where?: Term; readonly result?: Term } & Iteration)
    | ({
        readonly kind: 'quantifier';
        readonly quantifier: 'all' | 'any' | 'none' | 'single';
        readonly where: Term;
      } & Iteration)
    | ({
        readonly kind: 'reduce';
        readonly accumulator: Identifier;
        readonly initial: Term;
        readonly result: Term;
      } & Iteration)
    /**
     * `EXISTS {}`, `COUNT {}` or `COLLECT {}`. A pattern predicate is parsed as `exists` with a `patternForm`, and a
     * pattern comprehension as `collect`.
     */
    | {
        readonly kind: 'subquery';
        readonly mode: 'exists' | 'count' | 'collect';
        readonly query: Query;
        /** For a pattern that can declare no variable, whether it is the argument of a function. */
        readonly patternForm?: 'bare' | 'function';
      }
  );

export type TermOf<Kind extends Term['kind']> = Term & { readonly kind: Kind };

interface ElementPattern extends Span {
  readonly variable?: Identifier;
  /** A relationship's labels are its types. */
  readonly labels?: LabelExpression;
  readonly properties: readonly MapEntry[];
  readonly where?: Term;
}

export type NodePattern = ElementPattern;

export interface RelationshipPattern extends ElementPattern {
  readonly direction: 'right' | 'left' | 'both';
  /** Present for a variable length. A bound is an integer or a parameter. */
  readonly hops?: { readonly min?: Term; readonly max?: Term };
}

/** `relationships[i]` connects `nodes[i]` and `nodes[i + 1]`. */
export interface PathPattern extends Span {
  readonly variable?: Identifier;
  readonly nodes: readonly NodePattern[];
  readonly relationships: readonly RelationshipPattern[];
  readonly selector?: 'shortest' | 'all_shortest' | 'cheapest';
  /** For `cheapest`: the weight of each relationship. */
  readonly cost?: Term;
  /** For `cheapest`: a query that returns the source, target and weight of each edge. */
  readonly over?: Query;
}

export interface ProjectionItem {
  readonly term: Term;
  readonly alias?: Identifier;
}

export interface SortItem {
  readonly term: Term;
  readonly descending: boolean;
}

export type Clause = Span &
  (
    | {
        readonly kind: 'match';
        readonly isOptional: boolean;
        readonly paths: readonly PathPattern[];
        readonly where?: Term;
      }
    | { readonly kind: 'unwind'; readonly list: Term; readonly variable: Identifier }
    | {
        readonly kind: 'with' | 'return';
        readonly distinct: boolean;
        readonly hasStar: boolean;
        readonly items: readonly ProjectionItem[];
        readonly orderBy: readonly SortItem[];
        readonly skip?: Term;
        readonly limit?: Term;
        readonly where?: Term;
      }
    /** `imports` is the scope clause of `CALL (a, b) {}`. Without it, a leading WITH imports variables. */
    | {
        readonly kind: 'callSubquery';
        readonly isOptional: boolean;
        readonly imports?: readonly Identifier[] | '*';
        readonly query: Query;
      }
  );

export type ClauseOf<Kind extends Clause['kind']> = Clause & { readonly kind: Kind };

/** One branch, or the branches of a UNION. */
export interface Query extends Span {
  readonly branches: readonly (readonly Clause[])[];
  /** Whether the branches are joined by UNION, as opposed to UNION ALL. */
  readonly distinct: boolean;
}

type Visitor = (node: { readonly kind?: string }, depth: number) => boolean;

/** Visits each object of a syntax tree in source order, without recursion. `visit` returns false to skip a subtree. */
export function walkSyntax(root: object, visit: Visitor): void {
  const stack: [object, number][] = [[root, 0]];
  for (let entry = stack.pop(); entry; entry = stack.pop()) {
    const [node, depth] = entry;
    if (visit(node, depth) === false) continue;
    const childDepth = 'kind' in node ? depth + 1 : depth;
    for (const child of Object.values(node).reverse())
      if (typeof child === 'object' && child !== null) stack.push([child, childDepth]);
  }
}

/** The terms of `kind` in a syntax tree, with those in subqueries. */
export function findTerms<Kind extends Term['kind']>(root: object, kind: Kind): TermOf<Kind>[] {
  const terms: TermOf<Kind>[] = [];
  walkSyntax(root, (node) => {
    if (node.kind === kind) terms.push(node as TermOf<Kind>);
    return true;
  });
  return terms;
}

/** Every name in a syntax tree: variables, properties, labels and others. */
export function findNames(root: object): Set<string> {
  const names = new Set<string>();
  walkSyntax(root, (node) => {
    if ('name' in node) names.add(node.name as string);
    return true;
  });
  return names;
}

/** The variables that a syntax tree reads or declares. */
export function findVariables(root: object): Set<string> {
  const names = new Set<string>();
  walkSyntax(root, (node) => {
    if (node.kind === 'variable') names.add((node as TermOf<'variable'>).name);
    else if ('variable' in node && node.variable) names.add((node.variable as Identifier).name);
    return true;
  });
  return names;
}

export function splitConjuncts(term: Term | undefined): Term[] {
  if (!term) return [];
  return term.kind === 'and' ? term.operands.flatMap(splitConjuncts) : [term];
}

/** The only operand of `term`, if it calls the function `name`, which is in lower case. */
export function matchCall(term: Term, name: string): Term | undefined {
  const isMatch = term.kind === 'call' && !term.distinct && term.name.toLowerCase() === name;
  return isMatch && term.operands.length === 1 ? term.operands[0] : undefined;
}

/** A text that is equal for terms that differ only in their layout and in the case of function names. */
export function getTermKey(term: Term): string {
  return JSON.stringify(term, function (this: { kind?: string }, key, value) {
    if (key === 'start' || key === 'end') return undefined;
    if (key === 'name' && this.kind === 'call') return value.toLowerCase();
    return typeof value === 'bigint' || typeof value === 'number' ? String(value) : value;
  });
}
