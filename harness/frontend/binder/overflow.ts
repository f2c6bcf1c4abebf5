import { MICROS_PER_DAY } from '../../common/value-text.ts';
import { type Column, getDecimalScale, type ValueType } from '../../common/values.ts';
import { type Expression, type ExpressionOf, getOperands } from '../../plan/expression.ts';
import type { FunctionName } from '../../plan/functions.ts';
import type { InputNode, PlanNode, ScanNode, TraversalNode } from '../../plan/nodes.ts';
import { getExpressions, getInputs } from '../../plan/walk.ts';

/** More rows than any aggregate reads. */
export const MAX_ROW_COUNT = 2 ** 40;
/** The days from 1970 to the last date that can be printed. */
const MAX_PRINTABLE_DAYS = 1e8;
const MAX_EXACT_POWER_OF_TEN = 22;
/** Covers the rounding of bounds, which are computed in doubles. */
const ROUNDING_MARGIN = 1 + 1e-12;

/** The magnitude, as stored, from which a computed value overflows. Other types cannot overflow. */
const LIMITS: Partial<Record<ValueType['kind'], number>> = {
  integer: 2 ** 127,
  decimal: 1e38,
  date: 2 ** 31 - 1,
  timestamp: 2 ** 63,
};

/** An upper bound on the stored magnitude of a column that `node` reads from a table or an exchange. */
export type SourceBound = (node: ScanNode | TraversalNode | InputNode, column: Column) => number;

/** A bound from the type alone, valid for any data. An exchange can hold any computed value. */
export const getTypeBound: SourceBound = (node, { type }) =>
  node.kind === 'input' && type.kind === 'integer' ? getLimit(type) : getStoredBound(type);

/** The bound of a value in a table or a parameter. */
function getStoredBound(type: ValueType): number {
  if (type.kind === 'decimal') return 10 ** type.precision;
  if (type.kind === 'date') return MAX_PRINTABLE_DAYS;
  if (type.kind === 'timestamp') return MAX_PRINTABLE_DAYS * MICROS_PER_DAY;
  return type.kind === 'integer' ? 2 ** 63 : getLimit(type);
}

/** Whether a value of `type` whose magnitude is at most `bound` can be out of range. */
export function canExceedRange(bound: number, type: ValueType): boolean {
  return type.kind in LIMITS && bound * ROUNDING_MARGIN >= getLimit(type);
}

/** Whether doubles hold both a stored magnitude up to `bound` and 10^scale, so that their quotient is the nearest double. */
export function isExactQuotient(bound: number, type: ValueType): boolean {
  return bound <= Number.MAX_SAFE_INTEGER && getDecimalScale(type) <= MAX_EXACT_POWER_OF_TEN;
}

function getLimit({ kind }: ValueType): number {
  return LIMITS[kind] ?? Number.POSITIVE_INFINITY;
}

/** Interval analysis that proves most expressions free of overflow. */
export class OverflowAnalysis {
  readonly #getSourceBound: SourceBound;
  readonly #columnBounds = new Map<PlanNode, Map<string, number>>();

  constructor(getSourceBound = getTypeBound) {
    this.#getSourceBound = getSourceBound;
  }

