import type { ScalarDialect } from '../../codegen/cypher/dialect.ts';
import type { Field } from '../../codegen/cypher/field.ts';
import {
  createCall,
  createCase,
  createConditional,
  createConstant,
  createIsNull,
  createOperation,
  createVariable,
  type Operand,
  type Storage,
  type Syntax,
  toSyntax,
} from '../../codegen/cypher/syntax.ts';
import { createListType, INTEGER, type Value } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import { getTypeName } from './constants.ts';

/** The most repeats that a regular expression may ask for. */
const MAX_REGEX_REPEAT = 1000;

export const MAX_PLAIN_LIST_LENGTH = 300;

const EPOCH_DATE = createCall('date', '1970-01-01');
const ELEMENT = createVariable('x');

function compileCast(operand: Operand, storage: Storage): Syntax {
  return { kind: 'cast', operand: toSyntax(operand), typeName: getTypeName(storage) };
}

/** IN searches its list from the start for each row, so many integers are first split by their remainder. */
function compileInList(operand: Syntax, values: readonly Value[], storage: Storage): Syntax {
  if (storage !== 'integer' || values.length <= MAX_PLAIN_LIST_LENGTH)
    return createOperation('IN', operand, { kind: 'constantList', values, storage });
  // Odd, and no multiple of 5, since keys often step by powers of 2 or 10.
  const bucketCount = 10 * Math.ceil(values.length / 20) + 3;
  const buckets = Array.from({ length: bucketCount }, (): Value[] => []);
  for (const value of values) {
    const remainder =
      typeof value === 'bigint' ? Number(value % BigInt(bucketCount)) : (value as number) % bucketCount;
    buckets[Math.abs(remainder)].push(value);
  }
  const lists: Syntax = { kind: 'constantList', values: buckets, storage: createListType(INTEGER) };
  const bucketIndex = createCall('abs', createOperation('%', operand, bucketCount));
  return createCall('list_contains', compileListElement(lists, bucketIndex), operand);
}

function compileListElement(list: Syntax, index: Syntax): Syntax {
  return createCall('list_extract', list, createOperation('+', index, 1));
}

function getSmallConstant(operand: Expression | undefined, min: number): number | undefined {
  const value = operand?.kind === 'literal' ? operand.value : undefined;
  return typeof value === 'number' && value >= min && value <= MAX_REGEX_REPEAT ? value : undefined;
}

/** Ladybug's `list_contains` is never NULL for a NULL element, and its `size` counts those. */
function compileListContains([list, value]: readonly Field[]): Syntax {
  const nulls = createCall('list_filter', list, {
    kind: 'lambda',
    variable: 'x',
    result: createIsNull(ELEMENT),
  });
  const outcome = createCase([
    [createOperation('=', createCall('size', list), 0), false],
    [createOperation('OR', createIsNull(list), createIsNull(value)), createConstant(null, 'boolean')],
    [createCall('list_contains', list, value), true],
    [createOperation('=', createCall('size', nulls), 0), false],
  ]);
  return createOperation('=', outcome, true);
}

/** `string_split` drops empty parts, so each part gets a prefix, which is then removed. */
function compileSplit([text, separator]: readonly Field[]): Syntax {
  const prefixed = createCall(
    'concat',
    'x',
    createCall('replace', text, separator, createCall('concat', separator, 'x')),
  );
  const result = createCall('regexp_replace', ELEMENT, '^x', '');
  const parts = createCall('list_transform', createCall('string_split', prefixed, separator), {
    kind: 'lambda',
    variable: 'x',
    result,
  });
  return text.nullable ? createConditional(createOperation('NOT', createIsNull(text)), parts) : parts;
}

function createDirectCall(name: string): (operands: readonly Field[]) => Syntax {
  return (operands) => createCall(name, ...operands);
}

