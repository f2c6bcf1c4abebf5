import type { Dataset } from '../../catalog/dataset.ts';
import { analyzeDataBounds } from '../../codegen/data-bounds.ts';
import { compileStatement } from '../../codegen/sql/compile.ts';
import { getPlaceholderValues } from '../../codegen/sql/parameters.ts';
import {
  createCall,
  createCast,
  createSelect,
  numberColumns,
  type SqlQuery,
} from '../../codegen/sql/syntax.ts';
import { type Batch, createBatchFromRows } from '../../common/batch.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { createListType } from '../../common/values.ts';
import { selectStorageTypeName } from '../../duckdb/write.ts';
import type { InputNode, PlanNode } from '../../plan/nodes.ts';
import { listNodes } from '../../plan/walk.ts';
import type { RunContext } from '../engine.ts';
import { formatTextColumns, type TextCell } from '../server/text-cells.ts';
import { POSTGRES, POSTGRES_WIDE } from './dialect.ts';
import { castCollated } from './functions.ts';

export interface Statement {
  readonly text: string;
  /** A cell for each parameter, and an array for each column of an exchange input. */
  readonly values: (TextCell | TextCell[])[];
  readonly handOverMs: number;
}

/** Exchange inputs are sent as array parameters: that takes one round trip, and the planner sees their length. */
export function buildStatement(
  plan: PlanNode,
  dataset: Dataset,
  { inputs, parameters }: Partial<RunContext> = {},
  isWide = false,
): Statement {
  const arrays = new Map<string, TextCell[]>();
  let handOverMs = 0;

  const input = ({ slot, schema }: InputNode): SqlQuery => {
    const startTime = performance.now();
    const batch = inputs?.get(slot) ?? createBatchFromRows(schema, []);
    const keys = schema.map((_, index) => `\0${index} ${slot}`);
    if (!arrays.has(keys[0]))
      for (const [index, cells] of formatCells(batch).entries()) arrays.set(keys[index], cells);
    const columns = schema.map(({ type }, index) => {
      const array = { kind: 'placeholder', key: keys[index] } as const;
      const isWideColumn = selectStorageTypeName(type, batch.vectors[index]) === 'HUGEINT';
      return createCall(
        'unnest',
        isWideColumn ? createCast(array, 'NUMERIC[]') : castCollated(array, createListType(type)),
      );
    });
    handOverMs += performance.now() - startTime;
    return createSelect(numberColumns(columns));
  };
  const formatParameter = (slot: string): TextCell => {
    const [{ type, value }] = getPlaceholderValues(plan, [slot], parameters);
    return formatCells(createBatchFromRows([{ name: slot, type }], [[value]]))[0][0];
  };
  // NUMERIC does not overflow, so a plan that may exceed the language's ranges needs explicit checks on the first
  // attempt.
  const bounds = analyzeDataBounds(dataset, inputs);
  const dialect =
    isWide || listNodes(plan).some((node) => bounds.canNodeOverflow(node)) ? POSTGRES_WIDE : POSTGRES;
  const { text, placeholderKeys } = compileStatement(plan, dataset, { ...dialect, input });
  return { text, values: placeholderKeys.map((key) => arrays.get(key) ?? formatParameter(key)), handOverMs };
}

function formatCells(batch: Batch): TextCell[][] {
  const columns = formatTextColumns(batch);
  if (
    batch.schema.some(
      ({ type }, index) => type.kind === 'string' && columns[index].some((cell) => cell?.includes('\0')),
    )
  )
    throw new UnsupportedError('PostgreSQL cannot hold a string with a NUL character');
  return columns;
}
