import type { Place } from '../common/errors.ts';
import type { Value, ValueType } from '../common/values.ts';
import type { DatasetSchema } from '../plan/dataset-schema.ts';
import type { Expression } from '../plan/expression.ts';
import type { PlanNode } from '../plan/nodes.ts';
import type { ParameterValues } from './parameters/values.ts';

/** Resolves `$name` during binding. Each method throws an InputError at `location` for a missing or unfit value. */
export interface ParameterResolver {
  /** The type of the value by itself, for a use that implies none. Undefined for NULL or an empty list. */
  inferType(name: string, location: Place): ValueType | undefined;
  /** A `parameter` expression for the value converted to `type`. */
  createReference(name: string, type: ValueType, location: Place): Expression;
  /** The value itself, where the plan's structure depends on it (LIMIT, hops). Another value gets another plan. */
  getConstant(name: string, type: ValueType, location: Place): Value;
}

/** A parsed query, in any notation, that is not yet bound to a dataset. */
export interface ParsedQuery {
  readonly id: string;
  readonly description?: string;
  /** The names of its parameters, in order of first use. */
  readonly parameterNames?: readonly string[];
  /** Set by `withParameters`: the query without values, whose plans all its parameter sets share. */
  readonly template?: ParsedQuery;
  readonly parameters?: ParameterValues;
  /** What `bindQuery` calls. */
  bind(dataset: DatasetSchema, parameters?: ParameterResolver): PlanNode;
}
