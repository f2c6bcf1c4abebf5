import type { Dataset } from '../../harness/catalog/dataset.ts';
import type { Random } from '../../harness/common/random.ts';
import { BOOLEAN, createListType, getColumnNames, INTEGER } from '../../harness/common/values.ts';
import { NameAllocator } from '../../harness/frontend/binder/names.ts';
import { createJoin, createProjection, renameColumns } from '../../harness/frontend/binder/relations.ts';
import { createFilter, selectColumns } from '../../harness/plan/build.ts';
import {
  createColumnReference,
  createConjunction,
  createLiteral,
  type Expression,
} from '../../harness/plan/expression.ts';
import {
  type JoinType,
  type PathMode,
  type PathOutput,
  type PlanNode,
  ROW_ID,
} from '../../harness/plan/nodes.ts';
import { pickItem } from './fixture.ts';

export const STEPS = [
  'join',
  'join',
  'join',
  'lookup',
  'lookup',
  'lookup',
  'filter',
  'filter',
  'project',
  'aggregate',
  'countDistinct',
  'union',
  'undirected',
  'unnest',
  'sort',
  'window',
  'expand',
] as const;

type Step = (typeof STEPS)[number];

/** Plans over integer columns, biased toward the joins on keys that the rules rewrite. */
export class RandomPlans {
  readonly #names = new NameAllocator();
  readonly #subplans: PlanNode[] = [];

  constructor(
    readonly random: Random,
    readonly dataset: Dataset,
    readonly steps: readonly Step[] = STEPS,
  ) {}

  createQuery() {
    const plan = this.#createPlan(2 + Math.floor(this.random() * 6));
    if (this.steps.includes('sort') && this.random() < 0.1) {
      const input = this.lookup(plan);
      const keys = input.schema.slice(-4);
      const schema = [...keys, this.#createColumn('count')];
      return this.sort({
        kind: 'aggregate',
        input,
        groupBy: getColumnNames(keys),
        calls: [{ func: 'count' }],
        schema,
      });
    }
    const output = selectColumns(plan, this.#pickColumns(plan, 3));
    return this.steps.includes('sort') && this.random() < 0.3 ? this.sort(output) : output;
  }

  #createPlan(stepCount: number) {
    let plan =
      this.#subplans.length > 0 && this.random() < 0.15
        ? this.#rename(this.#pick(this.#subplans))
        : this.#scan();
    for (let index = 0; index < stepCount; index++) {
      plan = this[this.#pick(this.steps)](plan, stepCount >> 2);
      if (index === 0) this.#subplans.push(plan);
    }
    return plan;
  }

  #pick = <Item>(items: readonly Item[]) => pickItem(this.random, items);
  #pickColumn = (plan: PlanNode) =>
    createColumnReference(this.#pick(plan.schema.filter(({ type }) => type === INTEGER)));
  #pickName = (plan: PlanNode) => (this.#pickColumn(plan) as { name: string }).name;
  #pickColumns = (plan: PlanNode, count: number) => [
    ...new Set([
      this.#pickName(plan),
      ...Array.from({ length: this.#pick([0, count - 1]) }, () => this.#pick(plan.schema).name),
    ]),
  ];
  #rename = (plan: PlanNode) =>
    renameColumns(
      plan,
      plan.schema.map(({ name }) => this.#names.allocate(name)),
    );
  #createColumn = (hint: string, type = INTEGER) => this.#names.createColumn(hint, type);
  #compare = (left: Expression, right: Expression, operator: '=' | '<' | '!=' = '='): Expression => ({
    kind: 'compare',
    operator,
    left,
    right,
    type: BOOLEAN,
  });

  #scan(table = this.#pick([...this.dataset.tables.keys()])) {
    const schema = this.dataset.tables.get(table)?.schema.map(({ name }) => ({ name, type: INTEGER })) ?? [];
    return this.#rename({ kind: 'scan', table, schema });
  }

  #createValue(plan: PlanNode): Expression {
    const column = this.#pickColumn(plan);
    const constant = createLiteral(this.#pick([1, 2, 3, 1, 2, null]), INTEGER);
    return this.#pick<Expression>([
      column,
      column,
      constant,
      constant,
      { kind: 'arithmetic', operator: '+', left: column, right: constant, type: INTEGER },
      { kind: 'call', name: 'coalesce', operands: [column, constant], type: INTEGER },
    ]);
  }

