import type { Dataset } from '../../../catalog/dataset.ts';
import { estimateDistinctDraws, estimateRows, estimateSearch } from '../../../optimizer/cardinality/rows.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  type Expression,
} from '../../../plan/expression.ts';
import type { PlanNode } from '../../../plan/nodes.ts';
import { rewritePlan } from '../../../plan/walk.ts';
import { AtomBuilder } from './atom-builder.ts';
import { COSTS, estimateExpressionCost } from './costs.ts';
import { Flattener } from './flatten.ts';
import { AtomOrderer } from './order.ts';
import type { Atom, Pattern, Relation, RelationAtom } from './pattern.ts';
import type { Sampler } from './sampler.ts';
import type { Goal, Ordering, SubplanPlanner } from './search-space.ts';
import {
  type Bindings,
  type ColumnEstimate,
  estimateRandomReadCost,
  PatternStatistics,
} from './statistics.ts';
import { getTopK, type RelationPlan } from './steps.ts';

const NO_BINDINGS: Bindings = new Map();
const DUPLICATE_INSENSITIVE_CALLS = new Set(['min', 'max', 'count_distinct', 'first']);
/** The states searched after each first step. An estimate for the router must be quick, and a plan that runs, good. */
const MAX_STATE_COUNTS = { estimate: 4, sampled: 150 };

export interface QueryPlan {
  readonly root: RelationPlan;
  /** The expression of each constant's slot. */
  readonly constants: ReadonlyMap<string, Expression>;
  /** On one thread, with everything loaded. */
  readonly estimatedMs: number;
}

/** Without `sampler` it needs only the catalog's statistics, so that the cost is known before anything is loaded. */
export function planQuery(plan: PlanNode, dataset: Dataset, sampler?: Sampler): QueryPlan {
  const unreducedPlan = rewritePlan(plan, (node) =>
    node.kind === 'join' && node.isReduction ? node.left : node,
  );
  const builder = new AtomBuilder(dataset);
  const flattener = new Flattener(unreducedPlan, builder);
  const root = new Planner(dataset, sampler).planRelation({
    kind: 'union',
    branches: [flattener.createPattern(unreducedPlan)],
  });
  const estimatedMs = (root.cost + root.rowCount * plan.schema.length * COSTS.outputCell) / 1e6;
  return { root, constants: builder.substitution.constants, estimatedMs };
}

/** Plans the relations of one query, and keeps what their patterns' orderers can share. */
class Planner implements SubplanPlanner {
  readonly dataset: Dataset;
  readonly #sampler?: Sampler;
  readonly #orderers = new Map<readonly Atom[], AtomOrderer>();
  readonly #goals = new Map<Pattern, Goal>();
  readonly #plans = new Map<Relation, RelationPlan>();
  readonly #correlatedRelations = new Map<Atom, Map<string, Relation>>();

  constructor(dataset: Dataset, sampler?: Sampler) {
    this.dataset = dataset;
    this.#sampler = sampler;
  }

