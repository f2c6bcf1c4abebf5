import { STRING } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { ExpressionContext } from '../context.ts';
import type { Typed } from '../types.ts';
import { dispatch } from './coercion.ts';
import { tryRetypeParameter } from './parameters.ts';
import { expectKind, liftExpression, NUMBER_KINDS } from './typed.ts';

export interface FunctionDefinition {
  readonly minArguments: number;
  readonly maxArguments: number;
  /** `usage` names the function in errors. */
  bind(operands: readonly Typed[], usage: string, context: ExpressionContext): Typed;
}

/** By the name as documented. Calls match it in any case. */
export type FunctionTable = Readonly<Record<string, FunctionDefinition>>;

/** A function that gives NULL for a NULL argument. `apply` sees no variant. */
export function defineFunction(
  minArguments: number,
  maxArguments: number,
  apply: FunctionDefinition['bind'],
): FunctionDefinition {
  return {
    minArguments,
    maxArguments,
    bind: (operands, usage, context) => dispatch(operands, (...values) => apply(values, usage, context)),
  };
}

/** A function of scalars, of which the last `optionalCount` may be omitted. */
export function defineScalarFunction(
  kinds: readonly ('string' | 'integer' | 'number')[],
  apply: (...operands: Expression[]) => Expression,
  optionalCount = 0,
): FunctionDefinition {
  return defineFunction(kinds.length - optionalCount, kinds.length, (operands, usage) => {
    const expressions = operands.map((operand, index) => {
      const kind = kinds[index];
      const value = kind === 'string' ? tryRetypeParameter(operand, STRING) : operand;
      return expectKind(value, usage, ...(kind === 'number' ? NUMBER_KINDS : [kind])).expression;
    });
    return liftExpression(apply(...expressions));
  });
}