  /** `expression` is a predicate or a computed column of `node`. */
  canOverflow(expression: Expression, node: PlanNode): boolean {
    const isRisky =
      isComputed(expression) && canExceedRange(this.#computeBound(expression, node), expression.type);
    return isRisky || getOperands(expression).some((operand) => this.canOverflow(operand, node));
  }

  /**
   * Whether `expression` can fail for some rows and not for others, so that it must not be evaluated on additional
   * rows. An overflow in a constant subexpression does not count: engines may evaluate those before reading any row.
   */
  canFail(expression: Expression, node: PlanNode): boolean {
    if (expression.kind === 'call' && expression.name === 'raise') return true;
    const isRisky =
      (isPartial(expression) ||
        (isComputed(expression) && canExceedRange(this.#computeBound(expression, node), expression.type))) &&
      !isConstant(expression);
    return isRisky || getOperands(expression).some((operand) => this.canFail(operand, node));
  }

  /** Whether one of the node's own expressions or sums can overflow. */
  canNodeOverflow(node: PlanNode): boolean {
    if (node.kind !== 'aggregate' && node.kind !== 'window')
      return getExpressions(node).some((operand) => this.canOverflow(operand, node));
    const firstResultIndex = node.schema.length - node.calls.length;
    return node.calls.some(
      ({ func }, index) =>
        func === 'sum' &&
        canExceedRange(
          this.#computeColumnBound(node, firstResultIndex + index),
          node.schema[firstResultIndex + index].type,
        ),
    );
  }

  /** The node's casts to double whose result one division of two exact doubles may not give. */
  findLargeCasts(node: PlanNode, expressions = getExpressions(node)): Expression[] {
    return expressions.flatMap((expression) => {
      const nested = this.findLargeCasts(node, getOperands(expression));
      if (expression.kind !== 'cast' || expression.type.kind !== 'double') return nested;
      const { operand } = expression;
      return isExactQuotient(this.#computeBound(operand, node), operand.type)
        ? nested
        : [expression, ...nested];
    });
  }

  /** The bound before the result's own range check. Operands have passed theirs. */
  #computeBound(expression: Expression, node: PlanNode): number {
    const { type } = expression;
    if (!(type.kind in LIMITS)) return Number.POSITIVE_INFINITY;
    if (expression.kind === 'column') {
      // A traversal's start filter reads the vertex table, and no input.
      return node.kind === 'traversal'
        ? this.#getSourceBound(node, expression)
        : this.#getOperandBound(node, expression.name);
    }
    if (expression.kind === 'literal') return Math.abs(Number(expression.value));
    if (expression.kind === 'parameter') return getStoredBound(type);
    // The contents of lists and structs are not tracked.
    if (expression.kind === 'field' || expression.kind === 'variable' || expression.kind === 'reduce')
      return getLimit(type);
    const operands = getOperands(expression);
    const bounds = operands.map((operand) =>
      Math.min(this.#computeBound(operand, node), getLimit(operand.type)),
    );
    const [first, second] = bounds;
    if (expression.kind === 'arithmetic') {
      if (expression.operator === '%') return Math.min(first, second);
      return expression.operator === '*' ? first * second : first + second;
    }
    if (expression.kind === 'cast') {
      const from = operands[0].type;
      if (from.kind === 'date') return first * MICROS_PER_DAY;
      if (from.kind === 'timestamp') return first / MICROS_PER_DAY + 1;
      return first * 10 ** (getDecimalScale(type) - getDecimalScale(from));
    }
    if (expression.kind === 'call') return computeCallBound(expression, bounds);
    return Math.max(...bounds.filter((_, index) => operands[index].type.kind === type.kind));
  }

  /** The bound of a column that the expressions of `node` read. */
  #getOperandBound(node: PlanNode, name: string): number {
    const input = getInputs(node).find(({ schema }) => schema.some((column) => column.name === name));
    return this.#getColumnBound(input as PlanNode, name);
  }

  #getColumnBound(node: PlanNode, name: string): number {
    const bounds = this.#columnBounds.get(node) ?? new Map<string, number>();
    this.#columnBounds.set(node, bounds);
    const index = node.schema.findIndex((column) => column.name === name);
    const bound =
      bounds.get(name) ?? Math.min(this.#computeColumnBound(node, index), getLimit(node.schema[index].type));
    bounds.set(name, bound);
    return bound;
  }

  #computeColumnBound(node: PlanNode, index: number): number {
    const column = node.schema[index];
    switch (node.kind) {
      case 'scan':
      case 'input':
        return this.#getSourceBound(node, column);
      case 'traversal':
        return index < node.fields.length ? this.#getSourceBound(node, column) : node.maxHops;
      case 'project':
        return this.#computeBound(node.expressions[index], node);
      case 'union':
        return Math.max(...node.inputs.map((input) => this.#getColumnBound(input, input.schema[index].name)));
      case 'aggregate':
      case 'window': {
        const call = node.calls[index - (node.schema.length - node.calls.length)];
        if (!call) return this.#getOperandBound(node, column.name);
        if (
          !('column' in call) ||
          call.column === undefined ||
          call.func === 'count' ||
          call.func === 'count_distinct'
        )
          return MAX_ROW_COUNT;
        return this.#getOperandBound(node, call.column) * (call.func === 'sum' ? MAX_ROW_COUNT : 1);
      }
      case 'values':
        return node.rows.reduce((bound, row) => Math.max(bound, this.#computeBound(row[index], node)), 0);
      case 'unnest':
        if (index < node.input.schema.length) return this.#getOperandBound(node, column.name);
        return index === node.input.schema.length ? getLimit(column.type) : MAX_ROW_COUNT;
      case 'undirected': {
        const isEndpoint = column.name === node.source || column.name === node.target;
        const names = isEndpoint ? [node.source, node.target] : [column.name];
        return Math.max(...names.map((name) => this.#getOperandBound(node, name)));
      }
      case 'expand': {
        const output = node.outputs[index - node.input.schema.length];
        if (!output) return this.#getColumnBound(node.input, column.name);
        if (output !== 'end') return MAX_ROW_COUNT;
        return Math.max(
          this.#getColumnBound(node.input, node.start),
          this.#getColumnBound(node.edges, node.edgeColumns.target),
        );
      }
      case 'filter':
      case 'sort':
      case 'join':
        return column.type.kind === 'boolean' ? 1 : this.#getOperandBound(node, column.name);
    }
  }
}

/** `bounds` are those of the operands. */
function computeCallBound({ name, type, operands }: ExpressionOf<'call'>, bounds: readonly number[]): number {
  const [first, second] = bounds;
  const unitsPerDay = type.kind === 'date' ? 1 : MICROS_PER_DAY;
  switch (name) {
    case 'add_days':
      return first + second * unitsPerDay;
    case 'add_months':
      return first + second * 31 * unitsPerDay;
    case 'make_date':
      return (first + 1970) * 366;
    case 'length':
    case 'list_length':
    case 'position':
    case 'year':
    case 'month':
    case 'day':
      return 2 ** 32;
    case 'sign':
      return 1;
    case 'raise':
      return 0;
    case 'round':
    case 'floor':
    case 'ceil':
      return first * 10 ** (getDecimalScale(type) - getDecimalScale(operands[0].type)) + 1;
    case 'abs':
    case 'integer_divide':
    case 'epoch_micros':
    case 'from_epoch_micros':
      return first;
    case 'coalesce':
    case 'greatest':
    case 'least':
      return Math.max(...bounds);
    default:
      return getLimit(type);
  }
}

const GROWING_FUNCTIONS = new Set<FunctionName>([
  'add_days',
  'add_months',
  'from_epoch_micros',
  'make_date',
  'integer_divide',
]);

/** Whether the expression's own operation can leave the range of its type. */
function isComputed(expression: Expression): boolean {
  if (expression.kind === 'call')
    return (
      GROWING_FUNCTIONS.has(expression.name) ||
      (expression.name === 'abs' && expression.type.kind === 'integer')
    );
  return expression.kind === 'cast' || (expression.kind === 'arithmetic' && expression.operator !== '%');
}

/** Whether the expression's own function rejects some arguments: an invalid date, or too long a range. */
function isPartial(expression: Expression): boolean {
  return expression.kind === 'call' && (expression.name === 'make_date' || expression.name === 'range');
}

function isConstant(expression: Expression): boolean {
  return (
    expression.kind !== 'column' &&
    expression.kind !== 'variable' &&
    getOperands(expression).every(isConstant)
  );
}
