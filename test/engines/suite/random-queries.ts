import fc from 'fast-check';
import { quoteIdentifier } from '../../../harness/common/sql-text.ts';
import type { DatasetSchema, GraphSchema, TableSchema } from '../../../harness/plan/dataset-schema.ts';
import {
  aggregate,
  buildQuery,
  distinct,
  filter,
  join,
  map,
  pick,
  type Source,
  type Step,
  sort,
  traverse,
  union,
} from './build-query.ts';
import { BIGGER_ID } from './fixture.ts';
import {
  Choices,
  createCrossSideCondition,
  createRandomExpression,
  createRandomPredicate,
  type Field,
  getExactFields,
  type Kind,
  ORDINARY_VALUES,
  type ValueDomain,
} from './random-expressions.ts';

/** A source, its columns (one of which at least is exact), and the joins below it, which bound its size. */
interface GeneratedSource {
  readonly source: Source;
  readonly fields: readonly Field[];
  readonly joinCount: number;
}

const MAX_JOINS = 3;
const JOIN_TYPES = ['INNER', 'LEFT', 'INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI'];

const getFieldNames = (fields: readonly Field[]) => fields.map(({ name }) => name);

interface GraphChoices {
  readonly name: string;
  readonly startKeys: readonly unknown[];
  readonly maxHops: readonly number[];
  readonly labels: readonly string[];
}

/** What random queries on one dataset are made of. A vertex table's first column is its key. */
export interface QueryProfile {
  readonly values: ValueDomain;
  /** A table that is listed twice is drawn twice as often. */
  readonly tables: readonly string[];
  /** The second is drawn once in six times. */
  readonly graphs: readonly [GraphChoices, GraphChoices];
  isJoinKey(column: string): boolean;
  /** Names for computed columns. Without them, names are numbered. */
  readonly aliases?: readonly string[];
  /** Whether most joins get a condition across both sides, and some have no keys. */
  readonly hasCrossSideConditions?: boolean;
  /** Whether half of the joins keep only a column or two, so that their rows repeat. */
  readonly narrowsJoins?: boolean;
  /** Whether doubles differ so much in magnitude that a sum of mixed signs depends on the order of its rows. */
  readonly hasExtremeDoubles?: boolean;
}

const FIXTURE_PROFILE: QueryProfile = {
  values: ORDINARY_VALUES,
  tables: ['person', 'post', 'person', 'post', 'link', 'person', 'post', 'odd', 'nothing'],
  graphs: [
    {
      name: 'social',
      startKeys: [1, 2, 3, 5, 6, BIGGER_ID],
      maxHops: [1, 2, 3, 0, 6],
      labels: ['KNOWS', 'KNOWS', 'FOLLOWS', "it's odd"],
    },
    { name: 'rail', startKeys: ['s0', 's30', '007'], maxHops: [1, 3, 12, 35], labels: ['NEXT', 'BESIDE'] },
  ],
  isJoinKey: (column) => /^(id|author|boss|src|dst)/.test(column),
};

/** The content of valid queries on the fixture, with every type of operation and with shared operations. */
export function createQueryArbitrary(fixture: DatasetSchema, profile = FIXTURE_PROFILE) {
  return fc
    .noBias(fc.array(fc.nat(5039), { minLength: 250, maxLength: 250 }))
    .map((numbers) => buildQuery(new QueryGenerator(new Choices(numbers), fixture, profile).generate()));
}

class QueryGenerator {
  readonly #choices: Choices;
  readonly #fixture: DatasetSchema;
  readonly #profile: QueryProfile;
  readonly #generated: GeneratedSource[] = [];

  constructor(choices: Choices, fixture: DatasetSchema, profile: QueryProfile) {
    this.#choices = choices;
    this.#fixture = fixture;
    this.#profile = profile;
  }

  generate() {
    return this.#createOperation(1 + this.#choices.nextInteger(4)).source as Step;
  }

  #createSource(depth: number): GeneratedSource {
    const choices = this.#choices;
    if (this.#generated.length > 0 && choices.oneIn(5)) return choices.pickOne(this.#generated);
    return depth > 0 || choices.oneIn(3)
      ? this.#createOperation(depth)
      : this.#createTableSource(choices.pickOne(this.#profile.tables));
  }

  #createPredicate(fields: readonly Field[]) {
    return createRandomPredicate(this.#choices, this.#profile.values, fields);
  }

