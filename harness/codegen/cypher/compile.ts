import { type Dataset, getTable } from '../../catalog/dataset.ts';
import { type Batch, concatBatches } from '../../common/batch.ts';
import type { MemoryBudget } from '../../common/memory-budget.ts';
import { isNested } from '../../common/values.ts';
import { executeOperator } from '../../execution/operators.ts';
import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import type { PlanNode, SortKey, SortNode } from '../../plan/nodes.ts';
import type { SlotValues } from '../../plan/parameters.ts';
import { findSharedNodes, getInputs, isOrdered, listNodes } from '../../plan/walk.ts';
import { compileAggregate, isSortedInHarness, runSortedAggregate } from './aggregates.ts';
import type { Context, Relation, Steps, Target } from './context.ts';
import type { CypherDialect } from './dialect.ts';
import { compileExpand } from './expand.ts';
import { ExpressionCompiler } from './expressions.ts';
import { type Fields, getField } from './field.ts';
import { removeImpliedPredicates } from './implied-predicates.ts';
import { compileJoin } from './joins.ts';
import { getTableLayout } from './layout.ts';
import { isPattern, lowerUndirectedNodes } from './pattern-plans.ts';
import { PatternBuilder, projectFields } from './patterns.ts';
import { Pipeline } from './pipeline.ts';
import { computeSyntaxKey } from './printer.ts';
import { compileUnnest, compileValues } from './rows.ts';
import type { Statement } from './statement.ts';
import { createCall, createIsNull, type Ordering, type Syntax } from './syntax.ts';
import { compileTraversal } from './traversals.ts';

/** A statement that gives some rows of a node. `selectColumns` converts each of its batches to the node's schema. */
export interface Output {
  readonly statement: Statement;
  selectColumns(batch: Batch): Batch;
}

export interface RunInputs {
  readonly inputs: ReadonlyMap<string, Batch>;
  readonly parameters?: SlotValues;
  readonly memoryBudget?: MemoryBudget;
}

/**
 * Compiles a plan to Cypher as it runs. Most plans are one statement. Where Cypher cannot compose a subplan,
 * its result is materialized and passed to the next statement, which is compiled with the exact row count.
 */
export class CypherCompiler implements Context {
  readonly dataset: Dataset;
  readonly dialect: CypherDialect;
  readonly loopTypes?: ReadonlySet<string>;
  readonly expressions: ExpressionCompiler;
  readonly memoryBudget?: MemoryBudget;
  readonly readsEdgeTable: boolean;
  readonly #plan: PlanNode;
  readonly #inputs: ReadonlyMap<string, Batch>;
  readonly #sharedNodes: ReadonlySet<PlanNode>;
  readonly #joinedNodes = new Set<PlanNode>();
  readonly #materializedBatches = new Map<PlanNode, Batch>();
  /** Time spent serializing exchange inputs, in milliseconds. */
  handOverMs = 0;

