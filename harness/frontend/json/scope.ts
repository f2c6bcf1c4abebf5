import type { Document, Path } from '../../common/document.ts';
import { createUnknownNameError, HifunError, InputError, type Place } from '../../common/errors.ts';
import type { Column, Schema } from '../../common/values.ts';
import { type DatasetSchema, getVisibleSchema } from '../../plan/dataset-schema.ts';
import type { Expression } from '../../plan/expression.ts';
import type { Origin, PlanNode } from '../../plan/nodes.ts';
import { findColumn } from '../binder/columns.ts';
import { bindExpression } from '../sql/bind.ts';
import type { ParsedExpressions } from '../sql/parse.ts';
import { createForwardReferenceError } from './dependencies.ts';
import type { QuerySpec } from './schema.ts';

/** What all operations of one query share while it is bound. */
export interface Binding {
  readonly query: Document<QuerySpec>;
  readonly expressions: ParsedExpressions;
  readonly dataset: DatasetSchema;
  /** The federated sources and the operations so far, by id. */
  readonly outputs: ReadonlyMap<string, PlanNode>;
}

/** Name resolution for one operation. Paths are relative to it, and are resolved to locations only on error. */
export class Scope {
  readonly origin: Origin;
  readonly dataset: DatasetSchema;
  readonly #binding: Binding;
  readonly #index: number;

  constructor(binding: Binding, index: number) {
    const { op_id, type } = binding.query.content.operations[index];
    this.origin = { id: op_id, type };
    this.dataset = binding.dataset;
    this.#binding = binding;
    this.#index = index;
  }

  /** Runs `action`, and attaches the location of `path` to an error that has none. */
  withLocation<Result>(path: Path, action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      throw attachLocation(error, () => this.#getLocation(path));
    }
  }

  createInvalidError(path: Path, reason: string, suggestion?: string): InputError {
    return new InputError('invalid', reason, { place: this.#getLocation(path), suggestion });
  }

  resolveColumn<Match extends Column>(columns: readonly Match[], name: string, path: Path): Match {
    return this.withLocation(path, () => findColumn(columns, name));
  }

  bindExpression(text: string, schema: Schema, path: Path): Expression {
    return this.withLocation(path, () => bindExpression(text, this.#binding.expressions, schema));
  }

  /** Returns the shared node of an earlier operation, or else a new scan of the table `source`. */
  resolveSource(source: string, path: Path): PlanNode {
    const earlierOutput = this.#binding.outputs.get(source);
    if (earlierOutput) return earlierOutput;
    const table = this.dataset.tables.get(source);
    if (table) return { kind: 'scan', table: source, schema: getVisibleSchema(table), origin: this.origin };
    throw attachLocation(this.#createUnknownSourceError(source), () => this.#getLocation(path));
  }

  #createUnknownSourceError(source: string): HifunError {
    const { query, outputs, dataset } = this.#binding;
    const absenceError = dataset.absent.get(source);
    if (absenceError) return absenceError;
    const { operations } = query.content;
    if (operations.some(({ op_id }) => op_id === source)) {
      return createForwardReferenceError(operations, this.origin.id, source);
    }
    const graph = dataset.graphs.get(source);
    if (!graph) return createUnknownNameError('table', source, [...outputs.keys(), ...dataset.tables.keys()]);
    return new InputError('unknown_table', `"${source}" is a graph, which only a TRAVERSAL reads`, {
      suggestion: `Did you mean "${graph.vertexTable}"?`,
    });
  }

  #getLocation(path: Path): Place {
    return this.#binding.query.getLocation(['operations', this.#index, ...path]);
  }
}

/** Returns `error` with a source location, if it is a HifunError that has none. */
export function attachLocation(error: unknown, getLocation: () => Place): unknown {
  if (!(error instanceof HifunError) || error.place) return error;
  const ErrorClass = error instanceof InputError ? InputError : HifunError;
  return new ErrorClass(error.code, error.reason, { place: getLocation(), suggestion: error.suggestion });
}
