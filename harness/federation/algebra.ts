import type { Aggregate, Expression, OrderKey } from './expression.ts';
import type { Source } from './sources/source.ts';
import { isVariable, type Row, type Term, type Triple, unique } from './terms.ts';

export type JoinAlgorithm = 'bind' | 'symmetric' | 'hash';

export interface CardinalityEstimate {
  readonly rows: number;
  /** The number of different values, by variable, where it is known. */
  readonly distinct: Readonly<Record<Term, number>>;
}

/** The fields of each kind of operation. `bgp` and `service` are only parsed, and `pair` is only physical. */
interface OperationFields {
  bgp: { triples: readonly Triple[] };
  service: { name: Term; silent: boolean };
  /** One pattern at several sources, whose matches form a set, or any pattern at one endpoint. */
  request: {
    sources: readonly Source[];
    /** The inside of a group graph pattern. */
    text: string;
    /** Set while the text is just triple patterns. */
    triples?: readonly Triple[];
    variables: readonly Term[];
    certainVariables: readonly Term[];
    /** The variables that a triple pattern has as its subject, and that thus hold no literal. */
    subjects: readonly Term[];
    hasVariablePredicate?: boolean;
    /** A source cannot parse the object of the one triple pattern, so the text is not sent. */
    isMatchOnly?: boolean;
    /** The text binds more than `variables`, so it must be a subquery inside another pattern. */
    hasHiddenVariables?: boolean;
    /** The text has GROUP BY or LIMIT, so join keys cannot reduce the source's work. */
    closed?: boolean;
    /** The variables in which a probe found blank nodes, by source. */
    blanks: readonly { readonly source: Source; readonly variable: Term }[];
    /** Endpoints with several requests in the plan, across which blank node labels are not comparable. */
    repeatedSources?: readonly Source[];
    size: CardinalityEstimate;
  };
  values: { variables: readonly Term[]; rows: readonly Row[] };
  join: object;
  union: object;
  optional: { condition?: Expression };
  filter: { condition: Expression };
  extend: { variable: Term; expression: Expression };
  group: { keys: readonly Term[]; aggregates: readonly Aggregate[] };
  order: { keys: readonly OrderKey[] };
  project: { variables: readonly Term[] };
  distinct: object;
  slice: { offset: number; limit: number };
  /** Gives one empty solution if its input fails. */
  silent: { name: Term };
  /** Joins each solution with `SERVICE ?variable`, which is planned once the variable has a value. */
  lateral: { service: OperationOfKind<'service'> };
  /** `keys` are the shared variables that both sides always bind. */
  pair: { algorithm: JoinAlgorithm; keys: readonly Term[]; optional?: boolean; condition?: Expression };
}

export type OperationOfKind<Kind extends keyof OperationFields> = Readonly<OperationFields[Kind]> & {
  readonly kind: Kind;
  readonly inputs: readonly Operation[];
};

export type Operation = { [Kind in keyof OperationFields]: OperationOfKind<Kind> }[keyof OperationFields];

export const NO_SOLUTION: Operation = { kind: 'values', variables: [], rows: [], inputs: [] };
export const EMPTY_SOLUTION: Operation = { kind: 'values', variables: [], rows: [{}], inputs: [] };

export function listOperations(root: Operation): Operation[] {
  return [root, ...root.inputs.flatMap(listOperations)];
}

export function listRequests(root: Operation): OperationOfKind<'request'>[] {
  return listOperations(root).filter((operation) => operation.kind === 'request');
}

export function mapInputs(operation: Operation, map: (input: Operation) => Operation): Operation {
  return { ...operation, inputs: operation.inputs.map((input) => map(input)) };
}

/** The variables that a solution may bind. */
export function getVariables(operation: Operation): readonly Term[] {
  switch (operation.kind) {
    case 'bgp':
      return unique(operation.triples.flat().filter(isVariable));
    case 'request':
    case 'values':
    case 'project':
      return operation.variables;
    case 'group':
      return [...operation.keys, ...operation.aggregates.map(({ variable }) => variable)];
    case 'extend':
      return [...getVariables(operation.inputs[0]), operation.variable];
    case 'lateral':
      return unique([operation.inputs[0], operation.service].flatMap(getVariables));
    default:
      return unique(operation.inputs.flatMap(getVariables));
  }
}

/** The variables that every solution binds. */
export function getCertainVariables(operation: Operation): readonly Term[] {
  const inputs = operation.inputs.map(getCertainVariables);
  switch (operation.kind) {
    case 'request':
      return operation.certainVariables;
    case 'values':
      return operation.variables.filter((name) => operation.rows.every((row) => row[name] !== undefined));
    case 'silent':
      return [];
    case 'optional':
      return inputs[0];
    case 'pair':
      return operation.optional ? inputs[0] : unique(inputs.flat());
    case 'union':
      return inputs.reduce(intersectVariables);
    case 'project':
    case 'group':
      return intersectVariables(inputs[0], getVariables(operation));
    default:
      return unique(inputs.flat());
  }
}

export function intersectVariables(left: readonly Term[], right: readonly Term[]): readonly Term[] {
  return left.filter((name) => right.includes(name));
}
