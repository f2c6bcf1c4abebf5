import { compareValues, type Value } from '../../../common/values.ts';
import { createEvaluator } from '../../../execution/evaluate.ts';
import { createScalarFunction, type ScalarFunction } from '../../../execution/scalar-function.ts';
import { toMapKey } from '../../../execution/value-key.ts';
import {
  type ComparisonOperator,
  collectReferencedColumns,
  type Expression,
} from '../../../plan/expression.ts';
import { type Dictionary, openDictionary } from '../storage/dictionary.ts';
import type { StructureData } from '../storage/store.ts';
import { Aggregation, checkCount } from './aggregation.ts';
import { CodeMap, KeyTable, PairMap, ValueMap } from './key-maps.ts';
import { ComputedNeighbors, findLowerBound, NeighborMarks, StoredNeighbors } from './neighbors.ts';
import { PathSearch } from './paths.ts';
import { HashIndex, Rows } from './rows.ts';
import type { Run } from './run.ts';
import { Sorter } from './sorter.ts';

/** Generated code, and the data that it refers to by index. It can be sent to a worker. */
export interface Module {
  /** The body of a function that returns the pipelines. It holds no text from the query. */
  readonly source: string;
  readonly functions: readonly Expression[];
  readonly specs: readonly object[];
}

export interface Pipeline {
  createSink(run: Run): Rows;
  /** Adds the rows of the morsels that `run` claims to `sink`. */
  produce(run: Run, sink: Rows): void;
}

/** The codes that satisfy `column operator value`, as a start and an end. It is empty for a NULL value. */
function findCodeRange(
  dictionary: Dictionary,
  operator: Exclude<ComparisonOperator, '!='>,
  value: Value,
): [number, number] {
  if (value === null) return [0, 0];
  return [
    operator.startsWith('<') ? 0 : dictionary.findBound(value, operator === '>'),
    operator.startsWith('>') ? dictionary.size : dictionary.findBound(value, operator !== '<'),
  ];
}

/** The codes of the values in `list`. */
function findCodes(dictionary: Dictionary, list: readonly Value[] | null): Set<number> {
  return new Set(list?.map((value) => dictionary.encode(value)).filter((code) => code >= 0));
}

function listDistinctElements(list: readonly Value[] | null): Value[] {
  return [...new Map(list?.map((value) => [toMapKey(value), value])).values()].filter(
    (value) => value !== null,
  );
}

/** What generated code can call, by these names. */
const LIBRARY = {
  Aggregation,
  CodeMap,
  ComputedNeighbors,
  HashIndex,
  KeyTable,
  NeighborMarks,
  PairMap,
  PathSearch,
  Rows,
  Sorter,
  StoredNeighbors,
  ValueMap,
  checkCount,
  compareValues,
  findCodeRange,
  findCodes,
  findLowerBound,
  listDistinctElements,
};

/** Compiles `module` against loaded structures. V8 treats them as constants, which removes most array checks. */
export function instantiate(
  { source, functions, specs }: Module,
  structures: readonly StructureData[],
): Pipeline[] {
  const header = `'use strict'; const { ${Object.keys(LIBRARY).join(', ')} } = library;\n`;
  return new Function('library', 'structures', 'functions', 'specs', header + source)(
    LIBRARY,
    structures.map((data) => (ArrayBuffer.isView(data) ? data : openDictionary(data))),
    functions.map(createFunction),
    specs,
  );
}

/** A list iteration takes the values of the columns that it reads, and any other expression those of its operands. */
function createFunction(expression: Expression): ScalarFunction {
  if (expression.kind !== 'comprehension' && expression.kind !== 'reduce')
    return createScalarFunction(expression as never);
  const names = [...collectReferencedColumns(expression)];
  const evaluate = createEvaluator<Value[]>(expression, (name) => {
    const index = names.indexOf(name);
    return (row) => row[index];
  });
  return (...values) => evaluate(values);
}
