import { DOUBLE, INTEGER, STRING } from '../../common/values.ts';
import type { Expression } from '../../plan/expression.ts';
import type { SortKey } from '../../plan/nodes.ts';
import { createCast } from '../binder/cast.ts';
import { NULL } from '../binder/constants.ts';
import { checkArgumentCount, createCall } from '../binder/functions.ts';
import { createIsNull } from '../binder/predicates.ts';
import { expectKind, NUMERIC_KINDS, widenToType } from '../binder/widen.ts';
import type { AggregateSink, Invocation, OrderTerm } from './aggregate-invocation.ts';
import { createUnsupportedError } from './errors.ts';
import { compare, createIf, toExpression } from './functions/build.ts';
import { type ArgumentBinder, expectStringConstant } from './functions/call.ts';
import { convertToText } from './functions/casts.ts';
import { createStruct, getField, getListLength, joinStrings, mapElements } from './functions/lists.ts';
import { isWithinGroup, lowerQuantile } from './quantiles.ts';
import { getArguments, type OrderSyntax, type SyntaxNode, type SyntaxNodeOf } from './syntax.ts';

type Definition = readonly [
  minArguments: number,
  maxArguments: number,
  lower: (call: Invocation) => Expression,
];

/** The plan's aggregates skip NULLs, and a struct that holds one is not NULL. */
const wrapValue = (value: Expression): Expression => createStruct([['value', value]]);
const unwrapValue = (struct: Expression): Expression => getField(struct, 'value');

function lowerSum({ name, operands, distinct, aggregate }: Invocation): Expression {
  const operand = operands[0].type.kind === 'boolean' ? createCast(operands[0], INTEGER) : operands[0];
  return aggregate({
    func: name === 'sum' ? 'sum' : 'avg',
    argument: expectKind(operand, NUMERIC_KINDS, name),
    distinct,
  });
}

function lowerExtremum(func: 'min' | 'max', argument: Expression, aggregate: AggregateSink): Expression {
  if (argument.type.kind === 'boolean')
    return compare(aggregate({ func, argument: createCast(argument, INTEGER) }), '=', 1);
  if (argument.type.kind !== 'list' && argument.type.kind !== 'struct') return aggregate({ func, argument });
  return aggregate({ func: 'first', argument, order: [{ value: argument, descending: func === 'max' }] });
}

function lowerList({ operands, distinct, order, aggregate }: Invocation): Expression {
  const list = mapElements(
    aggregate({ func: 'collect', argument: wrapValue(operands[0]), distinct, order }),
    unwrapValue,
  );
  return createIf(compare(getListLength(list), '=', 0), NULL, list);
}

function lowerStringAggregate({
  name,
  operands: [value, separator = toExpression(',')],
  distinct,
  order,
  aggregate,
}: Invocation): Expression {
  const texts = aggregate({ func: 'collect', argument: convertToText(value), distinct, order });
  return joinStrings(texts, expectStringConstant(separator, `the separator of ${name}`));
}

function lowerFirst({ name, operands, order, aggregate }: Invocation): Expression {
  const reversed = order.map(({ value, descending, nullsFirst }) => ({
    value,
    descending: !descending,
    nullsFirst: !nullsFirst,
  }));
  return unwrapValue(
    aggregate({ func: 'first', argument: wrapValue(operands[0]), order: name === 'last' ? reversed : order }),
  );
}

function lowerArgExtremum({ name, operands: [value, key], order, aggregate }: Invocation): Expression {
  const argument = createIf(createIsNull(key), NULL, value);
  return aggregate({
    func: 'first',
    argument,
    order: [{ value: key, descending: name.includes('max') }, ...order],
  });
}

function lowerVariance({ name, operands, distinct, aggregate }: Invocation): Expression {
  if (distinct) throw createUnsupportedError(`DISTINCT in ${name}`);
  const argument = widenToType(expectKind(operands[0], NUMERIC_KINDS, name), DOUBLE);
  const variance = aggregate({ func: name.endsWith('_pop') ? 'var_pop' : 'var_samp', argument });
  return name.startsWith('std') ? createCall('sqrt', [variance], DOUBLE) : variance;
}

