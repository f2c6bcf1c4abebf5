import { BOOLEAN, type Value } from '../../../common/values.ts';
import { createEvaluator } from '../../../execution/evaluate.ts';
import {
  createColumnReference,
  createLiteral,
  type Expression,
  getOperands,
  mapOperands,
} from '../../../plan/expression.ts';
import type { SlotValues } from '../../../plan/parameters.ts';
import { isConstant, type Variable } from './pattern.ts';

/** An expression over variables for each of a node's columns. */
export type Columns = Map<string, Expression>;

export function createNotNull(operand: Expression | Variable): Expression {
  const tested = 'kind' in operand ? operand : createColumnReference(operand);
  return { kind: 'not', operand: { kind: 'isNull', operand: tested, type: BOOLEAN }, type: BOOLEAN };
}

/** Evaluates an expression that reads no column. */
export function evaluateConstant(expression: Expression, parameters?: SlotValues): Value {
  return createEvaluator<undefined>(expression, () => () => null, parameters)(undefined);
}

/** Rewrites a plan's expressions to read variables, and gives each constant subexpression a slot. */
export class Substitution {
  /** The expression of each slot that `apply` created. */
  readonly constants = new Map<string, Expression>();
  /** For a left join's output that is NULL only without a match: the join's `matched` variable. */
  readonly #nullFlags = new Map<string, Expression>();

  apply(expression: Expression, columns?: Columns): Expression {
    if (expression.kind === 'column') return columns?.get(expression.name) as Expression;
    if (expression.kind === 'parameter') return this.#createSlot(expression);
    const rewritten = mapOperands(expression, (operand) => this.apply(operand, columns));
    const matched = rewritten.kind === 'isNull' && this.#getNullFlag(rewritten.operand);
    if (matched) return { kind: 'not', operand: matched, type: BOOLEAN };
    const isFoldable =
      expression.kind !== 'literal' &&
      expression.kind !== 'variable' &&
      getOperands(rewritten).every(isConstant);
    return isFoldable ? this.#createSlot(rewritten) : rewritten;
  }

  setNullFlag(variable: Variable, matched: Variable): void {
    this.#nullFlags.set(variable.name, createColumnReference(matched));
  }

  /** An expression that is NULL exactly when `expression` is, and reads less if it can. */
  reduceToNullFlag(expression: Expression): Expression {
    const matched = this.#getNullFlag(expression);
    if (!matched) return expression;
    const branches = [{ when: matched, result: createLiteral(true, BOOLEAN) }];
    return { kind: 'case', branches, otherwise: createLiteral(null, BOOLEAN), type: BOOLEAN };
  }

  listVariables(expression: Expression): Variable[] {
    return expression.kind === 'column'
      ? [expression]
      : getOperands(expression).flatMap((operand) => this.listVariables(operand));
  }

  #getNullFlag(expression: Expression): Expression | undefined {
    return expression.kind === 'column' ? this.#nullFlags.get(expression.name) : undefined;
  }

  /** An expression that fails keeps its place, where it may never be reached. */
  #createSlot(expression: Expression): Expression {
    const expand = (operand: Expression): Expression =>
      operand.kind === 'parameter' ? (this.constants.get(operand.slot) as Expression) : operand;
    const constant = mapOperands(expression, expand);
    try {
      const value = evaluateConstant(constant);
      const slot = `${this.constants.size}`;
      this.constants.set(slot, constant);
      return { kind: 'parameter', slot, value, type: expression.type };
    } catch {
      return expression;
    }
  }
}