  orderPattern(pattern: Pattern, bindings: Bindings, calls: number, goal = this.#getGoal(pattern)): Ordering {
    const { atoms } = pattern;
    const maxStateCount = MAX_STATE_COUNTS[this.#sampler ? 'sampled' : 'estimate'];
    const createOrderer = (): AtomOrderer =>
      new AtomOrderer(this, atoms, new PatternStatistics(atoms, this.dataset, this.#sampler), maxStateCount);
    return getOrCreate(this.#orderers, atoms, createOrderer).order(bindings, calls, goal);
  }

  planRelation(relation: Relation): RelationPlan {
    return getOrCreate(this.#plans, relation, () => this.#plan(relation, NO_BINDINGS, 1));
  }

  /** Plans the rows of a union or an aggregate that match the bound variables, if any of them can be passed into it. */
  planCorrelatedRelation(
    atom: RelationAtom,
    boundIndexes: readonly number[],
    bindings: Bindings,
    calls: number,
  ): RelationPlan | undefined {
    const { relation, variables } = atom;
    if (relation.kind !== 'union' && relation.kind !== 'aggregate') return undefined;
    const patterns = relation.kind === 'union' ? relation.branches : [relation.pattern];
    const indexes = boundIndexes.filter(
      (index) =>
        (relation.kind === 'union' || index < relation.keyCount) &&
        patterns.some(({ outputs }) => outputs[index].kind === 'column'),
    );
    if (indexes.length === 0) return undefined;
    const correlate = ({ atoms, outputs }: Pattern): Pattern => {
      const equalities = indexes.flatMap((index): Atom[] => {
        const variable = outputs[index];
        const expression = createColumnReference(variables[index]);
        return variable.kind === 'column' ? [{ kind: 'equality', variable, expression }] : [];
      });
      return { atoms: [...equalities, ...atoms], outputs };
    };
    const correlated = getOrCreate(
      getOrCreate(this.#correlatedRelations, atom, () => new Map()),
      indexes.join(),
      (): Relation =>
        relation.kind === 'union'
          ? { ...relation, branches: patterns.map(correlate) }
          : { ...relation, pattern: correlate(relation.pattern) },
    );
    const imports = new Map(
      [...bindings].filter(([name]) => indexes.some((index) => variables[index].name === name)),
    );
    return this.#plan(correlated, imports, calls, indexes);
  }

  planOptional(pattern: Pattern, imports: Bindings, calls: number): RelationPlan {
    return this.#plan({ kind: 'union', branches: [pattern] }, imports, calls);
  }

  /** `fixedColumns` have one value in each call. */
  #plan(
    relation: Relation,
    imports: Bindings,
    calls: number,
    fixedColumns: readonly number[] = [],
  ): RelationPlan {
    if (relation.kind === 'input' || relation.kind === 'values') {
      const rowCount = Math.max(1, relation.kind === 'input' ? relation.estimatedRows : relation.rows.length);
      const columns = relation.schema.map(() => ({ distinctCount: rowCount }));
      return { relation, branches: [], cost: rowCount * 4 * COSTS.outputCell, rowCount, columns };
    }
    const patterns =
      relation.kind === 'union'
        ? relation.branches
        : [relation.kind === 'search' ? relation.starts : relation.pattern];
    const orderings = patterns.map((pattern) =>
      this.orderPattern(pattern, imports, calls, this.#getGoal(pattern, relation)),
    );
    const branches = patterns.map((pattern, index) => ({ pattern, steps: orderings[index].steps }));
    let cost = orderings.reduce((total, ordering) => total + ordering.cost, 0);
    let rowCount = orderings.reduce((total, ordering) => total + ordering.matchCount, 0);
    let columns = patterns[0].outputs.map((_, column) =>
      patterns
        .map(({ outputs }, index) => estimateColumn(outputs[column], orderings[index].bindings))
        .reduce(({ distinctCount, sample, listLength }, other) => ({
          distinctCount: distinctCount + other.distinctCount,
          sample,
          listLength,
        })),
    );
    if (relation.kind === 'aggregate') {
      const keys = columns.slice(0, relation.keyCount);
      const domainSize = keys.reduce(
        (size, { distinctCount }, index) => (fixedColumns.includes(index) ? size : size * distinctCount),
        1,
      );
      const groupCount =
        keys.length === 0 ? 1 : estimateDistinctDraws(Math.min(rowCount, orderings[0].rowCount), domainSize);
      const results = relation.calls.map(() => ({
        distinctCount: calls * groupCount,
        listLength: rowCount / Math.max(1, groupCount),
      }));
      [rowCount, columns] = [groupCount, [...keys, ...results]];
      cost +=
        calls *
        rowCount *
        (COSTS.newGroup * (keys.length > 1 ? estimateRandomReadCost(16 * rowCount) : 2) +
          columns.length * COSTS.cell);
    } else if (relation.kind === 'sort') {
      const sortedRows = Math.min(rowCount, 8 * (relation.limit ?? rowCount));
      cost += sortedRows * Math.log2(2 + sortedRows) * COSTS.comparison;
      rowCount = Math.min(rowCount, relation.limit ?? rowCount);
    } else if (relation.kind === 'search') {
      rowCount = estimateRows(relation.node, this.dataset);
      cost += estimateSearch(relation.node, this.dataset).frontiers.reduce(
        (total, size) => total + size * COSTS.searchedVertex,
        0,
      );
      columns = [{ distinctCount: rowCount }, { distinctCount: relation.node.maxHops + 1 }];
    }
    columns = columns.map((column) => ({
      ...column,
      distinctCount: Math.max(1, Math.min(column.distinctCount, calls * rowCount)),
    }));
    return { relation, branches, cost, rowCount, columns };
  }

  /** A pattern belongs to one relation, or to none if its consumer just stores each row. */
  #getGoal(pattern: Pattern, relation?: Relation): Goal {
    return getOrCreate(this.#goals, pattern, () => {
      const { outputs } = pattern;
      const variables = outputs.reduce(
        (names, output) => collectReferencedColumns(output, names),
        new Set<string>(),
      );
      const expressionCost = outputs.reduce((cost, output) => cost + estimateExpressionCost(output), 0);
      const topK = relation && getTopK(relation);
      if (topK) return { variables, ignoresDuplicates: false, rowCost: COSTS.cell, topK };
      if (relation?.kind !== 'aggregate')
        return {
          variables,
          ignoresDuplicates: relation?.kind === 'search',
          rowCost: expressionCost + outputs.length * COSTS.cell,
        };
      const { calls, keyCount } = relation;
      const callCost = calls.reduce(
        (cost, { func, distinct }) =>
          cost + (distinct || func === 'count_distinct' ? 2 * COSTS.hashInsert : COSTS.aggregateCall),
        0,
      );
      return {
        variables,
        ignoresDuplicates: calls.every(
          ({ func, distinct }) => distinct || DUPLICATE_INSENSITIVE_CALLS.has(func),
        ),
        rowCost: expressionCost + Math.min(keyCount, 3) * COSTS.groupKey + callCost,
      };
    });
  }
}

function estimateColumn(output: Expression, bindings: Bindings): ColumnEstimate {
  const {
    distinctCount = 1,
    sample,
    listLength,
  } = (output.kind === 'column' && bindings.get(output.name)) || {};
  if (output.kind === 'column') return { distinctCount, sample, listLength };
  const inputs = [...collectReferencedColumns(output)].map((name) => bindings.get(name));
  const inputCount = inputs.reduce((count, input) => count * (input?.distinctCount ?? 1), 1);
  const maxCount =
    output.type.kind === 'boolean' ? 2 : output.kind === 'case' ? output.branches.length + 1 : inputCount;
  // A function of a column, such as its year, usually has far fewer values.
  return {
    distinctCount: Math.min(maxCount, output.kind === 'call' ? Math.sqrt(inputCount) : inputCount),
    listLength: inputs.reduce((total, input) => total + (input?.listLength ?? 0), 0),
  };
}

function getOrCreate<Key, Item>(items: Map<Key, Item>, key: Key, create: () => Item): Item {
  let item = items.get(key);
  if (item === undefined) {
    item = create();
    items.set(key, item);
  }
  return item;
}
