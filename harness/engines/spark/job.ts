import { randomUUID } from 'node:crypto';
import type { Schema } from '../../common/values.ts';
import { runCancellable } from '../server/cancel.ts';
import type { TextCell } from '../server/text-cells.ts';
import type { Application } from './application.ts';
import { buildRowToJsonSql } from './dialect.ts';
import type { Counters, JobSpec } from './driver-client.ts';

/** Rows that Spark has computed and holds, with the columns c0, c1, ... */
export interface View {
  readonly name: string;
  readonly rowCount: number;
}

let nextViewId = 0;

/** The requests of one run of a plan. It adds up their counters, and remembers the views that they leave. */
export class Job {
  readonly counters: Counters = { sparkStages: 0, shuffleBytes: 0 };
  readonly #application: Application;
  readonly #signal?: AbortSignal;
  readonly #views = new Set<string>();

  constructor(application: Application, signal?: AbortSignal) {
    this.#application = application;
    this.#signal = signal;
  }

  async fetch(spec: JobSpec, schema: Schema): Promise<TextCell[][]> {
    const row = buildRowToJsonSql(schema);
    return (await this.#send((job) => this.#application.sendRequest('fetch', { ...job, ...spec, row }))).rows;
  }

  async materialize(spec: JobSpec): Promise<View> {
    const name = `_view${nextViewId++}`;
    this.#views.add(name);
    const { rowCount } = await this.#send((job) =>
      this.#application.sendRequest('keep', { ...job, ...spec, view: name }),
    );
    return { name, rowCount };
  }

  /** Drops the views `names` (by default all) without waiting for the reply. */
  drop(names: readonly string[] = [...this.#views]): void {
    for (const name of names) this.#views.delete(name);
    const { session } = this.#application;
    if (names.length > 0) this.#application.sendRequest('drop', { session, views: names }).catch(() => {});
  }

  async #send<Reply extends { counters: Counters }>(
    sendRequest: (ids: { session: string; job: string }) => Promise<Reply>,
  ): Promise<Reply> {
    const ids = { session: this.#application.session, job: randomUUID() };
    const reply = await runCancellable(
      this.#signal,
      () => sendRequest(ids),
      () => this.#application.sendRequest('cancel', ids),
    );
    this.counters.sparkStages += reply.counters.sparkStages;
    this.counters.shuffleBytes += reply.counters.shuffleBytes;
    return reply;
  }
}
