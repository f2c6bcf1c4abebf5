import fc from 'fast-check';
import {
  BOOLEAN,
  createDecimalType,
  createListType,
  DATE,
  DOUBLE,
  getColumnNames,
  INTEGER,
  isNested,
  isNumeric,
  isSameType,
  type Schema,
  STRING,
  TIMESTAMP,
  type Value,
  type ValueType,
} from '../../../harness/common/values.ts';
import { createFilter, selectColumns } from '../../../harness/plan/build.ts';
import { createColumnReference, createLiteral, type Expression } from '../../../harness/plan/expression.ts';
import {
  type AggregateCall,
  type PathOutput,
  type PlanNode,
  ROW_ID,
  type WindowCall,
} from '../../../harness/plan/nodes.ts';
import {
  buildAggregate,
  buildComparison,
  buildExpand,
  buildJoin,
  buildProjection,
  buildScan,
  buildSort,
  buildUnnest,
  buildValues,
  buildWindow,
  callFunction,
  INTEGER_LIST,
  PAIR,
  renameColumns,
  STRING_LIST,
} from './build-plan.ts';
import { FUNCTION_CASES } from './cases/functions.ts';
import { Choices } from './random-expressions.ts';

const MONEY = createDecimalType(12, 2);
const SCALAR_TYPES = [INTEGER, INTEGER, STRING, DOUBLE, BOOLEAN, DATE, TIMESTAMP, MONEY];
const NESTED_TYPES = [INTEGER_LIST, STRING_LIST, PAIR, createListType(PAIR), createListType(INTEGER_LIST)];
const CONSTANTS: Record<string, readonly Value[]> = {
  integer: [1, 2, 0, 3, -1, 4, -2],
  string: ['a', '', 'Oslo', 'é😀', '12', "a string of over twelve bytes, that's"],
  double: [1, 0.5, -2.5, 4],
  boolean: [true, false],
  date: [0, 30, -1, 11_016],
  timestamp: [0, -1, 1_577_836_800_000_000],
  decimal: [1050, -5, 0],
};
/** The others fail on most operands, or give a list that is too long. */
const FUNCTIONS = FUNCTION_CASES.filter(
  ([name]) => !['make_date', 'range', 'add_months', 'sqrt', 'ieee_divide'].includes(name),
);

/** Plans over the fixture with every kind of node and expression. Half have no list or struct, which many engines lack. */
export function createPlanArbitrary() {
  return fc
    .noBias(fc.array(fc.nat(720_719), { minLength: 600, maxLength: 600 }))
    .map((numbers) => new PlanGenerator(new Choices(numbers)).createPlan(3));
}

class PlanGenerator {
  readonly #choices: Choices;
  readonly #allowsNestedTypes: boolean;
  #nameCount = 0;

  constructor(choices: Choices) {
    this.#choices = choices;
    this.#allowsNestedTypes = choices.oneIn(2);
  }

  createPlan(depth: number): PlanNode {
    const choices = this.#choices;
    if (depth === 0) return this.#rename(this.#createSource());
    const input = this.createPlan(depth - 1 - choices.nextInteger(Math.min(depth, 2)));
    const names = getColumnNames(input.schema);
    const pickNames = () => (choices.oneIn(3) ? [] : choices.pickSubset(names, 2));
    const operators = [
      () => createFilter(input, [this.#createExpression(BOOLEAN, input.schema, 2)]),
      () => this.#addColumn(input, this.#pickType()),
      () => this.#addColumn(input, this.#pickType()),
      () => selectColumns(input, choices.pickSubset(names, 3)),
      () => this.#createJoin(input, choices.oneIn(4) ? this.#rename(input) : this.createPlan(depth - 1)),
      () =>
        this.#rename(buildAggregate(input, pickNames(), this.#createCall(input), this.#createCall(input))),
      () =>
        buildSort(
          input,
          this.#createSortKeys(input),
          choices.pickOne([3, undefined, 0]),
          choices.pickOne([0, 1, 2]),
        ),
      () =>
        this.#rename(
          buildWindow(
            input,
            pickNames(),
            choices.oneIn(4) ? [] : this.#createSortKeys(input),
            this.#createWindowCall(input),
            this.#createWindowCall(input),
          ),
        ),
      () => this.#rename(this.#createExpand(input)),
      () =>
        this.#rename(
          buildUnnest(
            input,
            this.#createExpression(
              choices.pickOne(NESTED_TYPES.filter(({ kind }) => kind === 'list')),
              input.schema,
              2,
            ),
            choices.oneIn(2),
          ),
        ),
    ];
    return choices.pickOne(this.#allowsNestedTypes ? operators : operators.slice(0, -1))();
  }

