import { getStoredColumn, getTable } from '../../catalog/dataset.ts';
import { type Batch, jsonRowsOf } from '../../common/batch.ts';
import { BOOLEAN, INTEGER } from '../../common/values.ts';
import { getVertexTable } from '../../optimizer/cardinality/lineage.ts';
import { inlineProjection } from '../../optimizer/rewrite.ts';
import { createAggregate } from '../../plan/aggregates.ts';
import { createFilter, hasColumn } from '../../plan/build.ts';
import {
  collectReferencedColumns,
  createColumnReference,
  createConjunction,
  createLiteral,
  type Expression,
  getConjuncts,
} from '../../plan/expression.ts';
import type { AggregateNode, JoinNode, PlanNode, ScanNode, UnionNode } from '../../plan/nodes.ts';
import { getColumn, isSemiOrAntiJoin, listNodes } from '../../plan/walk.ts';
import {
  getAvailableTerms,
  getColumnReferences,
  rewriteOverTerms,
  selectDistinct,
  selectTermsOver,
  type Term,
  UnknownDomainError,
} from './domain-terms.ts';
import { findEvaluationSide, isPaddedSide, type JoinSide } from './expression-pushdown.ts';
import { getScanRowCounts } from './partition-planner.ts';
import { limitRows } from './plan-builders.ts';
import { ignoreDataError, SINGLE_ROW_SLOT, type TableSummaries } from './table-summaries.ts';

/** No summary is larger. A query with more possible groups than this reads all rows. */
export const MAX_GROUP_COUNT = 65_536;
const MAX_JOIN_ROW_COUNT = 1_000_000;
/** A shared node is visited once for each path to it. */
const MAX_NODE_VISITS = 500;
/** A summary or a table that is read whole has at most this fraction of the largest table's rows. */
const SMALL_TABLE_FRACTION = 1 / 16;
/** Assumed for a computed key over high-cardinality columns, when deciding which optional terms fit beside it. */
const COMPUTED_KEY_CARDINALITY = 32;

/** A superset of the distinct values of some terms over a node. `plan` has all required terms, by name. */
interface Domain {
  readonly plan: PlanNode;
  readonly rowCount: number;
  /** `plan` has no row that the node lacks. */
  readonly isExact: boolean;
}

/** One string for each row, equal exactly where the rows are one group. */
export function encodeGroupKeys(batch: Batch): string[] {
  return jsonRowsOf(batch).map((row) => JSON.stringify(row));
}

/**
 * Returns a superset of the groups of `node`, as `encodeGroupKeys` writes them, or undefined if none is known. The
 * plan is evaluated over the distinct values of its large tables. With `appliesPredicates`, the low-cardinality
 * columns of filters and joins are summarized too, which gives fewer groups from larger summaries.
 */
export async function findPossibleGroups(
  node: AggregateNode,
  summaries: TableSummaries,
  appliesPredicates: boolean,
): Promise<string[] | undefined> {
  const builder = new DomainBuilder(node, summaries, appliesPredicates);
  const terms = node.groupBy.map((name) =>
    builder.createTerm(createColumnReference(getColumn(node, name)), false),
  );
  try {
    const { plan } = await builder.buildDomain(node.input, terms);
    const groups = createAggregate(
      plan,
      terms.map(({ name }) => name),
    );
    const batch = await summaries.fetchRows(limitRows(groups, MAX_GROUP_COUNT + 1));
    return batch.rowCount > MAX_GROUP_COUNT ? undefined : encodeGroupKeys(batch);
  } catch (error) {
    return error instanceof UnknownDomainError ? undefined : ignoreDataError(error);
  }
}

class DomainBuilder {
  readonly #summaries: TableSummaries;
  readonly #appliesPredicates: boolean;
  readonly #smallRowCount: number;
  #termCount = 0;
  #visitCount = 0;

