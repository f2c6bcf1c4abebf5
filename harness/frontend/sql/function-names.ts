import { AGGREGATE_NAMES } from './aggregates.ts';
import { SCALAR_FUNCTION_NAMES } from './functions/call.ts';

/** The functions that need OVER. */
export const WINDOW_ARGUMENT_COUNTS = new Map<string, readonly [min: number, max: number]>([
  ...['row_number', 'rank', 'dense_rank', 'percent_rank', 'cume_dist'].map((name) => [name, [0, 0]] as const),
  ...['ntile', 'first_value', 'last_value', 'first', 'last'].map((name) => [name, [1, 1]] as const),
  ...['lag', 'lead'].map((name) => [name, [1, 3]] as const),
]);

/** Each function with a lambda, and the part of a comprehension that the lambda gives. */
export const LAMBDA_FUNCTIONS = new Map([
  ...['list_transform', 'list_apply', 'array_transform', 'array_apply'].map(
    (name) => [name, 'result'] as const,
  ),
  ...['list_filter', 'array_filter'].map((name) => [name, 'predicate'] as const),
]);

/** Every function that a statement can call, for suggestions and completion. */
export const FUNCTION_NAMES: readonly string[] = [
  ...new Set([
    ...AGGREGATE_NAMES,
    ...SCALAR_FUNCTION_NAMES,
    ...WINDOW_ARGUMENT_COUNTS.keys(),
    ...LAMBDA_FUNCTIONS.keys(),
    'unnest',
  ]),
].filter((name) => /^\w/.test(name));
