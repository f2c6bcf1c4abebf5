import { createListType, INTEGER, TIMESTAMP } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { createCall } from '../../binder/functions.ts';
import { createConnective } from '../../binder/predicates.ts';
import { addInterval, expectTime } from '../../binder/time.ts';
import { widenToType } from '../../binder/widen.ts';
import { createUnsupportedError } from '../errors.ts';
import { type IntervalOperand, scaleInterval } from '../intervals.ts';
import { compare, createIf, createRaise, divideIntegers, subtract, toExpression } from './build.ts';
import { applyScalarFunction } from './call.ts';
import { mapElements } from './lists.ts';
import { getEpochMicros, getIntervalMicros } from './time.ts';

/** DuckDB adds the step repeatedly, which differs from adding a multiple once a month is shorter than the start's day. */
const MAX_MONTHLY_START_DAY = 28;

/** The timestamps from `first` to `last`. `generate_series` includes `last`, and `range` does not. */
export function createTimeSeries(
  name: string,
  first: Expression,
  last: Expression,
  step: IntervalOperand,
): Expression {
  const { months } = step;
  if (months && (step.days || step.micros))
    throw createUnsupportedError(`a step of ${name} that mixes months with shorter units`);
  const [start, end] = [first, last].map((time) => widenToType(expectTime(time, name), TIMESTAMP));
  const stepSize = months ?? getIntervalMicros(step);
  const span = months
    ? applyScalarFunction('date_diff', [toExpression('month'), start, end])
    : subtract(getEpochMicros(end), getEpochMicros(start));
  const bounds = [0, divideIntegers(span, stepSize), 1].map(toExpression);
  const getTime = (index: Expression): Expression => addInterval(start, scaleInterval(step, index));
  const series = mapElements(createCall('range', bounds, createListType(INTEGER)), getTime, (index) =>
    compare(getTime(index), name === 'range' ? '<' : '<=', end),
  );
  const isUnsupported = createConnective('or', [
    compare(stepSize, '<=', 0),
    ...(months ? [compare(createCall('day', [start], INTEGER), '>', MAX_MONTHLY_START_DAY)] : []),
  ]);
  const message = `${name} needs a positive interval, and with months a start day of at most ${MAX_MONTHLY_START_DAY}`;
  return createIf(isUnsupported, createRaise('invalid_argument', message, series.type), series);
}
