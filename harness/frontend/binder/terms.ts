import { type Expression, getOperands } from '../../plan/expression.ts';
import { checkLimit } from '../../plan/limits.ts';

/**
 * Enforces the term limit on the expanded tree. Functions such as NULLIF repeat an operand, so nesting them grows it
 * exponentially.
 */
export function countTerms(expression: Expression, initialCount: number): number {
  checkLimit('terms in an expression', initialCount + 1);
  return getOperands(expression).reduce((count, operand) => countTerms(operand, count), initialCount + 1);
}