const DEFINITIONS = new Map<string, Definition>(
  (
    [
      [
        'count count_star',
        [
          0,
          1,
          ({ operands, distinct, aggregate }) =>
            aggregate({ func: distinct ? 'count_distinct' : 'count', argument: operands[0] }),
        ],
      ],
      [
        'count_if countif',
        [
          1,
          1,
          (call) =>
            lowerSum({
              ...call,
              name: 'sum',
              operands: [expectKind(call.operands[0], ['boolean'], call.name)],
            }),
        ],
      ],
      ['sum avg mean', [1, 1, lowerSum]],
      [
        'min max',
        [
          1,
          1,
          ({ name, operands, aggregate }) => lowerExtremum(name as 'min' | 'max', operands[0], aggregate),
        ],
      ],
      [
        'bool_and bool_or',
        [
          1,
          1,
          ({ name, operands, aggregate }) =>
            lowerExtremum(
              name === 'bool_and' ? 'min' : 'max',
              expectKind(operands[0], ['boolean'], name),
              aggregate,
            ),
        ],
      ],
      ['list array_agg', [1, 1, lowerList]],
      ['string_agg group_concat listagg', [1, 2, lowerStringAggregate]],
      ['first last arbitrary', [1, 1, lowerFirst]],
      [
        'any_value',
        [
          1,
          1,
          ({ operands, order, aggregate }) =>
            order.length === 0
              ? lowerExtremum('min', operands[0], aggregate)
              : aggregate({ func: 'first', argument: operands[0], order }),
        ],
      ],
      ['arg_min argmin min_by arg_max argmax max_by', [2, 2, lowerArgExtremum]],
      ['var_samp variance var_pop stddev stddev_samp stddev_pop', [1, 1, lowerVariance]],
      ['median', [1, 1, lowerQuantile]],
      ['quantile_cont quantile_disc quantile', [2, 2, lowerQuantile]],
    ] satisfies [string, Definition][]
  ).flatMap(([names, definition]) =>
    names.split(' ').map((name): [string, Definition] => [name, definition]),
  ),
);

export const AGGREGATE_NAMES: readonly string[] = [...DEFINITIONS.keys()];

export function isAggregateName(name: string): boolean {
  return DEFINITIONS.has(name.toLowerCase());
}

export function isAggregateCall(syntax: SyntaxNode): boolean {
  return syntax.class === 'FUNCTION' && isAggregateName(syntax.function_name);
}

export function getOrderDirection({ type, null_order }: OrderSyntax): Omit<SortKey, 'column'> {
  return { descending: type === 'DESCENDING', ...(null_order === 'NULLS FIRST' && { nullsFirst: true }) };
}

/** Lowers an aggregate call, with or without OVER, to calls of `sink`. Without ORDER BY it sees rows in `inputOrder`. */
export function bindAggregateCall(
  syntax: SyntaxNodeOf<'FUNCTION' | 'WINDOW'>,
  binder: ArgumentBinder & {
    bindRoot(syntax: SyntaxNode): Expression;
    bindPredicate(syntax: SyntaxNode): Expression;
  },
  sink: AggregateSink,
  inputOrder: readonly OrderTerm[] = [],
): Expression {
  const name = syntax.function_name.toLowerCase();
  const [minArguments, maxArguments, lower] = DEFINITIONS.get(name) as Definition;
  const orders = syntax.class === 'WINDOW' ? [] : syntax.order_bys.orders;
  const orderedArgumentCount = isWithinGroup(name, syntax.arguments.length, orders.length) ? 1 : 0;
  checkArgumentCount(
    name,
    orderedArgumentCount + syntax.arguments.length,
    syntax.distinct ? Math.max(1, minArguments) : minArguments,
    maxArguments,
  );
  if (syntax.arguments.some((argument) => argument.name !== ''))
    throw createUnsupportedError(`a named argument on ${name}`);
  const constantType = lower === lowerQuantile ? DOUBLE : lower === lowerStringAggregate ? STRING : undefined;
  const operands = getArguments(syntax).map((operand, index) =>
    orderedArgumentCount + index > 0 && constantType
      ? binder.bindConstant(operand, constantType)
      : binder.bindRoot(operand),
  );
  const filterSyntax = syntax.class === 'WINDOW' ? syntax.filter_expr : syntax.filter;
  const filter = filterSyntax && binder.bindPredicate(filterSyntax);
  const order = orders.map((term) => ({
    ...getOrderDirection(term),
    value: binder.bindRoot(term.expression),
  }));
  const aggregate: AggregateSink = (request) =>
    sink(filter ? { ...request, argument: createIf(filter, request.argument ?? 1, NULL) } : request);
  return lower({
    name,
    operands,
    distinct: syntax.distinct,
    order: order.length > 0 ? order : inputOrder,
    aggregate,
  });
}