  #createPredicate(plan: PlanNode, depth = 0): Expression {
    const marks = plan.schema.filter(({ type }) => type === BOOLEAN);
    const kind = this.#pick([
      '=',
      '=',
      '<',
      '!=',
      'isNull',
      'in',
      'mark',
      'mark',
      ...(depth < 2 ? (['not', 'and', 'or', 'or'] as const) : []),
    ] as const);
    const type = BOOLEAN;
    if (kind === 'mark')
      return marks.length > 0 ? createColumnReference(this.#pick(marks)) : this.#createPredicate(plan, depth);
    if (kind === 'isNull') return { kind, operand: this.#pickColumn(plan), type };
    if (kind === 'in') return { kind, operand: this.#pickColumn(plan), values: [1, 3], type };
    if (kind === 'not') return { kind, operand: this.#createPredicate(plan, depth + 1), type };
    if (kind !== 'and' && kind !== 'or')
      return this.#compare(this.#pickColumn(plan), this.#createValue(plan), kind);
    const operands = [0, 1].map(() => this.#createPredicate(plan, depth + 1));
    if (kind === 'and' || this.random() < 0.7) return { kind, operands, type };
    const common = this.#createPredicate(plan, 2);
    return {
      kind,
      operands: operands.map((operand) => createConjunction([common, operand]) as Expression),
      type,
    };
  }

  #join(left: PlanNode, right: PlanNode, joinType: JoinType, conditions: Expression[]) {
    if (this.random() < 0.15)
      conditions.push(this.#createPredicate({ ...left, schema: [...left.schema, ...right.schema] }));
    const options = { joinType, left, right, markName: this.#names.allocate('mark') };
    if (joinType === 'inner' && this.random() < 0.4)
      return createFilter(createJoin(options, this.#names), conditions);
    return createJoin({ ...options, condition: createConjunction(conditions) }, this.#names);
  }

  join(left: PlanNode, stepCount: number): PlanNode {
    const right = this.#createPlan(stepCount);
    const conditions = Array.from({ length: this.#pick([1, 1, 1, 1, 2]) }, (): Expression => {
      const operands = [this.#pickColumn(left), this.#pickColumn(right)];
      return this.random() < 0.15
        ? { kind: 'call', name: 'is_not_distinct', operands, type: BOOLEAN }
        : this.#compare(operands[0], operands[1]);
    });
    const joinType = this.#pick<JoinType>([
      'inner',
      'inner',
      'inner',
      'left',
      'left',
      'right',
      'full',
      'semi',
      'anti',
      'mark',
      'mark',
    ]);
    return this.#join(left, right, joinType, conditions);
  }

  lookup(left: PlanNode): PlanNode {
    const right = this.#scan(this.#pick(['person', 'person', 'city']));
    const key = this.#compare(this.#pickColumn(left), createColumnReference(right.schema[0]));
    return this.#join(left, right, this.#pick<JoinType>(['inner', 'inner', 'left']), [key]);
  }

  filter(input: PlanNode): PlanNode {
    return createFilter(input, [this.#createPredicate(input)]);
  }

  project(input: PlanNode): PlanNode {
    const retained = input.schema
      .filter(() => this.random() < 0.8)
      .map((column) => [column.name, createColumnReference(column)] as const);
    return createProjection(input, [...retained, [this.#names.allocate('value'), this.#createValue(input)]]);
  }

  aggregate(input: PlanNode): PlanNode {
    const groupBy = this.random() < 0.15 ? [] : this.#pickColumns(input, 3);
    const funcs =
      groupBy.length > 0 && this.random() < 0.4
        ? []
        : [this.#pick(['count', 'sum', 'min', 'count_distinct'] as const)];
    const calls = funcs.map((func) => ({
      func,
      column: func === 'count' ? undefined : this.#pickName(input),
    }));
    const keys = groupBy.map(
      (name) => input.schema.find((column) => column.name === name) as PlanNode['schema'][0],
    );
    return {
      kind: 'aggregate',
      input,
      groupBy,
      calls,
      schema: [...keys, ...funcs.map((func) => this.#createColumn(func))],
    };
  }

  countDistinct(left: PlanNode): PlanNode {
    const right = this.#scan();
    const key = this.#compare(this.#pickColumn(left), this.#pickColumn(right));
    const input = this.#join(left, right, this.#pick<JoinType>(['inner', 'left']), [key]);
    const groupKey = this.#pick(left.schema);
    const calls = [{ func: 'count_distinct', column: right.schema[0].name }] as const;
    return {
      kind: 'aggregate',
      input,
      groupBy: [groupKey.name],
      calls,
      schema: [groupKey, this.#createColumn('count')],
    };
  }

  union(plan: PlanNode): PlanNode {
    const names = [this.#names.allocate('first'), this.#names.allocate('second')];
    const inputs = [plan, this.#createPlan(0)].map((input) =>
      createProjection(
        input,
        names.map((name) => [name, this.#pickColumn(input)]),
      ),
    );
    return { kind: 'union', inputs, schema: inputs[0].schema };
  }

  undirected(input: PlanNode): PlanNode {
    const [source, target] = [this.#pickName(input), this.#pickName(input)];
    return source === target ? input : { kind: 'undirected', input, source, target, schema: input.schema };
  }

  unnest(input: PlanNode): PlanNode {
    const list: Expression = {
      kind: 'call',
      name: 'list',
      operands: [this.#createValue(input), this.#createValue(input)],
      type: createListType(INTEGER),
    };
    return {
      kind: 'unnest',
      input,
      list,
      withIndex: true,
      schema: [...input.schema, this.#createColumn('element'), this.#createColumn('index')],
    };
  }

  sort(input: PlanNode): PlanNode {
    const columns = new Set([this.#pickName(input), ...getColumnNames(input.schema)]);
    const keys = [...columns].map((column) => ({
      column,
      descending: this.random() < 0.5,
      nullsFirst: this.random() < 0.3,
    }));
    return {
      kind: 'sort',
      input,
      keys,
      limit: this.#pick([undefined, 1, 2, 3]),
      offset: this.#pick([0, 0, 1]),
      schema: input.schema,
    };
  }

  window(input: PlanNode): PlanNode {
    const calls = [{ func: this.#pick(['row_number', 'rank'] as const) }];
    const orderBy = [{ column: this.#pickName(input), descending: false }];
    return {
      kind: 'window',
      input,
      partitionBy: [this.#pickName(input)],
      orderBy,
      calls,
      schema: [...input.schema, this.#createColumn('rank')],
    };
  }

  expand(input: PlanNode): PlanNode {
    const scan: PlanNode = {
      kind: 'scan',
      table: 'link',
      schema: ['src', 'dst', ROW_ID].map((name) => ({ name, type: INTEGER })),
    };
    const edges: PlanNode =
      this.random() < 0.3
        ? { kind: 'undirected', input: scan, source: 'src', target: 'dst', schema: scan.schema }
        : scan;
    const outputs = this.#pick<PathOutput[]>([['end'], ['end', 'length'], ['end', 'vertices']]);
    const columns = outputs.map((output) =>
      this.#createColumn(output, output === 'vertices' ? createListType(INTEGER) : INTEGER),
    );
    const expand: PlanNode = {
      kind: 'expand',
      input,
      start: this.#pickName(input),
      end: this.random() < 0.2 ? this.#pickName(input) : undefined,
      edges,
      edgeColumns: { source: 'src', target: 'dst', id: ROW_ID },
      mode: this.#pick<PathMode>(['trail', 'shortest', 'all_shortest']),
      minHops: this.#pick([0, 1]),
      maxHops: 2,
      outputs,
      schema: [...input.schema, ...columns],
    };
    if (this.random() < 0.3) return expand;
    const vertices = this.#scan('person');
    const key = this.#compare(createColumnReference(columns[0]), createColumnReference(vertices.schema[0]));
    return this.#join(expand, this.random() < 0.5 ? this.filter(vertices) : vertices, 'inner', [key]);
  }
}