  constructor(plan: PlanNode, target: Target, { inputs, parameters, memoryBudget }: RunInputs) {
    const { dataset } = target;
    this.dataset = dataset;
    this.dialect = target.dialect;
    this.loopTypes = target.loopTypes;
    this.expressions = new ExpressionCompiler(target.dialect, parameters);
    this.memoryBudget = memoryBudget;
    this.#plan = lowerUndirectedNodes(plan, target);
    this.#inputs = inputs;
    this.#sharedNodes = findSharedNodes(this.#plan);
    const nodes = listNodes(this.#plan).reverse();
    this.readsEdgeTable = nodes.some(
      (node) => node.kind === 'scan' && getTableLayout(dataset, getTable(dataset, node.table)).endpoints,
    );
    for (const node of nodes) {
      if (node.kind === 'join' || node.kind === 'expand' || this.#joinedNodes.has(node))
        for (const input of getInputs(node)) this.#joinedNodes.add(input);
    }
  }

  /** The plan's result in parts. The statements among them have not run, so that their rows can be streamed. */
  compileResult(): Steps<(Output | Batch)[]> {
    return this.#compileOutputs(this.#plan);
  }

  *evaluate(node: PlanNode): Steps<Batch> {
    const parts: Batch[] = [];
    for (const output of yield* this.#compileOutputs(node))
      parts.push('statement' in output ? yield* fetchOutput(output, node.kind) : output);
    const batch = concatBatches(node.schema, parts);
    this.#materializedBatches.set(node, batch);
    return batch;
  }

  *compileRelation(node: PlanNode): Steps<Relation> {
    if (!this.#isEvaluatedAlone(node)) return yield* this.#compileNode(node);
    const pipeline = new Pipeline();
    return { pipeline, fields: pipeline.bindBatch(this.dialect, node.schema, yield* this.evaluate(node)) };
  }

  fetch(relation: Relation, node: Pick<PlanNode, 'kind' | 'schema'>): Steps<Batch> {
    return fetchOutput(this.#createOutput(relation, node), node.kind);
  }

  materialize(batch: Batch): PlanNode {
    const node: PlanNode = { kind: 'input', slot: '', schema: batch.schema, estimatedRows: batch.rowCount };
    this.#materializedBatches.set(node, batch);
    return node;
  }

  isMaterialized(node: PlanNode): boolean {
    return this.#getBatch(node) !== undefined;
  }

  isJoinedLater(node: PlanNode): boolean {
    return this.#joinedNodes.has(node);
  }

  getRowCount(node: PlanNode): number {
    const batch = this.#getBatch(node);
    if (batch) return batch.rowCount;
    return node.kind === 'project' ? this.getRowCount(node.input) : estimateRows(node, this.dataset);
  }

  #getBatch(node: PlanNode): Batch | undefined {
    const batch = this.#materializedBatches.get(node);
    if (batch || node.kind !== 'input') return batch;
    const input = this.#inputs.get(node.slot);
    if (!input) throw new Error(`No rows were handed over for "${node.slot}"`);
    return input;
  }

  /** Whether the rows of `node` enter a statement as an exchange input. */
  #isEvaluatedAlone(node: PlanNode): boolean {
    return (
      (this.#sharedNodes.has(node) && !isPattern(node)) ||
      this.isMaterialized(node) ||
      this.#endsStatement(node)
    );
  }

  #endsStatement(node: PlanNode): boolean {
    if (node.kind === 'aggregate') return node.calls.some((call) => isSortedInHarness(this, node, call));
    return (
      node.kind === 'union' || (node.kind === 'sort' && (node.limit !== undefined || Boolean(node.offset)))
    );
  }

  *#compileOutputs(node: PlanNode): Steps<(Output | Batch)[]> {
    const batch = this.#getBatch(node);
    if (batch) return [{ ...batch, schema: node.schema }];
    if (node.kind === 'union') {
      const outputs: (Output | Batch)[] = [];
      for (const input of node.inputs) outputs.push(...(yield* this.#compileOutputs(input)));
      return outputs;
    }
    if (
      node.kind === 'project' &&
      !isOrdered(node) &&
      this.#isEvaluatedAlone(node.input) &&
      node.expressions.every(({ kind }) => kind === 'column')
    )
      return [executeOperator(node, [yield* this.evaluate(node.input)])];
    if (node.kind === 'aggregate' && this.#endsStatement(node))
      return [yield* runSortedAggregate(this, node)];
    if (isOrdered(node) && hasNestedSortKey(node))
      return [executeOperator(node, [yield* this.evaluate(getInputs(node)[0])])];
    const relation = yield* isOrdered(node) ? this.#compileOrdered(node) : this.#compileNode(node);
    return [this.#createOutput(relation, node, this.getRowCount(node))];
  }

  #createOutput(
    { pipeline, fields, ordering = {} }: Relation & { ordering?: Ordering },
    { schema }: Pick<PlanNode, 'schema'>,
    estimatedRows = 0,
  ): Output {
    const requestedFields = schema.map(({ name }) => getField(fields, name));
    const keys = requestedFields.map(({ syntax }) => computeSyntaxKey(syntax));
    const distinctKeys = [...new Set(keys)];
    const { clauses, attachments } = pipeline.finishClauses();
    this.handOverMs += pipeline.handOverMs;
    return {
      statement: {
        clauses: clauses.map((clause) => removeImpliedPredicates(clause, this.loopTypes)),
        columns: distinctKeys.map((key) => requestedFields[keys.indexOf(key)]),
        ordering,
        attachments,
        estimatedRows,
      },
      selectColumns: ({ rowCount, vectors }) => ({
        schema,
        rowCount,
        vectors: keys.map((key) => vectors[distinctKeys.indexOf(key)]),
      }),
    };
  }

  /** A sort, perhaps under projections, becomes the ordering of RETURN. */
  *#compileOrdered(node: PlanNode): Steps<Relation & { ordering: Ordering }> {
    if (node.kind === 'project') {
      const sorted = yield* this.#compileOrdered(node.input);
      return { ...sorted, fields: projectFields(this, node, sorted.fields) };
    }
    const { input, keys, limit, offset } = node as SortNode;
    const relation = yield* this.compileRelation(input);
    const orderBy = compileSortKeys(this.dialect, keys, relation.fields);
    return { ...relation, ordering: { orderBy, skip: offset || undefined, limit } };
  }

  *#compileNode(node: PlanNode): Steps<Relation> {
    if (isPattern(node)) {
      const pipeline = new Pipeline();
      return { pipeline, fields: new PatternBuilder(this, pipeline).attach(node) };
    }
    switch (node.kind) {
      case 'filter': {
        const relation = yield* this.compileRelation(node.input);
        new PatternBuilder(this, relation.pipeline).addFilter(node.predicate, relation.fields);
        return relation;
      }
      case 'project': {
        const { pipeline, fields } = yield* this.compileRelation(node.input);
        return { pipeline, fields: projectFields(this, node, fields) };
      }
      case 'aggregate':
        return compileAggregate(this, node, yield* this.compileRelation(node.input));
      case 'sort':
        return yield* this.compileRelation(node.input);
      case 'join':
        return yield* compileJoin(this, node);
      case 'traversal':
        return yield* compileTraversal(this, node);
      case 'expand':
        return yield* compileExpand(this, node);
      case 'values':
        return yield* compileValues(this, node);
      case 'unnest':
        return compileUnnest(this, node, yield* this.compileRelation(node.input));
      default:
        throw new Error(`A ${node.kind} node is never written into a statement`);
    }
  }
}

function* fetchOutput({ statement, selectColumns }: Output, operator: string): Steps<Batch> {
  return selectColumns(yield { statement, operator });
}

/** Neither engine orders lists and structs as the plan does, so the harness sorts such rows. */
function hasNestedSortKey(node: PlanNode): boolean {
  return node.kind === 'project'
    ? hasNestedSortKey(node.input)
    : node.schema.some(({ type }) => isNested(type));
}

function compileSortKeys(
  dialect: CypherDialect,
  keys: readonly SortKey[],
  fields: Fields,
): Ordering['orderBy'] {
  const terms = new Map<string, { value: Syntax; descending: boolean }>();
  const addTerm = (value: Syntax, descending: boolean): void => {
    const key = computeSyntaxKey(value);
    if (!terms.has(key)) terms.set(key, { value, descending });
  };
  for (const { column, descending, nullsFirst = false } of keys) {
    const field = getField(fields, column);
    if (field.constant) continue;
    // Cypher puts NULL above every value. Where two strings are NULL, Ladybug may ignore the keys before them.
    const isNullableString = field.nullable && field.storage === 'string';
    if (isNullableString || (field.nullable && nullsFirst !== descending))
      addTerm(createIsNull(field), nullsFirst);
    const value = dialect.compileSortKey(field);
    addTerm(isNullableString ? createCall('coalesce', value, '') : value, descending);
  }
  return [...terms.values()];
}
