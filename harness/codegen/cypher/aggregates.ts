import type { Batch } from '../../common/batch.ts';
import { createListType, getDecimalScale, isNested, type Value } from '../../common/values.ts';
import { createAggregateState } from '../../execution/aggregate-state.ts';
import { MAX_ROW_COUNT } from '../../frontend/binder/overflow.ts';
import { listCallColumns } from '../../plan/aggregate-calls.ts';
import type { AggregateCall, AggregateNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import type { Context, Relation, Steps } from './context.ts';
import { createCountField, deriveField, type Field, type Fields, getField } from './field.ts';
import { isUnique } from './layout.ts';
import { createCall, createVariable, type Syntax } from './syntax.ts';

/** Whether the engine collects the arguments of `call` in any order, and the harness sorts them. */
export function isSortedInHarness({ dialect }: Context, node: AggregateNode, call: AggregateCall): boolean {
  if (call.func !== 'collect' && call.func !== 'first') return false;
  const { type } = getColumn(node.input, call.column as string);
  if (call.orderBy?.length || isNested(type)) return true;
  return call.func === 'collect' ? !dialect.compileListSort : type.kind === 'boolean';
}

/** Compiles the calls of `node`. COUNT(*) counts `countOperand`: `*`, or a field that is NULL without a match. */
export function compileAggregateCalls(
  context: Context,
  node: AggregateNode,
  fields: Fields,
  countOperand = createVariable('*'),
): Field[] {
  const { dialect, expressions } = context;
  return node.calls.map((call, index): Field => {
    const { func, column, distinct } = call;
    const { type } = node.schema[node.groupBy.length + index];
    if (column === undefined) return createCountField(createCall('count', countOperand), MAX_ROW_COUNT);
    if (isSortedInHarness(context, node, call)) return collectArguments(context, call, fields);
    const field = getField(fields, column);
    const nullable = field.nullable || node.groupBy.length === 0;
    switch (func) {
      case 'count':
      case 'count_distinct': {
        const syntax: Syntax = {
          kind: 'call',
          name: 'count',
          operands: [field.syntax],
          distinct: func !== 'count',
        };
        return createCountField(syntax, MAX_ROW_COUNT);
      }
      case 'sum':
      case 'avg': {
        // An average has its operand's type until `finalizeAggregateFields` applies the scale.
        const storage = func === 'avg' || field.storage === 'double' ? 'double' : 'wide';
        const syntax = dialect.compileSumOrAverage(func, field, distinct);
        return {
          syntax,
          type: func === 'sum' ? type : field.type,
          storage,
          nullable,
          bound: field.bound * MAX_ROW_COUNT,
        };
      }
      case 'collect': {
        const operands = [expressions.numbers.narrowItem(field).syntax];
        const sorted = dialect.compileListSort?.({ kind: 'call', name: func, operands, distinct }) as Syntax;
        return {
          syntax: sorted,
          type,
          storage: createListType(field.type),
          nullable: false,
          bound: field.bound,
        };
      }
      default:
        return deriveField(field, dialect.compileMinOrMax(func === 'max' ? func : 'min', field), {
          nullable,
        });
    }
  });
}

/** A list of structs, each with an argument of `call` and its sort keys. */
function collectArguments({ dialect, expressions }: Context, call: AggregateCall, fields: Fields): Field {
  const items = listCallColumns(call).map((name) => expressions.numbers.narrowItem(getField(fields, name)));
  const struct = dialect.compileStruct(items.map(({ syntax }) => syntax));
  const type = createListType({
    kind: 'struct',
    fields: items.map((item) => ({ name: '', type: item.type })),
  });
  const bound = Math.max(...items.map((item) => item.bound));
  return { syntax: createCall('collect', struct), type, storage: type, nullable: false, bound };
}

/** The aggregate's columns, from its keys and the results of `compileAggregateCalls`. */
export function finalizeAggregateFields(
  context: Context,
  node: AggregateNode,
  results: readonly Field[],
): Fields {
  return new Map(
    node.schema.map(({ name, type }, index) => {
      const func = node.calls[index - node.groupBy.length]?.func;
      if (func !== 'sum' && func !== 'avg') return [name, results[index]];
      const total = checkTotal(context, results[index]);
      const isScaledAverage = func === 'avg' && getDecimalScale(total.type) > 0;
      return [name, isScaledAverage ? context.expressions.numbers.toDouble(total, type) : { ...total, type }];
    }),
  );
}

function checkTotal({ expressions: { numbers } }: Context, total: Field): Field {
  if (total.storage !== 'double') return numbers.checkRange(total);
  return total.bound === Number.POSITIVE_INFINITY ? numbers.rejectNaN(total) : total;
}

/** Where a later pattern may expand from a node, its unique key is grouped as the node itself. */
export function compileAggregate(context: Context, node: AggregateNode, input: Relation): Relation {
  const { pipeline } = input;
  const fields = pipeline.makeConstantsRowDependent(input.fields);
  const keys = node.groupBy.map((name) => getField(fields, name));
  const carriedNodes = new Set<string | undefined>();
  if (context.readsEdgeTable && context.isJoinedLater(node)) {
    for (const { property, nullable } of keys) {
      if (
        property?.variable.startsWith('n') &&
        !nullable &&
        isUnique(context.dataset, property.table, property.column)
      )
        carriedNodes.add(property.variable);
    }
  }
  const columns = [...keys, ...compileAggregateCalls(context, node, fields)];
  const computed = columns.filter(({ property }) => !carriedNodes.has(property?.variable));
  const aliases = pipeline.addWithClause([...carriedNodes] as string[], computed, node.calls.length === 0);
  pipeline.hasUniqueRows = true;
  const results = columns.map((column) => aliases[computed.indexOf(column)] ?? column);
  return { pipeline, fields: finalizeAggregateFields(context, node, results) };
}

/** Runs an aggregate with calls that are `isSortedInHarness`. */
export function* runSortedAggregate(context: Context, node: AggregateNode): Steps<Batch> {
  const batch = yield* context.fetch(
    compileAggregate(context, node, yield* context.compileRelation(node.input)),
    node,
  );
  const vectors = batch.vectors.map((cells, index) => {
    const call = node.calls[index - node.groupBy.length];
    if (!call || !isSortedInHarness(context, node, call)) return cells;
    const state = createAggregateState(call.func, getColumn(node.input, call.column as string).type, call);
    return Array.from(cells, (structs, group) => {
      for (const struct of structs as readonly (readonly Value[])[])
        if (struct[0] !== null) state.add(group, struct.length > 1 ? struct : struct[0]);
      return state.finalize(group);
    });
  });
  return { ...batch, vectors };
}
