import { InputError } from '../common/errors.ts';

/** The maximum number of digits in a decimal. */
export const MAX_PRECISION = 38;

/** The largest query that is accepted. docs/query-language.md states the same figures. */
export const LIMITS = {
  operations: 500,
  'levels of nesting': 200,
  'characters in an expression': 100_000,
  'characters in a SQL statement': 1_000_000,
  'tables and subqueries in a SQL statement': 1000,
  'terms in an expression': 100_000,
  'values in an IN list': 100_000,
  hops: 100_000,
} as const;

export function checkLimit(limitName: keyof typeof LIMITS, count: number): void {
  if (count > LIMITS[limitName])
    throw new InputError('too_large', `more than the limit of ${LIMITS[limitName]} ${limitName}`);
}