  #createSource(): PlanNode {
    const types = [INTEGER, this.#pickType(), this.#pickType()];
    const rows = Array.from({ length: this.#choices.pickOne([5, 4, 1, 6, 0]) }, () =>
      types.map((type) => this.#createValue(type)),
    );
    return this.#choices.pickOne([
      buildValues({ ...types } as never, rows),
      buildScan('person', {
        id: INTEGER,
        city: STRING,
        balance: MONEY,
        rating: DOUBLE,
        born: DATE,
        active: BOOLEAN,
      }),
      buildScan('post', { [ROW_ID]: INTEGER, order: INTEGER, city: STRING }),
    ]);
  }

  #rename(input: PlanNode) {
    return renameColumns(input, `_${this.#nameCount++}`);
  }

  #addColumn(input: PlanNode, type: ValueType, expression = this.#createExpression(type, input.schema, 3)) {
    const columns = input.schema.map((column) => [column.name, createColumnReference(column)]);
    return buildProjection(input, { ...Object.fromEntries(columns), [`v${this.#nameCount++}`]: expression });
  }

  #pickType() {
    return this.#choices.pickOne(this.#allowsNestedTypes ? [...SCALAR_TYPES, ...NESTED_TYPES] : SCALAR_TYPES);
  }

  #createValue(type: ValueType): Value {
    const choices = this.#choices;
    if (choices.oneIn(6)) return null;
    if (type.kind === 'struct') return type.fields.map((field) => this.#createValue(field.type));
    if (type.kind === 'list')
      return Array.from({ length: choices.nextInteger(4) }, () => this.#createValue(type.element));
    return choices.pickOne(CONSTANTS[type.kind]);
  }

  #createExpression(
    type: ValueType,
    schema: Schema,
    depth: number,
    variables: readonly Expression[] = [],
  ): Expression {
    const choices = this.#choices;
    const createOperand = (operandType: ValueType, ...added: Expression[]) =>
      this.#createExpression(operandType, schema, depth - 1, [...variables, ...added]);
    const createVariable = (variableType: ValueType) =>
      ({ kind: 'variable', name: `x${this.#nameCount++}`, type: variableType }) as const;
    if (depth === 0 || choices.oneIn(5)) {
      const references = [...variables, ...variables, ...schema.map(createColumnReference)].filter(
        (reference) => isSameType(reference.type, type),
      );
      if (references.length > 0 && !choices.oneIn(4)) return choices.pickOne(references);
      const value = this.#createValue(type);
      return choices.oneIn(3)
        ? { kind: 'parameter', slot: `p${this.#nameCount++}`, value, type }
        : createLiteral(value, type);
    }
    const forms: (() => Expression)[] = FUNCTIONS.filter(
      ([, operandTypes, resultType]) =>
        isSameType(resultType, type) && (this.#allowsNestedTypes || !operandTypes.some(isNested)),
    ).map(
      ([name, operandTypes]) =>
        () =>
          callFunction(name, type, ...operandTypes.map((operandType) => createOperand(operandType))),
    );
    forms.push(
      () =>
        callFunction(
          choices.pickOne(['coalesce', 'greatest', 'least'] as const),
          type,
          createOperand(type),
          createOperand(type),
        ),
      () => ({
        kind: 'case',
        branches: [{ when: createOperand(BOOLEAN), result: createOperand(type) }],
        otherwise: createOperand(type),
        type,
      }),
    );
    if (type.kind === 'boolean') {
      const operandType = this.#pickType();
      const compare = () =>
        buildComparison(
          createOperand(operandType),
          choices.pickOne(['=', '!=', '<', '>='] as const),
          createOperand(operandType),
        );
      forms.push(
        compare,
        compare,
        () => ({
          kind: choices.pickOne(['and', 'or'] as const),
          operands: [compare(), createOperand(type)],
          type,
        }),
        () => ({ kind: 'isNull', operand: createOperand(operandType), type }),
      );
    }
    if (this.#allowsNestedTypes) {
      const listType = choices.pickOne([INTEGER_LIST, createListType(PAIR)]);
      const [element, accumulator] = [createVariable(listType.element), createVariable(type)];
      const createIteration = () => ({ list: createOperand(listType), variable: element.name, type });
      forms.push(
        () => callFunction('list_get', type, createOperand(createListType(type)), createOperand(INTEGER)),
        () => ({
          kind: 'reduce',
          ...createIteration(),
          accumulator: accumulator.name,
          initial: createOperand(type),
          result: createOperand(type, element, accumulator),
        }),
      );
      if (type.kind === 'list')
        forms.push(() => ({
          kind: 'comprehension',
          ...createIteration(),
          predicate: choices.oneIn(2) ? createOperand(BOOLEAN, element) : undefined,
          result: createOperand(type.element, element),
        }));
      if (type.kind === 'integer' || type.kind === 'string')
        forms.push(() => ({
          kind: 'field',
          operand: createOperand(PAIR),
          index: Number(type.kind === 'string'),
          type,
        }));
    }
    return choices.pickOne(forms)();
  }

  #createSortKeys({ schema }: PlanNode) {
    const choices = this.#choices;
    return choices
      .pickSubset(getColumnNames(schema), 2)
      .map((column) => ({ column, descending: choices.oneIn(2), nullsFirst: choices.oneIn(2) }));
  }

  #createJoin(left: PlanNode, right: PlanNode) {
    const choices = this.#choices;
    const leftKey = choices.pickOne(left.schema);
    const rightKeys = right.schema.filter(({ type }) => isSameType(type, leftKey.type));
    const keys =
      rightKeys.length > 0
        ? [{ left: leftKey.name, right: choices.pickOne(rightKeys).name, nullsEqual: choices.oneIn(2) }]
        : [];
    const condition = choices.oneIn(2)
      ? this.#createExpression(BOOLEAN, [...left.schema, ...right.schema], 2)
      : undefined;
    return buildJoin(
      left,
      choices.pickOne(['mark', 'mark', 'inner', 'left', 'full', 'semi', 'anti'] as const),
      right,
      keys,
      condition,
    );
  }

  /** Only exact numbers are summed, since the order of addition changes a double. */
  #createCall(input: PlanNode): AggregateCall {
    const choices = this.#choices;
    const { name: column, type } = choices.pickOne(input.schema);
    const orderBy = choices.oneIn(3) ? undefined : this.#createSortKeys(input);
    const calls: AggregateCall[] = [
      { func: 'first', column, orderBy },
      { func: choices.pickOne(['min', 'max', 'count_distinct', 'count'] as const), column },
    ];
    if (isNumeric(type) && type.kind !== 'double')
      calls.push({ func: 'sum', column, distinct: choices.oneIn(2) });
    if (this.#allowsNestedTypes) calls.push({ func: 'collect', column, orderBy, distinct: choices.oneIn(2) });
    return choices.pickOne(calls);
  }

  #createWindowCall(input: PlanNode): WindowCall {
    const choices = this.#choices;
    if (choices.oneIn(3)) return { func: choices.pickOne(['row_number', 'rank', 'dense_rank'] as const) };
    const { name: column, type } = choices.pickOne(input.schema);
    const unit = choices.pickOne(['rows', 'range'] as const);
    const offsets = [0, 1]
      .map(() => (unit === 'range' ? 0 : choices.nextInteger(5) - 2))
      .sort((left, right) => left - right);
    const [start, end] = offsets.map((offset) => (choices.oneIn(2) ? undefined : offset));
    const sums = isNumeric(type) && type.kind !== 'double' ? (['sum', 'sum'] as const) : [];
    const func = choices.pickOne([
      'first_value',
      'last_value',
      'min',
      'max',
      'count',
      'count_distinct',
      ...sums,
    ] as const);
    return { func, column, frame: { unit, start, end } };
  }

  #createExpand(source: PlanNode) {
    const choices = this.#choices;
    const createVertex = () => (choices.oneIn(12) ? null : choices.nextInteger(5));
    const input = [0, 1].reduce(
      (plan) => this.#addColumn(plan, INTEGER, this.#createExpression(INTEGER, source.schema, 0)),
      source,
    );
    const [start, end] = getColumnNames(input.schema).slice(-2);
    const rows = Array.from({ length: 7 }, (_, id) => [
      createVertex(),
      createVertex(),
      (id * 3) % 7,
      choices.pickOne([1, 0, 2, 0.5, 3, null]),
    ]);
    const directed = buildValues({ from: INTEGER, to: INTEGER, id: INTEGER, weight: DOUBLE }, rows);
    const undirected: PlanNode = {
      kind: 'undirected',
      input: directed,
      source: 'from',
      target: 'to',
      schema: directed.schema,
    };
    const mode = choices.pickOne(['trail', 'shortest', 'all_shortest', 'cheapest'] as const);
    const outputs: PathOutput[] = [
      'end',
      'length',
      'cost',
      ...(this.#allowsNestedTypes ? (['vertices', 'edges'] as const) : []),
    ];
    const edgeColumns = {
      source: 'from',
      target: 'to',
      id: 'id',
      weight: mode === 'cheapest' || choices.oneIn(3) ? 'weight' : undefined,
    };
    const reference = {
      source: 'boss',
      target: 'id',
      id: 'id',
      weight: mode === 'cheapest' ? 'id' : undefined,
    };
    return buildExpand({
      input,
      start,
      end: choices.oneIn(2) ? end : undefined,
      ...choices.pickOne([
        { edges: directed, edgeColumns },
        { edges: directed, edgeColumns },
        { edges: undirected, edgeColumns },
        { edges: buildScan('person', { id: INTEGER, boss: INTEGER }), edgeColumns: reference },
      ]),
      mode,
      minHops: choices.pickOne([0, 1, 2]),
      maxHops: mode === 'cheapest' ? undefined : choices.pickOne([2, 3, 4, undefined]),
      outputs: choices.pickSubset(outputs, 3),
    });
  }
}
