import { InputError, type Place } from '../../common/errors.ts';
import { compareValues, type Value, type ValueType } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import type { SlotValues } from '../../plan/parameters.ts';
import type { ParameterResolver } from '../parsed-query.ts';
import { getSlotName, ValueResolver } from './resolver.ts';
import type { ParameterValues } from './values.ts';

/** Repeats one call of a binder. Returns whether the binder would have continued in the same way. */
type Check = (resolver: ParameterResolver, slotValues: Map<string, Value>) => boolean;

/** Records what binding learned from the parameter values, to tell whether other values would give the same plan. */
export class RecordingResolver implements ParameterResolver {
  readonly #resolver: ParameterResolver;
  /** Keyed by method and arguments, since a binder may repeat a call. */
  readonly #checks = new Map<string, Check>();

  constructor(resolver: ParameterResolver) {
    this.#resolver = resolver;
  }

  inferType(name: string, location: Place): ValueType | undefined {
    return this.#record(
      `type ${name}`,
      (resolver) => resolver.inferType(name, location),
      (type, expected) => type === expected || JSON.stringify(type) === JSON.stringify(expected),
    );
  }

  createReference(name: string, type: ValueType, location: Place): Expression {
    const slot = getSlotName(name, type);
    const value = this.#record(
      `reference ${slot}`,
      (resolver) => resolver.getConstant(name, type, location),
      (newValue, _, slotValues) => Boolean(slotValues.set(slot, newValue)),
    );
    return { kind: 'parameter', slot, value, type };
  }

  getConstant(name: string, type: ValueType, location: Place): Value {
    return this.#record(
      `constant ${getSlotName(name, type)}`,
      (resolver) => resolver.getConstant(name, type, location),
      (value, expected) => compareValues(value, expected) === 0,
    );
  }

  /** The slot values for `values`, or undefined if binding with them could give another plan or an error. */
  replay(values: ParameterValues): SlotValues | undefined {
    const resolver = new ValueResolver(values);
    const slotValues = new Map<string, Value>();
    for (const check of this.#checks.values()) if (!check(resolver, slotValues)) return undefined;
    return slotValues;
  }

  /** A failed call is recorded too, because a binder may then try another type. */
  #record<Result>(
    key: string,
    call: (resolver: ParameterResolver) => Result,
    accept: (result: Result, expected: Result, slotValues: Map<string, Value>) => boolean,
  ): Result {
    const expected = captureInputError(call, this.#resolver);
    this.#checks.set(key, (resolver, slotValues) => {
      const result = captureInputError(call, resolver);
      if (result instanceof InputError)
        return expected instanceof InputError && result.code === expected.code;
      return !(expected instanceof InputError) && accept(result, expected, slotValues);
    });
    if (expected instanceof InputError) throw expected;
    return expected;
  }
}

function captureInputError<Result>(
  call: (resolver: ParameterResolver) => Result,
  resolver: ParameterResolver,
): Result | InputError {
  try {
    return call(resolver);
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}
