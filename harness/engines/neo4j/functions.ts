import type { ScalarDialect } from '../../codegen/cypher/dialect.ts';
import { type Field, INT64_SAFE_BOUND } from '../../codegen/cypher/field.ts';
import {
  createCall,
  createCase,
  createConditional,
  createConstant,
  createIsNull,
  createList,
  createOperation,
  createProperty,
  createSubscript,
  createVariable,
  type Operand,
  type Syntax,
  toSyntax,
} from '../../codegen/cypher/syntax.ts';
import type { Value } from '../../common/values.ts';
import { SINGLE_CODE_POINT_UPPERCASE } from '../../plan/uppercase-letters.ts';

export const INTEGER_TOO_WIDE_REASON = 'a number needs more than the 64 bits that Neo4j has';

const SECONDS_PER_DAY = 86_400;
/** Java counts characters in 32 bits, and adds a substring's start to its length. */
const MAX_STRING_LENGTH = 2 ** 30 - 1;
const [VALUE, CHARACTER, TEXT] = ['v', 'c', 's'].map(createVariable);

export function isTooWide(value: Value): boolean {
  return typeof value === 'bigint' && BigInt.asIntN(64, value) !== value;
}

/** Whether `text` is ASCII that needs no escape. */
export function isPlainText(text: string): boolean {
  return /^[\w .,:#/-]*$/.test(text);
}

/** Evaluates `result` with `VALUE` bound to `value`, which is computed once. It is NULL if `value` is NULL. */
function createLetBinding(value: Operand, result: Syntax): Syntax {
  const predicate = createOperation('NOT', createIsNull(VALUE));
  return createSubscript(
    { kind: 'comprehension', variable: 'v', list: createList(value), predicate, result },
    0,
  );
}

/** An expression that raises a 64-bit overflow. It depends on `value`, which prevents constant folding. */
function createOverflowTrigger(value: Syntax): Syntax {
  return createOperation('+', 2n ** 63n - 1n, createCall('size', createCall('toString', value)));
}

function createDouble(value: number): Syntax {
  return createConstant(value, 'double');
}

/** Neo4j puts -0 before 0. */
function normalizeNegativeZero(field: Field): Syntax {
  return createOperation('+', field, createDouble(0));
}

/** Replaces each `CHARACTER` of `VALUE`. */
function mapCharacters(replacement: Syntax): Syntax {
  const indexes = createCall('range', 0, createOperation('-', createCall('size', VALUE), 1));
  const list: Syntax = {
    kind: 'comprehension',
    variable: 'i',
    list: indexes,
    result: createCall('substring', VALUE, createVariable('i'), 1),
  };
  const result = createOperation('+', TEXT, replacement);
  return { kind: 'reduce', accumulator: 's', initial: toSyntax(''), variable: 'c', list, result };
}

/** Java turns some letters into several, as ß into SS. The language maps one to one. */
function compileUpper([text]: readonly Field[]): Syntax {
  const mapOneToOne = (operand: Syntax): Syntax[] => {
    const upper = createCall('toUpper', operand);
    return [createOperation('=', createCall('size', upper), createCall('size', operand)), upper];
  };
  const exceptions = [...SINGLE_CODE_POINT_UPPERCASE].map((capital) => [
    createOperation('=', CHARACTER, capital.toLowerCase()),
    capital,
  ]);
  const letter = createCase([mapOneToOne(CHARACTER), ...exceptions], CHARACTER);
  return createLetBinding(text, createCase([mapOneToOne(VALUE)], mapCharacters(letter)));
}

/**
 * Neo4j orders stored strings by their bytes, but bound and computed ones by UTF-16, where U+10000 comes before
 * U+E000. With U+FFFF put before each letter from U+FFFF up, the two orders are one.
 */
const BYTE_ORDER_KEY = createConditional(
  createOperation('=~', VALUE, String.raw`[\x{0}-\x{FFFE}]*`),
  VALUE,
  mapCharacters(
    createCase(
      [
        [createOperation('=~', CHARACTER, String.raw`[\x{0}-\x{FFFE}]`), CHARACTER],
        [createOperation('=', CHARACTER, '\uFFFF'), '\uFFFF '],
      ],
      createOperation('+', '\uFFFF', CHARACTER),
    ),
  ),
);

function createDateTime(days: Syntax): Syntax {
  return createCall('datetime.fromepoch', createOperation('*', days, SECONDS_PER_DAY), 0);
}

/** Neo4j has integers of 64 bits only, so `wide` is one of those or an error. A struct is a list of its fields. */
export const neo4jFunctions: ScalarDialect = {
  lacksWideColumns: true,
  iteratesLists: true,
  functions: {
    concat: (operands) => createOperation('+', ...operands),
    length: ([text]) => createCall('size', text),
    upper: compileUpper,
    // Java gives İ a dot, and Σ another form at the end of a word.
    lower: ([text]) =>
      createCall('toLower', createCall('replace', createCall('replace', text, 'İ', 'i'), 'Σ', 'σ')),
    substring([text], [, ...bounds]): Syntax {
      const [start, length = MAX_STRING_LENGTH] = bounds.map((bound) =>
        Math.min(Number(bound.kind === 'literal' && bound.value), MAX_STRING_LENGTH),
      );
      return createCall('substring', text, start - 1, length);
    },
    contains: (operands) => createOperation('CONTAINS', ...operands),
    split: (operands) => createCall('split', ...operands),
    to_string: ([value]) => createCall('toString', value),
    exp: ([value]) => createCall('exp', value),
    ln: ([value]) => createCall('log', value),
    list_contains: ([list, value]) => createOperation('IN', value, list),
    list_concat: (lists) => createOperation('+', ...lists),
    list_overlaps([left, right]): Syntax {
      const element = createVariable('y');
      const predicate = createOperation('IN', element, VALUE);
      const common: Syntax = {
        kind: 'comprehension',
        variable: 'y',
        list: left.syntax,
        predicate,
        result: element,
      };
      return createLetBinding(right, createOperation('>', createCall('size', common), 0));
    },
    list_reverse: ([list]) => createCall('reverse', list),
  },
  compileInList: (operand, values, storage) =>
    createOperation('IN', operand, { kind: 'constantList', values, storage }),
  compileCast(operand, storage): Syntax {
    if (storage === 'wide') return toSyntax(operand);
    if (storage !== 'integer') return createCall(storage === 'string' ? 'toString' : 'toFloat', operand);
    const isInRange = createOperation('<', createCall('abs', VALUE), createDouble(INT64_SAFE_BOUND));
    return createLetBinding(
      operand,
      createConditional(isInRange, createCall('toInteger', VALUE), createOverflowTrigger(VALUE)),
    );
  },
  // Neo4j's `abs` returns the minimum 64-bit integer unchanged.
  compileAbs: (field) =>
    field.storage === 'double' || field.bound < INT64_SAFE_BOUND
      ? createCall('abs', field)
      : createLetBinding(
          field,
          createConditional(createOperation('<', VALUE, 0), createOperation('-', 0, VALUE), VALUE),
        ),
  compileSumOrAverage(func, { syntax, storage }, distinct): Syntax {
    const [sum, count] = ['sum', 'count'].map(
      (name): Syntax => ({ kind: 'call', name, operands: [syntax], distinct }),
    );
    // Neo4j's `avg` is a running mean, which rounds at every row, and its `sum` turns to floats on overflow.
    const exact =
      storage === 'double'
        ? sum
        : createConditional(createOperation('IS :: INTEGER', sum), sum, createOverflowTrigger(sum));
    const result = func === 'avg' ? createOperation('/', createCall('toFloat', exact), count) : exact;
    return createConditional(createOperation('>', count, 0), result);
  },
  compileMinOrMax: (func, field) =>
    field.storage === 'string' && !field.property
      ? createSubscript(createCall(func, createLetBinding(field, createList(BYTE_ORDER_KEY, VALUE))), 1)
      : createCall(func, field),
  compileStruct: (fields) => createList(...fields),
  compileStructField: createSubscript,
  compileListElement: createSubscript,
  compileSortKey(field): Syntax {
    if (field.storage === 'double') return normalizeNegativeZero(field);
    return field.storage === 'string' && !field.property
      ? createLetBinding(field, BYTE_ORDER_KEY)
      : field.syntax;
  },
  compileComparands(left, right): Syntax[] {
    if (left.storage === 'double') return [left, right].map(normalizeNegativeZero);
    // Against ASCII, byte order and UTF-16 order agree.
    const isPlain =
      (left.property && right.property) ||
      (right.syntax.kind === 'constant' && isPlainText(String(right.syntax.value)));
    return [left, right].map((field) => (isPlain ? field.syntax : createLetBinding(field, BYTE_ORDER_KEY)));
  },
  compileRoundDouble(value, digits): Syntax {
    const factor = createOperation('^', createDouble(10), digits);
    const scaled = createOperation('*', VALUE, factor);
    const isInRange = createOperation('<', createCall('abs', scaled), createDouble(Number.POSITIVE_INFINITY));
    const rounded = createOperation('/', createCall('round', scaled, 0, 'HALF_UP'), factor);
    return createLetBinding(value, createConditional(isInRange, rounded, VALUE));
  },
  compileDatePart: (part, days) => createLetBinding(days, createProperty(createDateTime(VALUE), part)),
  compileAddMonths(days, months): Syntax {
    const duration = createLetBinding(
      months,
      createCall('duration', { kind: 'map', entries: { months: VALUE } }),
    );
    const time = createOperation('+', createLetBinding(days, createDateTime(VALUE)), duration);
    return createOperation('/', createProperty(time, 'epochSeconds'), SECONDS_PER_DAY);
  },
  getUnsupportedReason(expression): string | undefined {
    if (expression.kind === 'call' && ['split', 'substring'].includes(expression.name)) {
      const isConstant = expression.operands
        .slice(1)
        .every((operand) => operand.kind === 'literal' && operand.value !== '' && operand.value !== null);
      if (!isConstant) return `${expression.name} needs non-empty constants after its first operand`;
    }
    const values =
      expression.kind === 'literal' ? [expression.value] : expression.kind === 'in' ? expression.values : [];
    return values.some(isTooWide) ? INTEGER_TOO_WIDE_REASON : undefined;
  },
};
