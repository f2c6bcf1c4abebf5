import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { type Column, DOUBLE, INTEGER } from '../../common/values.ts';
import { getAggregateType } from '../../plan/aggregates.ts';
import { selectColumns } from '../../plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../plan/expression.ts';
import type { SortKey, WindowCall, WindowFrame } from '../../plan/nodes.ts';
import { NULL } from '../binder/constants.ts';
import { checkArgumentCount } from '../binder/functions.ts';
import { AGGREGATE_NAMES, bindAggregateCall, getOrderDirection, isAggregateName } from './aggregates.ts';
import type { ClauseBinder } from './clause-binder.ts';
import { createUnsupportedError, withLocation } from './errors.ts';
import type { ExpressionKeys } from './expression-keys.ts';
import { WINDOW_ARGUMENT_COUNTS } from './function-names.ts';
import {
  add,
  compare,
  computeRemainder,
  createIf,
  divide,
  divideIntegers,
  multiply,
  subtract,
} from './functions/build.ts';
import { createSqlCast } from './functions/casts.ts';
import { ColumnMaterializer } from './grouping.ts';
import { getArguments, type SyntaxNode, type SyntaxNodeOf } from './syntax.ts';

type WindowSyntax = SyntaxNodeOf<'WINDOW'>;

interface WindowSpecification {
  readonly partitionBy: readonly string[];
  readonly orderBy: readonly SortKey[];
}

const WHOLE_PARTITION: WindowFrame = { unit: 'rows' };

/** Adds a window node to the plan of a binder for each distinct partitioning and order. */
export class WindowBinder {
  readonly #binder: ClauseBinder;
  readonly #keys: ExpressionKeys;
  readonly #materializer: ColumnMaterializer;
  readonly #inputOrdering: readonly SortKey[];
  readonly #columnsByKey = new Map<number, Column>();
  readonly #windows = new Map<string, WindowSpecification & { calls: WindowCall[]; results: Column[] }>();

  /** `inputOrdering` orders the rows of `OVER ()`. */
  constructor(binder: ClauseBinder, keys: ExpressionKeys, inputOrdering: readonly SortKey[] = []) {
    this.#binder = binder;
    this.#keys = keys;
    this.#materializer = new ColumnMaterializer(binder);
    this.#inputOrdering = inputOrdering;
  }

  /** Returns the value of each call by its key. A window breaks ties on all its input, so `unusedColumns` are dropped. */
  bind(calls: readonly WindowSyntax[], unusedColumns: ReadonlySet<string>): Map<number, Expression> {
    const values = new Map<number, Expression>();
    for (const syntax of calls) {
      withLocation(syntax, this.#binder.environment.statement.locate, () => {
        const key = this.#keys.getKey(syntax);
        if (!values.has(key)) values.set(key, this.#bindCall(syntax));
      });
    }
    const input = this.#materializer.createPlan();
    const usedColumns = input.schema.map(({ name }) => name).filter((name) => !unusedColumns.has(name));
    let plan = selectColumns(input, usedColumns.length > 0 ? usedColumns : [input.schema[0].name]);
    for (const { results, ...window } of this.#windows.values())
      plan = { kind: 'window', input: plan, ...window, schema: [...plan.schema, ...results] };
    this.#binder.plan = plan;
    return values;
  }

  #bindColumn(syntax: SyntaxNode): Column {
    const key = this.#keys.getKey(syntax);
    const column = this.#columnsByKey.get(key) ?? this.#materializer.add(this.#binder.bindRoot(syntax));
    this.#columnsByKey.set(key, column);
    return column;
  }

