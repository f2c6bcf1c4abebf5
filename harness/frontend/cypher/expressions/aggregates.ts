import { DOUBLE, INTEGER, type ScalarType } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import type { AggregateName } from '../../../plan/nodes.ts';
import { createRounding } from '../../binder/functions.ts';
import type { BoundAggregate } from '../context.ts';
import type { Typed } from '../types.ts';
import {
  createCall,
  createConnective,
  createIf,
  createInteger,
  createIsNull,
  createListGet,
  createListLength,
  createRaise,
} from './build.ts';
import { dispatch, dispatchTo, getAlternatives, unifyValues } from './coercion.ts';
import { compareScalars } from './comparison.ts';
import { getGroupingKey, removeEquivalents } from './equivalence.ts';
import { computeNumber, createFloat, toFloat, truncateToInteger } from './numbers.ts';
import { createUnsupportedError, expectKind, hasKind, liftExpression, NUMBER_KINDS } from './typed.ts';

type Aggregator = (operands: readonly Typed[], distinct: boolean, usage: string) => BoundAggregate;

function createSingleCall(
  func: AggregateName,
  argument: Expression | undefined,
  distinct: boolean,
  finish: (result: Expression) => Typed,
): BoundAggregate {
  return { calls: [{ func, argument, ...(distinct && { distinct }) }], finish: ([result]) => finish(result) };
}

function expectNumber(value: Typed, usage: string): Typed {
  if (hasKind(value, 'duration')) throw createUnsupportedError(`${usage} of durations`);
  const number = dispatch([value], (operand) => expectKind(operand, usage, ...NUMBER_KINDS));
  return hasKind(number, 'null') ? liftExpression(createLiteral(null, INTEGER)) : number;
}

function expectFloat(value: Typed, usage: string): Expression {
  return dispatchTo(DOUBLE as ScalarType, [expectNumber(value, usage)], ({ expression }) =>
    toFloat(expression),
  );
}

function replaceNullByZero(operand: Expression): Expression {
  return createCall('coalesce', operand.type, operand, createLiteral(0, operand.type));
}

const bindSum: Aggregator = ([input], distinct, usage) => {
  const value = expectNumber(input, usage);
  if (!hasKind(value, 'variant'))
    return createSingleCall('sum', value.expression, distinct, (sum) =>
      liftExpression(replaceNullByZero(sum)),
    );
  if (distinct) throw createUnsupportedError('sum(DISTINCT) of both integers and floats');
  return {
    calls: getAlternatives(value).map(({ expression }) => ({ func: 'sum', argument: expression })),
    // The sum is an integer unless it includes a float.
    finish: ([integerSum, floatSum]) => {
      const integers = replaceNullByZero(integerSum);
      const { expressions, type } = unifyValues(
        [integers, computeNumber(integers, '+', floatSum)].map(liftExpression),
      );
      return { expression: createIf(createIsNull(floatSum), expressions[0], expressions[1]), type };
    },
  };
};

function defineExtreme(func: 'min' | 'max'): Aggregator {
  return ([{ expression, type }]) =>
    createSingleCall(func, expression, false, (result) => ({ expression: result, type }));
}

function defineDeviation(func: 'var_samp' | 'var_pop'): Aggregator {
  return ([value], distinct, usage) => {
    if (distinct) throw createUnsupportedError(`DISTINCT in ${usage}`);
    return createSingleCall(func, expectFloat(value, usage), false, (variance) =>
      liftExpression(createCall('sqrt', DOUBLE, replaceNullByZero(variance))),
    );
  };
}

function definePercentile(isContinuous: boolean): Aggregator {
  return ([input, percentile], distinct, usage) => {
    const value = isContinuous ? liftExpression(expectFloat(input, usage)) : expectNumber(input, usage);
    const sortedValues = {
      func: 'collect',
      argument: value.expression,
      distinct,
      ignoresRowOrder: true,
    } as const;
    return {
      calls: [sortedValues, { func: 'max', argument: expectFloat(percentile, usage) }],
      finish: ([values, maximum]) => {
        const isOutside = createConnective('or', [
          compareScalars('<', maximum, createFloat(0)),
          compareScalars('>', maximum, createFloat(1)),
        ]);
        const fraction = createIf(
          isOutside,
          createRaise('invalid_argument', `the percentile of ${usage} must be from 0.0 to 1.0`, DOUBLE),
          maximum,
        );
        const count = createListLength(values);
        const getValue = (position: Expression): Expression =>
          createListGet(values, truncateToInteger(position));
        if (!isContinuous) {
          const index = computeNumber(createRounding('ceil', computeNumber(fraction, '*', count), 0), '-', 1);
          return {
            expression: getValue(
              createIf(compareScalars('<', index, createInteger(0)), createFloat(0), index),
            ),
            type: value.type,
          };
        }
        const position = computeNumber(fraction, '*', computeNumber(count, '-', 1));
        const [floor, ceiling] = (['floor', 'ceil'] as const).map((name) =>
          createRounding(name, position, 0),
        );
        const increment = computeNumber(
          computeNumber(getValue(ceiling), '-', getValue(floor)),
          '*',
          computeNumber(position, '-', floor),
        );
        return liftExpression(computeNumber(getValue(floor), '+', increment));
      },
    };
  };
}

/** By the name as documented, with the number of arguments. */
export const AGGREGATES: Readonly<Record<string, readonly [argumentCount: number, Aggregator]>> = {
  count: [
    1,
    ([value], distinct) =>
      createSingleCall(
        distinct ? 'count_distinct' : 'count',
        distinct ? getGroupingKey(value) : value.expression,
        false,
        liftExpression,
      ),
  ],
  collect: [
    1,
    ([{ expression, type }], distinct) =>
      createSingleCall('collect', expression, distinct, (list) => ({
        expression: distinct ? removeEquivalents(list, type) : list,
        type: { kind: 'list', element: type },
      })),
  ],
  sum: [1, bindSum],
  avg: [
    1,
    ([input], distinct, usage) => {
      const value = expectNumber(input, usage);
      return createSingleCall(
        'avg',
        hasKind(value, 'variant') ? expectFloat(value, usage) : value.expression,
        distinct,
        liftExpression,
      );
    },
  ],
  min: [1, defineExtreme('min')],
  max: [1, defineExtreme('max')],
  stDev: [1, defineDeviation('var_samp')],
  stDevP: [1, defineDeviation('var_pop')],
  percentileCont: [2, definePercentile(true)],
  percentileDisc: [2, definePercentile(false)],
};

export const COUNT_ROWS = createSingleCall('count', undefined, false, liftExpression);
