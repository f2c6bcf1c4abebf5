import { distance } from 'fastest-levenshtein';
import { InputError, type Place, suggestName } from '../../common/errors.ts';
import { formatTypeName, type Value, type ValueType } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import { inlineParameters } from '../../plan/parameters.ts';
import type { ParameterResolver, ParsedQuery } from '../parsed-query.ts';
import { convertValue, inferValueType, type ParameterValue, type ParameterValues } from './values.ts';

/** Resolves parameters from `values`, which may hold names that the query does not use. */
export class ValueResolver implements ParameterResolver {
  readonly #values: ParameterValues;
  readonly #usedNames: readonly string[];

  /** `usedNames` are the query's parameter names, which are never suggested as misspellings. */
  constructor(values: ParameterValues, usedNames: readonly string[] = []) {
    this.#usedNames = usedNames;
    this.#values = values;
  }

  inferType(name: string, location: Place): ValueType | undefined {
    return this.#resolve(name, location, inferValueType);
  }

  createReference(name: string, type: ValueType, location: Place): Expression {
    const value = this.#resolve(name, location, (input) => convertValue(input, type));
    return { kind: 'parameter', slot: getSlotName(name, type), value, type };
  }

  getConstant(name: string, type: ValueType, location: Place): Value {
    return this.#resolve(name, location, (input) => convertValue(input, type));
  }

  #resolve<Result>(name: string, location: Place, read: (value: ParameterValue) => Result): Result {
    const value = getParameterValue(this.#values, name);
    if (value === undefined) {
      const isSimilar = (givenName: string): boolean =>
        distance(givenName.toLowerCase(), name.toLowerCase()) <= name.length / 4 &&
        !this.#usedNames.includes(givenName);
      const similarName = Object.keys(this.#values).find(isSimilar);
      throw new InputError('missing_parameter', `no value was given for the parameter "${name}"`, {
        place: location,
        suggestion: similarName
          ? `Is "${similarName}" a misspelling of it?`
          : `Pass it as --param ${name}=VALUE, or in "parameters".`,
      });
    }
    try {
      return read(value);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const { code, reason, suggestion } = error;
      throw new InputError(code, `parameter "${name}": ${reason}`, { place: location, suggestion });
    }
  }
}

function getParameterValue(values: ParameterValues, name: string): ParameterValue | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

/** A parameter has one slot for each type at which it is used. */
export function getSlotName(name: string, type: ValueType): string {
  const hasFields = formatTypeName(type).match(/map|struct/);
  return `${name}:${hasFields ? JSON.stringify(type) : formatTypeName(type)}`;
}

/** `query` with values for its parameters, which add to or replace those that it has. */
export function withParameters(query: ParsedQuery, values: ParameterValues): ParsedQuery {
  const { id, description, parameterNames, template = query } = query;
  const parameters = { ...query.parameters, ...values };
  return {
    id,
    description,
    parameterNames,
    template,
    parameters,
    bind: (dataset) =>
      inlineParameters(template.bind(dataset, new ValueResolver(parameters, parameterNames))),
  };
}

/** Throws for the first of `names` that none of `queries` uses, since it is probably misspelled. */
export function checkParameterNames(
  queries: readonly ParsedQuery[],
  names: readonly string[],
  location?: Place,
): void {
  const unusedName = names.find((name) => !queries.some((query) => query.parameterNames?.includes(name)));
  if (unusedName === undefined) return;
  const knownNames = queries.flatMap((query) => query.parameterNames ?? []);
  const missingNames = knownNames.filter((name) => !names.includes(name));
  throw new InputError('unknown_parameter', `the query has no parameter "${unusedName}"`, {
    place: location,
    suggestion: suggestName(unusedName, missingNames.length > 0 ? missingNames : knownNames),
  });
}

/** The values that `query` uses, in order of first use, or undefined if it has none. */
export function getUsedParameters({ parameterNames, parameters }: ParsedQuery): ParameterValues | undefined {
  if (!parameters || !parameterNames?.length) return undefined;
  return Object.fromEntries(
    parameterNames.map((name) => [name, getParameterValue(parameters, name) ?? null]),
  );
}
