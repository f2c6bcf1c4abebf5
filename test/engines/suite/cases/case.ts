import type { LiteralRows } from '../answers.ts';
import type { Step } from '../build-query.ts';

/** A rule of the language, a query that shows it, its answer on the fixture and, where they matter, its column names. */
export type Case = readonly [rule: string, query: Step, rows: LiteralRows, columns?: readonly string[]];

/** The rows of an answer with one column. */
export const createColumnRows = (...cells: unknown[]) => cells.map((cell) => [cell]);
