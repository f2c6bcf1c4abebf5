import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import type { MemoryBudget } from '../../common/memory-budget.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import type { CypherDialect } from './dialect.ts';
import type { ExpressionCompiler } from './expressions.ts';
import type { Fields } from './field.ts';
import type { Pipeline } from './pipeline.ts';
import type { Statement } from './statement.ts';

/** A statement whose rows a later one needs. `operator` names the plan node that it computes. */
export interface Step {
  readonly statement: Statement;
  readonly operator: string;
}

/**
 * Yields steps, and is resumed with the rows of each, a vector for each of its columns. It yields undefined during a long
 * computation, to allow cancellation.
 */
export type Steps<Result> = Generator<Step | undefined, Result, Batch>;

/** A plan node's rows, as the pipeline that gives them and an expression for each column. */
export interface Relation {
  readonly pipeline: Pipeline;
  readonly fields: Fields;
}

export interface Target {
  readonly dataset: Dataset;
  readonly dialect: CypherDialect;
  /** The relationship types with a self-loop that an undirected pattern would match twice. */
  readonly loopTypes?: ReadonlySet<string>;
}

/** The compiler's interface for the modules that compile individual operators. */
export interface Context extends Target {
  readonly expressions: ExpressionCompiler;
  readonly memoryBudget?: MemoryBudget;
  /** Whether the plan reads an edge table. Its references then are relationships too, which keeps each pattern connected. */
  readonly readsEdgeTable: boolean;
  /** A new pipeline that gives the node's rows. */
  compileRelation(node: PlanNode): Steps<Relation>;
  /** Executes `node` and caches its result. */
  evaluate(node: PlanNode): Steps<Batch>;
  /** Ends a pipeline, and runs it for the columns of `node`. */
  fetch(relation: Relation, node: Pick<PlanNode, 'kind' | 'schema'>): Steps<Batch>;
  /** Returns an input node whose materialized result is `batch`. */
  materialize(batch: Batch): PlanNode;
  isMaterialized(node: PlanNode): boolean;
  /** Whether a join or an expansion reads the rows of `node`, directly or not. */
  isJoinedLater(node: PlanNode): boolean;
  /** Exact if `node` is materialized, otherwise an estimate. */
  getRowCount(node: PlanNode): number;
}