  #createAlias(numbered: string, existingFields: readonly Field[]) {
    const availableAliases = this.#profile.aliases?.filter(
      (alias) => !getFieldNames(existingFields).includes(alias),
    );
    return availableAliases ? this.#choices.pickOne([...availableAliases, `${numbered}_alias`]) : numbered;
  }

  #createTableSource(name: string): GeneratedSource {
    const { schema } = this.#fixture.tables.get(name) as TableSchema;
    return {
      source: name,
      fields: schema.map((column) => ({ name: column.name, kind: column.type.kind })),
      joinCount: 0,
    };
  }

  #createOperation(depth: number): GeneratedSource {
    const rows =
      depth === 0 ? this.#createTraversal() : this.#createOperationOver(this.#createSource(depth - 1), depth);
    this.#generated.push(rows);
    return rows;
  }

  #createOperationOver(input: GeneratedSource, depth: number): GeneratedSource {
    const choices = this.#choices;
    const createFiltered = () => ({
      ...input,
      source: filter(input.source, this.#createPredicate(input.fields)),
    });
    const createJoined = () =>
      this.#createJoin(input, this.#createSource(choices.nextInteger(depth))) ?? createFiltered();
    const createGrouped = () => this.#createAggregate(input);
    return choices.pickOne<() => GeneratedSource>([
      createFiltered,
      createJoined,
      createJoined,
      createJoined,
      createGrouped,
      createGrouped,
      () => this.#createMap(input),
      () => this.#createTraversal(input),
      () => {
        const fields = choices.pickSubset(getExactFields(input.fields), 3);
        return { ...input, fields, source: distinct(input.source).fields(...getFieldNames(fields)) };
      },
      () => {
        const fields = getExactFields(input.fields);
        const by = choices
          .pickSubset(fields, 2)
          .map(({ name }) => ({ column: name, direction: choices.pickOne(['ASC', 'DESC']) }));
        return {
          ...input,
          fields,
          source: sort(
            pick(input.source, ...getFieldNames(fields)),
            by,
            choices.pickOne([undefined, 1, 3, 5]),
          ),
        };
      },
      () => this.#createUnion(input, this.#createSource(0)) ?? createFiltered(),
    ])();
  }

  #createTraversal(input?: GeneratedSource): GeneratedSource {
    const choices = this.#choices;
    const graph = this.#profile.graphs[Number(choices.oneIn(6))];
    const vertex = this.#createTableSource(
      (this.#fixture.graphs.get(graph.name) as GraphSchema).vertexTable,
    ).fields;
    const [key] = vertex;
    const starts = input?.fields.filter(({ kind }) => kind === key.kind) ?? [];
    const single = { column: key.name, value: choices.pickOne(graph.startKeys) };
    const startFilter = choices.oneIn(2) ? this.#createPredicate(vertex) : single;
    const fields = choices.pickSubset([key, key, ...vertex], 4);
    const distance = choices.oneIn(2) ? this.#createAlias('hops', vertex) : undefined;
    const maxHops = choices.pickOne(graph.maxHops);
    const source = traverse(graph.name, {
      start_vertex_filter: starts.length === 0 || choices.oneIn(4) ? startFilter : undefined,
      start_from:
        starts.length > 0 ? { source: input?.source, column: choices.pickOne(starts).name } : undefined,
      edge_label: choices.pickSubset(graph.labels, 2),
      direction: choices.pickOne(['OUT', 'IN', 'BOTH']),
      min_hops: Math.min(maxHops, choices.pickOne([0, 0, 0, 1, 2])),
      max_hops: maxHops,
      return_fields: getFieldNames(fields),
      distance_as: distance,
    });
    return {
      source,
      fields: distance ? [...fields, { name: distance, kind: 'integer' }] : fields,
      joinCount: 0,
    };
  }

  #createJoin(left: GeneratedSource, right: GeneratedSource): GeneratedSource | undefined {
    const choices = this.#choices;
    const joinCount = left.joinCount + right.joinCount + 1;
    const pairs = getExactFields(left.fields).flatMap((first) =>
      right.fields.filter(({ kind }) => kind === first.kind).map((second) => [first.name, second.name]),
    );
    if (joinCount > MAX_JOINS || pairs.length === 0) return undefined;
    const likelyPairs = pairs.filter((pair) => pair[0] === pair[1] || pair.every(this.#profile.isJoinKey));
    const type = joinCount === 1 && choices.oneIn(12) ? 'CROSS' : choices.pickOne(JOIN_TYPES);
    const isCrossSide = type !== 'CROSS' && this.#profile.hasCrossSideConditions && !choices.oneIn(4);
    const keys =
      type === 'CROSS' || (isCrossSide && joinCount === 1 && choices.oneIn(4))
        ? []
        : choices.pickSubset(
            likelyPairs.length === 0 || choices.oneIn(5) ? pairs : likelyPairs,
            choices.oneIn(5) ? 2 : 1,
          );
    const usedNames = new Set(getFieldNames([...left.fields, ...right.fields]));
    const addedFields = right.fields
      .filter(({ name }) => !keys.some((pair) => pair[0] === name && pair[1] === name))
      .map(({ name, kind }) => {
        let uniqueName = name;
        if (getFieldNames(left.fields).includes(name))
          while (usedNames.has(uniqueName)) uniqueName += '_right';
        usedNames.add(uniqueName);
        return { name: uniqueName, kind };
      });
    const allFields = [...left.fields, ...addedFields];
    let condition: unknown;
    if (isCrossSide)
      condition = createCrossSideCondition(choices, this.#profile.values, left.fields, addedFields);
    else if (type !== 'CROSS' && choices.oneIn(4)) condition = this.#createPredicate(allFields);
    const source = join(
      left.source,
      type,
      right.source,
      keys.length > 0 ? [0, 1].map((side) => keys.map((pair) => pair[side])) : [],
      condition,
    );
    const fields = type === 'SEMI' || type === 'ANTI' ? left.fields : allFields;
    if (!this.#profile.narrowsJoins || choices.oneIn(2)) return { source, fields, joinCount };
    const retainedFields = choices.pickSubset(getExactFields(fields), 2);
    return { source: source.fields(...getFieldNames(retainedFields)), fields: retainedFields, joinCount };
  }

  #createAggregate(input: GeneratedSource): GeneratedSource {
    const choices = this.#choices;
    const exact = getExactFields(input.fields);
    const keys = choices.oneIn(3) ? [] : choices.pickSubset(exact, 2);
    const calls = choices.pickSubset(exact, 3).map(({ name, kind }) => {
      const sums = ['integer', 'decimal', 'double'].includes(kind) ? ['SUM', 'SUM', 'AVG'] : [];
      const func = choices.pickOne(['COUNT', 'MIN', 'MAX', 'COUNT_DISTINCT', ...sums]);
      if (kind === 'double' && this.#profile.hasExtremeDoubles && sums.includes(func))
        return { func, expression: `abs(${quoteIdentifier(name)})`, kind: 'rounded' as Kind };
      const result: Kind = func === 'AVG' ? 'rounded' : func.startsWith('COUNT') ? 'integer' : kind;
      return { func, column: name, kind: result };
    });
    if (choices.oneIn(2) || calls[0].kind === 'rounded')
      calls.push({ func: 'COUNT', column: '*', kind: 'integer' });
    const fields = [...keys];
    const functions = calls.map(({ kind, ...call }, index) => {
      const alias = this.#createAlias(`f${this.#generated.length}_${index}`, fields);
      fields.push({ name: alias, kind });
      return { ...call, alias };
    });
    return {
      ...input,
      source: aggregate(input.source, getFieldNames(keys), ...functions),
      fields,
    };
  }

  #createMap(input: GeneratedSource): GeneratedSource {
    const { text, kind } = createRandomExpression(this.#choices, this.#profile.values, input.fields);
    const name = this.#createAlias(`c${this.#generated.length}`, input.fields);
    const fields = [...this.#choices.pickSubset(getExactFields(input.fields), 4), { name, kind }];
    return {
      ...input,
      fields,
      source: map(input.source, { compute: { [name]: text } }).fields(...getFieldNames(fields)),
    };
  }

  #createUnion(first: GeneratedSource, second: GeneratedSource): GeneratedSource | undefined {
    const getSameKindFields = ({ kind }: Field) => second.fields.filter((field) => field.kind === kind);
    const pairable = getExactFields(first.fields).filter((field) => getSameKindFields(field).length > 0);
    if (pairable.length === 0) return undefined;
    const fields = this.#choices.pickSubset(pairable, 3);
    const peers = fields.map((field) => [
      field.name,
      quoteIdentifier(this.#choices.pickOne(getSameKindFields(field)).name),
    ]);
    const other = map(second.source, { compute: Object.fromEntries(peers) }).fields(...getFieldNames(fields));
    const source = union(pick(first.source, ...getFieldNames(fields)), [other], this.#choices.oneIn(3));
    return { source, fields, joinCount: Math.max(first.joinCount, second.joinCount) };
  }
}
