import { createUnknownNameError } from '../../common/errors.ts';
import { INTEGER } from '../../common/values.ts';
import { createLiteral, type Expression } from '../../plan/expression.ts';
import { createArithmetic } from '../binder/arithmetic.ts';
import type { Interval } from '../binder/time.ts';
import { expectKind } from '../binder/widen.ts';
import { createUnsupportedError } from './errors.ts';
import type { SyntaxNode } from './syntax.ts';

/** The plan has no interval type, so an interval exists only as an operand while an expression is bound. */
export type Operand = Expression | IntervalOperand;

export type IntervalOperand = Interval & { readonly kind: 'interval' };

const INTERVAL_PARTS = ['months', 'days', 'micros'] as const;

/** Each unit as a multiple of an interval's part. */
export const TIME_UNITS: ReadonlyMap<string, readonly [keyof Interval, number]> = new Map([
  ['year', ['months', 12]],
  ['quarter', ['months', 3]],
  ['month', ['months', 1]],
  ['week', ['days', 7]],
  ['day', ['days', 1]],
  ['hour', ['micros', 3_600_000_000]],
  ['minute', ['micros', 60_000_000]],
  ['second', ['micros', 1_000_000]],
  ['millisecond', ['micros', 1000]],
  ['microsecond', ['micros', 1]],
]);

type IntervalTerm = readonly [count: SyntaxNode, unit: string];

/** Binds `INTERVAL '1 day 3 hours'`, or `INTERVAL 3 DAY`, which the parser turns into a call of `to_days`. */
export function bindInterval(
  syntax: SyntaxNode,
  bindCount: (count: SyntaxNode) => Expression,
): IntervalOperand | undefined {
  return parseInterval(syntax)
    ?.map(([count, unit]): IntervalOperand => {
      const definition = TIME_UNITS.get(unit);
      if (!definition) throw createUnknownNameError('interval unit', unit, TIME_UNITS.keys());
      const [part, factor] = definition;
      const interval = {
        kind: 'interval',
        [part]: expectKind(bindCount(count), ['integer'], 'an INTERVAL'),
      } as const;
      return factor === 1 ? interval : scaleInterval(interval, createLiteral(factor, INTEGER));
    })
    .reduce(addIntervals);
}

export function scaleInterval(interval: IntervalOperand, factor: Expression): IntervalOperand {
  const count = expectKind(factor, ['integer'], 'multiplying an INTERVAL');
  return mapParts((part) => interval[part] && createArithmetic('*', interval[part], count));
}

export function negateInterval(interval: IntervalOperand): IntervalOperand {
  return scaleInterval(interval, createLiteral(-1, INTEGER));
}

export function addIntervals(left: IntervalOperand, right: IntervalOperand): IntervalOperand {
  return mapParts((part) =>
    left[part] && right[part] ? createArithmetic('+', left[part], right[part]) : (left[part] ?? right[part]),
  );
}

function mapParts(getPart: (part: keyof Interval) => Expression | undefined): IntervalOperand {
  const [months, days, micros] = INTERVAL_PARTS.map(getPart);
  return { kind: 'interval', months, days, micros };
}

function parseInterval(syntax: SyntaxNode): IntervalTerm[] | undefined {
  if (syntax.class === 'CAST' && syntax.type_expr.type_name.toLowerCase() === 'interval') {
    const { child } = syntax;
    const words =
      child.class === 'CONSTANT' ? child.literal.text.trim().split(/\s+|(?<=^\s*-?\d+)(?=[a-z])/i) : [''];
    return words.flatMap((count, index): IntervalTerm[] => {
      if (index % 2 === 1) return [];
      const unit = words[index + 1]?.toLowerCase().replace(/s$/, '');
      if (unit && /^-?\d+$/.test(count))
        return [[{ ...child, class: 'CONSTANT', literal: { kind: 'INTEGER', text: count } }, unit]];
      if (unit && /^:./.test(count))
        return [[{ ...child, class: 'PARAMETER', identifier: count.slice(1) }, unit]];
      throw createUnsupportedError(
        "an INTERVAL other than integer counts and units, such as '1 day 3 hours',",
      );
    });
  }
  if (syntax.class !== 'FUNCTION' || syntax.arguments.length !== 1) return undefined;
  const unit = /^to_([a-z]+)s$/.exec(syntax.function_name)?.[1];
  return unit === undefined ? undefined : [[unwrapIntervalCount(syntax.arguments[0].expression), unit]];
}

/** The parser wraps a count as `trunc(count::DOUBLE)::INTEGER`, or as `count::DOUBLE` for seconds. */
function unwrapIntervalCount(wrapped: SyntaxNode): SyntaxNode {
  if (wrapped.class !== 'CAST') return wrapped;
  const { child } = wrapped;
  if (child.class === 'FUNCTION' && child.function_name === 'trunc' && child.arguments.length === 1) {
    return unwrapIntervalCount(child.arguments[0].expression);
  }
  if (wrapped.type_expr.type_name !== 'DOUBLE') return wrapped;
  const isQuoted = child.class === 'CONSTANT' && child.literal.kind === 'STRING';
  return isQuoted ? { ...child, literal: { kind: 'INTEGER', text: child.literal.text } } : child;
}
