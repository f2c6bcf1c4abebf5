import { InputError } from '../../common/errors.ts';
import {
  createListType,
  getDecimalScale,
  INTEGER,
  isNumeric,
  TIMESTAMP,
  type ValueType,
} from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import type { ParameterResolver } from '../parsed-query.ts';

/** Binds `$name` at the type `hint` if its value fits that, and else at its own. The caller locates errors. */
export function bindParameter(
  name: string,
  hint: ValueType | undefined,
  resolver: ParameterResolver | undefined,
  isConstant: boolean,
): Expression {
  if (!resolver) throw new InputError('missing_parameter', `no value was given for the parameter "${name}"`);
  const bindAs = (type: ValueType): Expression =>
    isConstant
      ? createLiteral(resolver.getConstant(name, type, {}), type)
      : resolver.createReference(name, type, {});
  const inferred = hint?.kind === 'string' ? hint : resolver.inferType(name, {});
  const [type, fallback] = listCandidateTypes(hint, inferred);
  try {
    return bindAs(type);
  } catch (error) {
    if (fallback && error instanceof InputError) return bindAs(fallback);
    throw error;
  }
}

function listCandidateTypes(
  hint: ValueType | undefined,
  inferred: ValueType | undefined,
): readonly ValueType[] {
  if (!hint || !inferred) return [hint ?? inferred ?? INTEGER];
  if (hint.kind === 'list' && inferred.kind === 'list')
    return listCandidateTypes(hint.element, inferred.element).map(createListType);
  if (hint.kind === 'date') return inferred.kind === 'timestamp' ? [inferred] : [hint, TIMESTAMP];
  if (hint.kind === 'double' || !isNumeric(hint) || !isNumeric(inferred)) return [hint];
  // A number is never narrowed.
  return inferred.kind !== 'double' && hint.kind === 'decimal' && getDecimalScale(inferred) <= hint.scale
    ? [hint, inferred]
    : [inferred];
}
