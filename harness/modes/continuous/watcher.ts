import { type Batch, createBatchFromRows } from '../../common/batch.ts';
import { InputError } from '../../common/errors.ts';
import type { Value } from '../../common/values.ts';
import type { Engine } from '../../engines/engine.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { LiveAnswer } from './live-answer.ts';
import { Circuit, type CircuitCatalog, type CircuitOptions } from './operators/circuit.ts';
import { JsonUpdateReader, type Update } from './sources/json-updates.ts';

export interface WatchedPlan {
  readonly id: string;
  readonly plan: PlanNode;
}

/** The net changes that a batch made to one answer. */
export interface Changes {
  readonly queryId: string;
  readonly rows: Batch;
  /** For each row, the change in its multiplicity. */
  readonly diffs: readonly number[];
}

/** Keeps the answers to some queries current under inserts and deletes. */
export class Watcher {
  readonly circuit: Circuit;
  readonly answers: readonly LiveAnswer[];
  readonly updates: JsonUpdateReader;
  readonly #engine?: Engine;

  /** The tables start empty: load them, and then call `start`. Takes ownership of `options.engine`. */
  constructor(catalog: CircuitCatalog, plans: readonly WatchedPlan[], options: CircuitOptions = {}) {
    const circuit = new Circuit(catalog, options);
    this.circuit = circuit;
    this.answers = plans.map(
      ({ id, plan }) => new LiveAnswer(circuit.dictionary, id, plan, circuit.getStream(plan)),
    );
    this.updates = new JsonUpdateReader(circuit);
    this.#engine = options.engine;
  }

  /** The rows of all answers, as of the last batch. */
  get rowCount(): number {
    return this.answers.reduce((total, { rowCount }) => total + rowCount, 0);
  }

  /** Finishes loading the initial rows. */
  start(): void {
    for (const stage of this.circuit.bufferingOperators) stage.flush();
    this.circuit.isLoading = false;
    for (const answer of this.answers) answer.isLoading = false;
  }

  /** Adds `update` to the current batch. If it throws an InputError, nothing has changed. */
  apply(update: Update): void {
    if (this.updates.apply(update) !== 'update') {
      throw new InputError('bad_update', '`apply` takes no op "commit" or "snapshot": call that method');
    }
  }

  /** Ends the batch. Await it before the next update. */
  async commit(): Promise<Changes[]> {
    await this.flush();
    return this.answers.map((answer) => {
      const { queryId, schema } = answer;
      const vectors = schema.map((): Value[] => []);
      const diffs: number[] = [];
      answer.drain((cells, offset, diff) => {
        for (let index = 0; index < vectors.length; index++) vectors[index].push(cells[offset + index]);
        diffs.push(diff);
      });
      return { queryId, rows: { schema, rowCount: diffs.length, vectors }, diffs };
    });
  }

  /** Each query's whole answer. Call it between batches. */
  snapshot(): Batch[] {
    return this.answers.map((answer) => {
      const rows: Value[][] = [];
      answer.snapshot((row, weight) => {
        for (let copy = 0; copy < weight; copy++) rows.push([...row]);
      });
      return createBatchFromRows(answer.schema, rows);
    });
  }

  /** Propagates the batch's changes to the answers, which must then be drained. Asynchronous only with an engine. */
  flush(): Promise<void> | undefined {
    if (this.#engine) return this.#flushOnEngine();
    const { bufferingOperators } = this.circuit;
    for (let index = 0; index < bufferingOperators.length; index++) bufferingOperators[index].flush();
    return undefined;
  }

  async close(): Promise<void> {
    await this.#engine?.close();
  }

  async #flushOnEngine(): Promise<void> {
    for (const stage of this.circuit.bufferingOperators) {
      await stage.prepareFlush?.();
      stage.flush();
    }
  }
}
