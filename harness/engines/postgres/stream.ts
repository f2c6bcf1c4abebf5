import { once } from 'node:events';
import { Readable } from 'node:stream';
import pg from 'pg';
import { runCancellable } from '../server/cancel.ts';
import type { TextCell } from '../server/text-cells.ts';

const BATCH_ROW_COUNT = 2048;

/**
 * Yields the rows of `config` as they arrive, and stops reading the socket while the caller pauses. A cursor would do
 * the same, but PostgreSQL runs none in parallel. It calls `cancel` if `signal` aborts or the caller stops early.
 */
export async function* streamRows(
  pool: pg.Pool,
  config: pg.QueryConfig,
  signal: AbortSignal | undefined,
  cancel: (client: pg.PoolClient) => Promise<unknown>,
): AsyncGenerator<TextCell[][]> {
  signal?.throwIfAborted();
  const client = await pool.connect();
  const socket = (client as unknown as pg.Client).connection.stream;
  const stop = new AbortController();
  const abort = (): void => stop.abort(signal?.reason);
  const batches = new Readable({ objectMode: true, highWaterMark: 2, read: () => void socket.resume() });
  const rows: TextCell[][] = [];
  const runQuery = async (): Promise<void> => {
    const query = client.query(new pg.Query({ ...config, rowMode: 'array' } as pg.QueryConfig));
    query.on('row', (row: TextCell[]) => {
      if (stop.signal.aborted || rows.push(row) < BATCH_ROW_COUNT) return;
      if (!batches.push(rows.splice(0))) socket.pause();
    });
    await once(query, 'end');
    batches.push(rows);
    batches.push(null);
  };
  // A server that is blocked on a full socket does not see a cancellation.
  stop.signal.addEventListener('abort', () => socket.resume());
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();
  let isRunning = true;
  const completion = runCancellable(stop.signal, runQuery, () => cancel(client))
    .finally(() => {
      isRunning = false;
    })
    .catch((error: Error) => batches.destroy(error));
  try {
    yield* batches;
  } finally {
    signal?.removeEventListener('abort', abort);
    if (isRunning && !batches.readableEnded) stop.abort();
    await completion;
    socket.resume();
    // A late request to cancel must not hit the next query.
    client.release(stop.signal.aborted);
  }
}
