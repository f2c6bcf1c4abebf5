import { BOOLEAN, type Column } from '../../common/values.ts';
import { createColumnReference, type Expression } from '../../plan/expression.ts';
import type { Collection } from './collections.ts';
import { createNotNull } from './elements.ts';
import type { Relation } from './relation.ts';
import { matchCall, type Term } from './syntax.ts';
import type { CypherType, Typed } from './types.ts';

const SUMMARY_FUNCTIONS = ['length', 'cost', 'size', 'head'] as const;

/** Columns that hold functions of a path or a list, and are computed without building it. */
type Summary = { readonly [Name in (typeof SUMMARY_FUNCTIONS)[number]]?: Column };

type SummaryOperation = keyof Summary | 'isNull' | 'isNotNull';

/** Matches an operation that a summary of its operand could answer. */
export function matchSummaryUse(term: Term): { operation: SummaryOperation; operand: Term } | undefined {
  if (term.kind === 'isNull' || term.kind === 'isNotNull')
    return { operation: term.kind, operand: term.operand };
  if (term.kind === 'index' && term.index.kind === 'integer' && term.index.value === 0n)
    return { operation: 'head', operand: term.operand };
  const operation = SUMMARY_FUNCTIONS.find((name) => matchCall(term, name));
  return operation && { operation, operand: matchCall(term, operation) as Term };
}

/** How a statement's lists and paths were computed, so that a later use need not read the value itself. */
export class Derivations {
  readonly #summaries = new Map<string | Expression, Summary>();
  readonly #collections = new Map<string | Expression, Collection>();

  addSummary(value: Expression, summary: Summary): void {
    this.#summaries.set(getIdentity(value), summary);
  }

  readSummary(
    { expression, type }: Typed,
    operation: SummaryOperation,
    relation: Relation,
  ): Typed | undefined {
    const isNullTest = operation === 'isNull' || operation === 'isNotNull';
    const column = this.#summaries.get(getIdentity(expression))?.[isNullTest ? 'length' : operation];
    if (!column || !relation.canRead(column.name)) return undefined;
    const operand = createColumnReference(column);
    if (isNullTest) {
      const test: Expression =
        operation === 'isNull' ? { kind: 'isNull', operand, type: BOOLEAN } : createNotNull(operand);
      return { expression: test, type: { kind: 'boolean' } };
    }
    return {
      expression: operand,
      type: operation === 'head' && type.kind === 'list' ? type.element : (column.type as CypherType),
    };
  }

  addCollection(list: Expression, collection: Collection): void {
    this.#collections.set(getIdentity(list), collection);
  }

  /** For a list that a left join can make NULL. */
  removeCollection(list: Expression): void {
    this.#collections.delete(getIdentity(list));
  }

  /** The collection behind `list`, if `relation` still has the keys that select its rows. */
  findCollection(list: Typed, relation: Relation): Collection | undefined {
    const collection = this.#collections.get(getIdentity(list.expression));
    return collection?.keys.every(({ name }) => relation.canRead(name)) ? collection : undefined;
  }
}

function getIdentity(expression: Expression): string | Expression {
  return expression.kind === 'column' ? expression.name : expression;
}
