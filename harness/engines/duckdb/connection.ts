import { LRUCache } from 'lru-cache';
import type { Batch } from '../../common/batch.ts';
import type { TypedValue } from '../../duckdb/bind.ts';
import type { DuckDBSession, PreparedStatement } from '../../duckdb/session.ts';

const MAX_PREPARED_STATEMENTS = 512;

/** A connection with an LRU cache of prepared statements. Planning is half the time of a small query. */
export class Connection {
  readonly session: DuckDBSession;
  readonly #prepared: LRUCache<string, PreparedStatement>;

  constructor(session: DuckDBSession) {
    this.session = session;
    this.#prepared = new LRUCache({
      max: MAX_PREPARED_STATEMENTS,
      dispose: (statement) => session.release(statement),
    });
  }

  async fetchPrepared(sql: string, values: readonly TypedValue[]): Promise<Batch> {
    let statement = this.#prepared.get(sql);
    if (!statement) {
      statement = await this.session.prepare(sql);
      this.#prepared.set(sql, statement);
    }
    return this.session.fetch(statement, values);
  }

  close(): void {
    this.#prepared.clear();
    this.session.close();
  }
}