  #addCall(specification: WindowSpecification, call: WindowCall, type = INTEGER): Expression {
    const key = JSON.stringify(specification);
    const window = this.#windows.get(key) ?? { ...specification, calls: [], results: [] };
    this.#windows.set(key, window);
    const result = this.#binder.environment.binding.names.createColumn(call.func, type);
    window.calls.push(call);
    window.results.push(result);
    return createColumnReference(result);
  }

  #bindCall(syntax: WindowSyntax): Expression {
    const name = syntax.function_name.toLowerCase();
    const partitionBy = [...new Set(syntax.partitions.map((partition) => this.#bindColumn(partition).name))];
    const orderBy = syntax.orders.map((order) => ({
      column: this.#bindColumn(order.expression).name,
      ...getOrderDirection(order),
    }));
    const argumentCounts = WINDOW_ARGUMENT_COUNTS.get(name);
    if (!argumentCounts) return this.#bindAggregate(syntax, { partitionBy, orderBy });
    const operands = getArguments(syntax);
    checkArgumentCount(name, operands.length, ...argumentCounts);
    if (syntax.distinct || syntax.filter_expr || syntax.arguments.some((argument) => argument.name !== ''))
      throw createUnsupportedError(`DISTINCT, FILTER or a named argument on ${name}`);
    const window = { partitionBy, orderBy };
    const rowWindow = orderBy.length > 0 ? window : { partitionBy, orderBy: this.#inputOrdering };
    const countRows = (frame = WHOLE_PARTITION): Expression =>
      this.#addCall(window, { func: 'count', frame });
    switch (name) {
      case 'row_number':
        return this.#addCall(rowWindow, { func: name });
      case 'rank':
      case 'dense_rank':
        return this.#addCall(window, { func: name });
      case 'percent_rank': {
        const rowCount = countRows();
        const fraction = divide(subtract(this.#addCall(window, { func: 'rank' }), 1), subtract(rowCount, 1));
        return createIf(compare(rowCount, '>', 1), fraction, createLiteral(0, DOUBLE));
      }
      case 'cume_dist':
        return divide(countRows({ unit: 'range', end: 0 }), countRows());
      case 'ntile':
        return createTileNumber(
          this.#addCall(rowWindow, { func: 'row_number' }),
          countRows(),
          this.#binder.bindInteger(operands[0], 'the argument of ntile', 1),
        );
      case 'lag':
      case 'lead':
        return this.#bindShift(name, operands, rowWindow);
      default:
        return this.#bindFrameValue(
          name.startsWith('first') ? 'first_value' : 'last_value',
          syntax,
          window,
          rowWindow,
        );
    }
  }

  #bindAggregate(syntax: WindowSyntax, window: WindowSpecification): Expression {
    const name = syntax.function_name;
    if (this.#binder.environment.statement.unsupportedFunctions.has(name))
      throw createUnsupportedError(`the function ${name}`);
    if (!isAggregateName(name))
      throw createUnknownNameError('window function', name, [
        ...WINDOW_ARGUMENT_COUNTS.keys(),
        ...AGGREGATE_NAMES,
      ]);
    const frame = this.#bindFrame(syntax);
    const inheritsOrder = frame.unit === 'rows' && window.orderBy.length === 0;
    return bindAggregateCall(syntax, this.#binder, ({ func, argument, distinct }) => {
      if (distinct || func === 'collect' || func === 'first' || func === 'var_samp' || func === 'var_pop')
        throw createUnsupportedError(`${name}${distinct ? '(DISTINCT)' : ''} as a window function`);
      const column = argument && this.#materializer.add(argument).name;
      return this.#addCall(
        inheritsOrder ? { ...window, orderBy: this.#inputOrdering } : window,
        { func, column, frame },
        getAggregateType(func, argument?.type ?? INTEGER),
      );
    });
  }

  #bindShift(
    name: 'lag' | 'lead',
    [value, distance, fallback]: readonly SyntaxNode[],
    window: WindowSpecification,
  ): Expression {
    const { name: column, type } = this.#bindColumn(value);
    const count = distance
      ? this.#binder.bindInteger(distance, `the offset of ${name}`, Number.NEGATIVE_INFINITY)
      : 1;
    if (count === null) return createLiteral(null, type);
    const offset = name === 'lag' ? 0 - count : count;
    const frame = { unit: 'rows', start: offset, end: offset } as const;
    const result = this.#addCall(window, { func: 'first_value', column, frame }, type);
    if (!fallback) return result;
    const isOutside = compare(this.#addCall(window, { func: 'count', frame }), '=', 0);
    return createIf(isOutside, createSqlCast(this.#binder.bindRoot(fallback, type), type), result);
  }

  /** Only a `rows` frame has a determined first and last row, so a `range` frame becomes one. */
  #bindFrameValue(
    func: 'first_value' | 'last_value',
    syntax: WindowSyntax,
    window: WindowSpecification,
    rowWindow: WindowSpecification,
  ): Expression {
    const { name: column, type } = this.#bindColumn(getArguments(syntax)[0]);
    const frame = this.#bindFrame(syntax);
    if (frame.unit === 'rows') return this.#addCall(rowWindow, { func, column, frame }, type);
    const isPeerBound = (func === 'first_value' ? frame.start : frame.end) === 0 && window.orderBy.length > 0;
    const peers = {
      partitionBy: [...new Set([...window.partitionBy, ...window.orderBy.map((key) => key.column)])],
      orderBy: [],
    };
    return this.#addCall(isPeerBound ? peers : rowWindow, { func, column, frame: WHOLE_PARTITION }, type);
  }

  #bindFrame(syntax: WindowSyntax): WindowFrame {
    const bindBound = (kind: string, count: SyntaxNode | null): number | undefined => {
      if (kind.startsWith('UNBOUNDED')) return undefined;
      if (kind.endsWith('GROUPS') || (count && kind.endsWith('RANGE')))
        throw createUnsupportedError(
          kind.endsWith('GROUPS') ? 'a GROUPS frame' : 'a RANGE frame with an offset',
          'Use ROWS.',
        );
      const offset = count ? this.#binder.bindInteger(count, 'a frame offset') : 0;
      if (offset === null) throw new InputError('invalid', 'a frame offset cannot be NULL');
      return kind.includes('PRECEDING') ? 0 - offset : offset;
    };
    const unit = [syntax.start, syntax.end].some((kind) => kind.endsWith('ROWS')) ? 'rows' : 'range';
    return {
      unit,
      start: bindBound(syntax.start, syntax.start_expr),
      end: bindBound(syntax.end, syntax.end_expr),
    };
  }
}

/** NTILE: the first `rowCount % tileCount` tiles have one more row than the others. */
function createTileNumber(rowNumber: Expression, rowCount: Expression, tileCount: number | null): Expression {
  if (tileCount === null) return NULL;
  const index = subtract(rowNumber, 1);
  const size = divideIntegers(rowCount, tileCount);
  const largeTileCount = computeRemainder(rowCount, tileCount);
  const isInLargeTile = compare(index, '<', multiply(largeTileCount, add(size, 1)));
  return add(
    createIf(
      isInLargeTile,
      divideIntegers(index, add(size, 1)),
      divideIntegers(subtract(index, largeTileCount), size),
    ),
    1,
  );
}