  constructor(root: PlanNode, summaries: TableSummaries, appliesPredicates: boolean) {
    this.#summaries = summaries;
    this.#appliesPredicates = appliesPredicates;
    const largestRowCount = Math.max(...getScanRowCounts(root, summaries.dataset));
    this.#smallRowCount = Math.min(MAX_GROUP_COUNT, largestRowCount * SMALL_TABLE_FRACTION);
  }

  createTerm(expression: Expression, isOptional: boolean): Term {
    return { name: `\0term${this.#termCount++}`, expression, isOptional };
  }

  async buildDomain(node: PlanNode, terms: readonly Term[]): Promise<Domain> {
    if (terms.length === 0) return this.#createUnconstrainedDomain();
    if (++this.#visitCount > MAX_NODE_VISITS) throw new UnknownDomainError();
    if (this.#isSmall(node)) return this.#countRows(selectDistinct(node, terms));
    switch (node.kind) {
      case 'scan':
        return this.#buildScanDomain(node, terms);
      case 'project':
        return this.buildDomain(
          node.input,
          terms.map((term) => ({ ...term, expression: inlineProjection(node, term.expression) })),
        );
      case 'filter': {
        const conjuncts = getConjuncts(node.predicate);
        const inputTerms = [...terms, ...this.#createPredicateTerms(conjuncts, terms)];
        const input = await this.buildDomain(node.input, inputTerms);
        const predicates = rewriteOverTerms(conjuncts, getAvailableTerms(input.plan, inputTerms));
        const plan = this.#selectTerms(createFilter(input.plan, predicates), terms);
        return { ...input, plan, isExact: input.isExact && predicates.length === conjuncts.length };
      }
      case 'join':
        return this.#buildJoinDomain(node, terms);
      case 'union':
        return this.#buildUnionDomain(node, terms);
      case 'sort':
        return { ...(await this.buildDomain(node.input, terms)), isExact: false };
      case 'aggregate':
        return this.buildDomain(node.input, selectTermsOver(node.groupBy, terms));
      case 'traversal': {
        const { name: table, schema } = getVertexTable(node.graph, this.#summaries.dataset);
        const vertices = await this.buildDomain(
          { kind: 'scan', table, schema },
          selectTermsOver(node.fields, terms),
        );
        return { ...vertices, isExact: false };
      }
      default:
        throw new UnknownDomainError();
    }
  }

  #isSmall(node: PlanNode): boolean {
    const hasTraversal = listNodes(node).some(({ kind }) => kind === 'traversal');
    return (
      !hasTraversal && Math.max(...getScanRowCounts(node, this.#summaries.dataset)) <= this.#smallRowCount
    );
  }

  /** One row and no term, which stands for any input that may have rows. */
  #createUnconstrainedDomain(): Domain {
    const schema = [{ name: this.createTerm(createLiteral(1, INTEGER), true).name, type: INTEGER }];
    return {
      plan: { kind: 'input', slot: SINGLE_ROW_SLOT, schema, estimatedRows: 1 },
      rowCount: 1,
      isExact: false,
    };
  }

  async #countRows(plan: PlanNode): Promise<Domain> {
    const { vectors } = await this.#summaries.fetchRows(createAggregate(plan, [], [{ func: 'count' }]));
    const rowCount = Number(vectors[0][0]);
    if (rowCount > MAX_GROUP_COUNT) throw new UnknownDomainError();
    return { plan, rowCount, isExact: true };
  }

  /** The distinct rows of `plan` in those of `terms` that it has. */
  #selectTerms(plan: PlanNode, terms: readonly Term[]): PlanNode {
    const names = getAvailableTerms(plan, terms).map(({ name }) => name);
    if (names.length > 0) return createAggregate(plan, names);
    return selectDistinct(plan, [this.createTerm(createLiteral(1, INTEGER), true)]);
  }

  /** Optional terms for the columns of those `conjuncts` that `terms` do not already determine. */
  #createPredicateTerms(conjuncts: readonly Expression[], terms: readonly Term[]): Term[] {
    if (!this.#appliesPredicates) return [];
    const requiredTerms = terms.filter(({ isOptional }) => !isOptional);
    const columns = conjuncts
      .filter((conjunct) => rewriteOverTerms([conjunct], requiredTerms).length === 0)
      .flatMap(getColumnReferences);
    return [...new Map(columns.map((column) => [column.name, column])).values()].map((column) =>
      this.createTerm(column, true),
    );
  }

  /** Adds optional terms, lowest cardinality first, while the estimated size of the summary stays small. */
  async #buildScanDomain(node: ScanNode, terms: readonly Term[]): Promise<Domain> {
    const table = getTable(this.#summaries.dataset, node.table);
    const estimateCardinality = (selected: readonly Term[]): number =>
      [...new Set(selected.flatMap(({ expression }) => [...collectReferencedColumns(expression)]))].reduce(
        (product, name) => product * Math.max(1, getStoredColumn(table, name).statistics.distinctCount),
        1,
      );
    const isLarge = (term: Term): boolean => estimateCardinality([term]) > MAX_GROUP_COUNT;
    const selected = terms.filter(({ isOptional }) => !isOptional);
    if (selected.some((term) => term.expression.kind === 'column' && isLarge(term)))
      throw new UnknownDomainError();
    const optionalTerms = terms
      .filter((term) => term.isOptional && !isLarge(term))
      .sort((left, right) => estimateCardinality([left]) - estimateCardinality([right]));
    const computedCardinality = COMPUTED_KEY_CARDINALITY ** selected.filter(isLarge).length;
    const estimateSize = (candidates: readonly Term[]): number =>
      computedCardinality * estimateCardinality(candidates.filter((term) => !isLarge(term)));
    for (const term of optionalTerms) {
      const maxSize = Math.max(this.#smallRowCount, estimateSize(selected));
      if (estimateSize([...selected, term]) <= maxSize) selected.push(term);
    }
    if (selected.length === 0) return this.#createUnconstrainedDomain();
    const summary = limitRows(selectDistinct(node, selected), MAX_GROUP_COUNT + 1);
    return this.#countRows(await this.#summaries.materialize(summary));
  }

  async #buildUnionDomain(node: UnionNode, terms: readonly Term[]): Promise<Domain> {
    const domains: Domain[] = [];
    for (const input of node.inputs) domains.push(await this.buildDomain(input, terms));
    const commonTerms = domains.reduce((common, { plan }) => getAvailableTerms(plan, common), terms);
    if (commonTerms.length === 0) return this.#createUnconstrainedDomain();
    const inputs = domains.map(({ plan }) => this.#selectTerms(plan, commonTerms));
    return {
      plan: { kind: 'union', inputs, schema: inputs[0].schema },
      rowCount: domains.reduce((total, { rowCount }) => total + rowCount, 0),
      isExact: domains.every(({ isExact }) => isExact),
    };
  }

  /** Throws if the join is too large to evaluate. `equalities` compare a column of each side. */
  async #estimateJoinSize(left: Domain, right: Domain, equalities: readonly Expression[]): Promise<number> {
    let rowCount = left.rowCount * right.rowCount;
    if (rowCount > MAX_JOIN_ROW_COUNT && equalities.length > 0) {
      const keyNames = equalities.flatMap((equality) => [...collectReferencedColumns(equality)]);
      const { plan } = left.rowCount > right.rowCount ? left : right;
      const keys = await this.#countRows(
        createAggregate(
          plan,
          [...new Set(keyNames)].filter((name) => hasColumn(plan, name)),
        ),
      );
      rowCount /= Math.max(1, keys.rowCount);
    }
    if (rowCount > MAX_JOIN_ROW_COUNT) throw new UnknownDomainError();
    return rowCount;
  }

  /** Joins the domains of the two sides on those conjuncts of the ON clause whose columns they have. */
  async #buildJoinDomain(node: JoinNode, terms: readonly Term[]): Promise<Domain> {
    const pushedTerms = terms.flatMap((term) =>
      findEvaluationSide(node, term.expression)
        ? [term]
        : getColumnReferences(term.expression).map((column) => this.createTerm(column, term.isOptional)),
    );
    const keyConjuncts = node.keys.map(({ left, right }): Expression => {
      const [leftKey, rightKey] = [getColumn(node.left, left), getColumn(node.right, right)].map(
        createColumnReference,
      );
      return { kind: 'compare', operator: '=', left: leftKey, right: rightKey, type: BOOLEAN };
    });
    const conjuncts = [...keyConjuncts, ...getConjuncts(node.condition)];
    const inputTerms = [...pushedTerms, ...this.#createPredicateTerms(conjuncts, pushedTerms)];
    const buildSide = (side: JoinSide): Promise<Domain> =>
      this.buildDomain(
        node[side],
        inputTerms.filter(({ expression }) => findEvaluationSide(node, expression) === side),
      );
    const sides = [await buildSide('left'), await buildSide('right')];
    const availableTerms = sides.flatMap(({ plan }) => getAvailableTerms(plan, inputTerms));
    const predicates = rewriteOverTerms(conjuncts, availableTerms);
    const isComplete = predicates.length === conjuncts.length;

    // A key that only one side has would multiply the rows of the join to no purpose.
    const predicateColumns = collectReferencedColumns(createConjunction(predicates));
    const usedTerms = inputTerms.filter(
      (term) => pushedTerms.includes(term) || predicateColumns.has(term.name),
    );
    const isLarge = sides[0].rowCount * sides[1].rowCount > MAX_JOIN_ROW_COUNT;
    const narrowSide = async (side: Domain): Promise<Domain> => {
      const plan = this.#selectTerms(side.plan, usedTerms);
      return { ...side, plan, rowCount: (isLarge ? await this.#countRows(plan) : side).rowCount };
    };
    const [left, right] = [await narrowSide(sides[0]), await narrowSide(sides[1])];
    const rowCount = await this.#estimateJoinSize(
      left,
      right,
      rewriteOverTerms(keyConjuncts, availableTerms),
    );

    const { joinType } = node;
    const schema = isSemiOrAntiJoin(node) ? left.plan.schema : [...left.plan.schema, ...right.plan.schema];
    const createJoin = (condition?: Expression): PlanNode => ({
      kind: 'join',
      joinType,
      left: left.plan,
      right: right.plan,
      keys: [],
      condition: condition ?? createLiteral(true, BOOLEAN),
      schema,
    });
    // A row that has a match in a superset may have none in the data, so it may also appear unmatched.
    const mayLackMatch = (side: JoinSide, { isExact }: Domain): boolean =>
      (isPaddedSide(node, side) || (joinType === 'anti' && side === 'right')) && !(isExact && isComplete);
    const inputs = [createJoin(createConjunction(predicates))];
    if (mayLackMatch('left', left) || mayLackMatch('right', right))
      inputs.push(createJoin(createLiteral(false, BOOLEAN)));
    const joined: PlanNode = inputs.length > 1 ? { kind: 'union', inputs, schema } : inputs[0];

    const outputTerms = getAvailableTerms(joined, inputTerms);
    const outputs = terms.flatMap((term) => {
      if (hasColumn(joined, term.name))
        return [{ ...term, expression: createColumnReference(getColumn(joined, term.name)) }];
      return rewriteOverTerms([term.expression], outputTerms).map((expression) => ({ ...term, expression }));
    });
    const plan = outputs.length > 0 ? selectDistinct(joined, outputs) : this.#selectTerms(joined, []);
    return { plan, rowCount, isExact: isComplete && left.isExact && right.isExact };
  }
}
