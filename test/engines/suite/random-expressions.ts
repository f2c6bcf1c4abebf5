import { quoteIdentifier, quoteString } from '../../../harness/common/sql-text.ts';
import { BIG_ID, BIGGER_ID } from './fixture.ts';

/** `rounded` is a double whose last digit depends on the engine, so nothing may compare, group or sort it. */
export type Kind = 'integer' | 'decimal' | 'double' | 'string' | 'date' | 'timestamp' | 'boolean' | 'rounded';

export interface Field {
  readonly name: string;
  readonly kind: Kind;
}

/** Derives choices from a list of numbers. The first option is the simplest, so shrinking them shrinks the query. */
export class Choices {
  readonly #numbers: readonly number[];
  #next = 0;

  constructor(numbers: readonly number[]) {
    this.#numbers = numbers;
  }

  nextInteger(count: number) {
    return (this.#numbers[this.#next++] ?? 0) % count;
  }

  oneIn(count: number) {
    return this.nextInteger(count) === count - 1;
  }

  pickOne<Option>(options: readonly Option[]) {
    return options[this.nextInteger(options.length)];
  }

  /** Picks 1 to `maxCount` distinct options. */
  pickSubset<Option>(options: readonly Option[], maxCount: number) {
    return [...new Set(Array.from({ length: 1 + this.nextInteger(maxCount) }, () => this.pickOne(options)))];
  }
}

/** The constants and expression templates that random queries draw from. */
export interface ValueDomain {
  readonly constants: Record<Exclude<Kind, 'rounded'>, readonly (string | number | bigint | boolean)[]>;
  /** A template and its result's kind. `X` and `Y` stand for two columns of the key's kind. */
  readonly forms: Record<Kind, readonly (readonly [string, Kind])[]>;
}

const CONSTANTS: ValueDomain['constants'] = {
  integer: [1, 2, 3, 0, 5, 17.5, 30, -7, BIG_ID, BIGGER_ID],
  decimal: [0, 0.1, 2.25, 10.5, -0.05, 0.1255],
  double: [0, 0.5, 1.5, 2.5, 4, -1],
  string: ['Oslo', 'Lima', 'KNOWS', "O'Neil", '', '～', 'a\\b "c"', 's3'],
  date: ['1990-01-31', '2000-02-29', '1969-12-31T12:00:00'],
  timestamp: ['2020-01-01', '2020-01-01T12:30:00.000001', '1970-01-01'],
  boolean: [true, false],
};

const COMPARISONS = ['>=', '!=', '<', '=', '<=', '>'];

export const getExactFields = (fields: readonly Field[]) => fields.filter(({ kind }) => kind !== 'rounded');

function pickSqlConstant(choices: Choices, domain: ValueDomain, kind: Kind) {
  const value = choices.pickOne(domain.constants[kind as keyof typeof CONSTANTS]);
  return typeof value === 'string' ? quoteString(value) : String(value);
}

export function createRandomPredicate(
  choices: Choices,
  domain: ValueDomain,
  fields: readonly Field[],
  depth = 0,
): unknown {
  if (depth < 2 && choices.oneIn(4)) {
    const parts = [0, 1].map(() => createRandomPredicate(choices, domain, fields, depth + 1));
    return choices.pickOne([{ or: parts }, { and: parts }, { not: parts[0] }]);
  }
  const { name: column, kind } = choices.pickOne(getExactFields(fields));
  const constants = domain.constants[kind as keyof typeof CONSTANTS];
  const sameKindField = choices.pickOne(fields.filter((field) => field.kind === kind));
  const like = () => ({
    column,
    operator: choices.pickOne(['LIKE', 'NOT LIKE']),
    value: choices.pickOne(['%o', '_', 'O%', '%a%', 'a_b%', 's_', '%\\%']),
  });
  return choices.pickOne<() => unknown>([
    () => ({ column, operator: choices.pickOne(COMPARISONS), value: choices.pickOne(constants) }),
    () => ({ column, operator: choices.pickOne(['IS NOT NULL', 'IS NULL']) }),
    () => ({
      column,
      operator: choices.pickOne(['IN', 'NOT IN']),
      value: choices.pickSubset([...constants, null], 4),
    }),
    () =>
      `${quoteIdentifier(column)} ${choices.pickOne([...COMPARISONS, 'IS DISTINCT FROM'])} ${quoteIdentifier(sameKindField.name)}`,
    kind === 'string'
      ? like
      : () => ({
          column,
          operator: 'BETWEEN',
          value: [choices.pickOne(constants), choices.pickOne(constants)],
        }),
    () => {
      const { text, kind: result } = createRandomExpression(choices, domain, fields);
      return result === 'rounded'
        ? `(${text}) IS NOT NULL`
        : `(${text}) ${choices.pickOne(COMPARISONS)} ${pickSqlConstant(choices, domain, result)}`;
    },
  ])();
}

const FORMS: ValueDomain['forms'] = {
  integer: [
    ['X + 1', 'integer'],
    ['X - Y', 'integer'],
    ['X * 2', 'integer'],
    ['X % Y', 'integer'],
    ['abs(X)', 'integer'],
    ['X / Y', 'rounded'],
    ['X % 100 * 0.5', 'decimal'],
    ["'#' || X", 'string'],
  ],
  decimal: [
    ['X + Y', 'decimal'],
    ['1 - X', 'decimal'],
    ['X * 0.5', 'decimal'],
    ['round(X, 1)', 'decimal'],
    ['floor(X)', 'decimal'],
    ['X / 3', 'rounded'],
    ['CAST(X AS INTEGER)', 'integer'],
  ],
  double: [
    ['X + Y', 'double'],
    ['X * 2', 'double'],
    ['round(X)', 'double'],
    ['X / Y', 'rounded'],
  ],
  string: [
    ['X || Y', 'string'],
    ['concat(X, Y)', 'string'],
    ['upper(X)', 'string'],
    ['substring(X, 2, 2)', 'string'],
    ['length(X)', 'integer'],
  ],
  date: [
    ['X + 31', 'date'],
    ['year(X)', 'integer'],
    ['X - Y', 'integer'],
    ['X - INTERVAL 1 DAY', 'timestamp'],
  ],
  timestamp: [
    ['CAST(X AS DATE)', 'date'],
    ['month(X)', 'integer'],
    ['X + INTERVAL 2 DAY', 'timestamp'],
  ],
  boolean: [
    ['NOT X', 'boolean'],
    ['X OR Y', 'boolean'],
    ['CAST(X AS INTEGER)', 'integer'],
  ],
  rounded: [],
};

/** Factors are small, so that nothing overflows 64 bits. */
export const ORDINARY_VALUES: ValueDomain = { constants: CONSTANTS, forms: FORMS };

/** `first` is the SQL for `X`, and `fields` are the candidates for `Y`. */
export function applyRandomForm(
  choices: Choices,
  domain: ValueDomain,
  first: { readonly text: string; readonly kind: Kind },
  fields: readonly Field[],
) {
  const { kind } = first;
  const sameKindField = choices.pickOne(fields.filter((field) => field.kind === kind));
  const [form, result] = choices.pickOne<readonly [string, Kind]>([
    ...domain.forms[kind],
    ['coalesce(X, Y)', kind],
    ['CASE WHEN X < Y THEN Y WHEN X IS NOT NULL THEN X END', kind],
    ['X <= Y', 'boolean'],
  ]);
  const second = sameKindField ? quoteIdentifier(sameKindField.name) : first.text;
  return {
    text: form.replace(/\b[XY]\b/g, (letter) => (letter === 'X' ? first.text : second)),
    kind: result,
  };
}

export function createRandomExpression(choices: Choices, domain: ValueDomain, fields: readonly Field[]) {
  const { name, kind } = choices.pickOne(getExactFields(fields));
  return applyRandomForm(choices, domain, { text: quoteIdentifier(name), kind }, fields);
}

/** `X` is a column of one side of a join, and `Y` one of the other. Many are true for a NULL. */
const CROSS_SIDE_FORMS = [
  'X IS NOT DISTINCT FROM Y',
  'X IS DISTINCT FROM Y',
  'X <= Y',
  'X <> Y',
  'X = Y OR X IS NULL',
  'X IS NULL',
  'X IS NULL OR Y IS NULL',
  '(X IS NULL) = (Y IS NULL)',
  'coalesce(X, Y) = Y',
  '(X < Y) IS NOT TRUE',
  '(X >= X) IS TRUE',
  'CASE WHEN X IS NULL THEN Y IS NOT NULL ELSE X > Y END',
];

/** A join condition over both sides. */
export function createCrossSideCondition(
  choices: Choices,
  domain: ValueDomain,
  left: readonly Field[],
  right: readonly Field[],
): unknown {
  const pairs = getExactFields(left).flatMap((first) =>
    right.filter(({ kind }) => kind === first.kind).map((second) => [first.name, second.name]),
  );
  const createTerm = () => {
    if (pairs.length === 0 || choices.oneIn(4))
      return createRandomPredicate(choices, domain, [...left, ...right]);
    const names = choices.pickOne(pairs).map(quoteIdentifier);
    if (choices.oneIn(3)) names.reverse();
    return choices.pickOne(CROSS_SIDE_FORMS).replace(/\b[XY]\b/g, (letter) => names[letter === 'X' ? 0 : 1]);
  };
  return choices.oneIn(4) ? { [choices.pickOne(['and', 'or'])]: [createTerm(), createTerm()] } : createTerm();
}