export const ladybugFunctions: ScalarDialect = {
  functions: {
    concat: createDirectCall('concat'),
    lower: createDirectCall('lower'),
    upper: createDirectCall('upper'),
    replace: createDirectCall('replace'),
    ln: createDirectCall('ln'),
    power: createDirectCall('pow'),
    // Ladybug's own `size` and `substring` count graphemes, and SQL code points.
    length: ([text]) => createCall('size', createCall('regexp_replace', text, '(?s).', '.', 'g')),
    substring([text], [, start, length]): Syntax {
      const lengthQuantifier = length ? `{0,${getSmallConstant(length, 0)}}` : '*';
      const skipCount = (getSmallConstant(start, 1) as number) - 1;
      return createCall('regexp_extract', text, `(?s)^.{0,${skipCount}}(.${lengthQuantifier})`, 1);
    },
    // CONTAINS is false for an empty search.
    contains: ([text, search]) =>
      createOperation(
        'OR',
        createOperation('CONTAINS', text, search),
        createOperation('STARTS WITH', text, search),
      ),
    to_string: ([value]) => compileCast(value, 'string'),
    split: compileSplit,
    regexp_full_match: (operands) => createOperation('=~', ...operands),
    list_contains: compileListContains,
    list_concat: createDirectCall('list_concat'),
    list_overlaps(lists): Syntax {
      const countDistinct = (list: Operand): Syntax => createCall('size', createCall('list_distinct', list));
      const total = createOperation('+', ...lists.map(countDistinct));
      return createOperation('<', countDistinct(createCall('list_concat', ...lists)), total);
    },
  },
  compileInList,
  compileCast,
  compileListElement,
  compileAbs: (field) => createCall('abs', field),
  compileSumOrAverage: (name, { syntax }, distinct) => ({ kind: 'call', name, operands: [syntax], distinct }),
  compileMinOrMax: (func, field) => createCall(func, field),
  compileListSort: (list) => createCall('list_sort', list),
  compileStruct: (fields) => ({
    kind: 'map',
    entries: Object.fromEntries(fields.map((field, index) => [`f${index}`, field])),
  }),
  compileStructField: (struct, index) => createCall('struct_extract', struct, `f${index}`),
  // Ladybug sorts -0 before 0.
  compileSortKey: ({ syntax, storage }) =>
    storage === 'double' ? createOperation('+', syntax, createConstant(0, storage)) : syntax,
  compileComparands: (left, right) => [left.syntax, right.syntax],
  compileRoundDouble(value, digits): Syntax {
    const rounded = createCall('round', value, digits);
    if (value.bound * 10 ** digits.bound < 1e308) return rounded;
    const isInRange = createOperation(
      '<=',
      createCall('abs', rounded),
      createConstant(Number.MAX_VALUE, 'double'),
    );
    return createConditional(isInRange, rounded, value);
  },
  compileDatePart: (part, days) => createCall('date_part', part, createOperation('+', EPOCH_DATE, days)),
  compileAddMonths: (days, months) =>
    createOperation('-', createOperation('+', EPOCH_DATE, days, createCall('to_months', months)), EPOCH_DATE),
  getUnsupportedReason(expression): string | undefined {
    if (expression.kind !== 'call') return undefined;
    const [, second, third] = expression.operands;
    if (
      expression.name === 'split' &&
      !(second.kind === 'literal' && /^[ -wyz|~]$/.test(String(second.value)))
    )
      return 'split needs a constant separator of one ASCII character';
    if (
      expression.name === 'regexp_full_match' &&
      second.kind === 'literal' &&
      String(second.value).includes('\\\\')
    )
      return 'it reads an escaped backslash in a regular expression as a single one';
    if (expression.name !== 'substring') return undefined;
    if (getSmallConstant(second, 1) !== undefined && (!third || getSmallConstant(third, 0) !== undefined))
      return undefined;
    return `substring needs a constant start from 1 and a constant length, of at most ${MAX_REGEX_REPEAT}`;
  },
};
