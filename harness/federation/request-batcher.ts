import { setImmediate as nextTurn } from 'node:timers/promises';
import type { OperationOfKind } from './algebra.ts';
import { isTooLarge, type Session, type Source } from './sources/source.ts';
import type { RowStream } from './streams.ts';
import { formatSelectList, INTERNAL_PREFIX, parseNumber, projectRow, type Row, unique } from './terms.ts';

/** A request with more estimated rows is sent separately, since it would delay the rest of its batch. */
const MAX_BATCHED_ROWS = 5000;
const REQUEST_INDEX = `${INTERNAL_PREFIX}request`;

interface RequestBatch {
  readonly requests: OperationOfKind<'request'>[];
  /** The rows of all `requests`, or undefined if each must be sent separately. */
  readonly answer: Promise<Row[] | undefined>;
}

/** Combines a query's small concurrent requests to one endpoint into one UNION. They fail together. */
export class RequestBatcher {
  readonly #pendingBatches = new Map<Source, RequestBatch>();

  /** `fetchSeparately` returns the same rows without batching. */
  async *fetchRows(
    source: Source,
    request: OperationOfKind<'request'>,
    session: Session,
    fetchSeparately: () => RowStream,
  ): RowStream {
    if (request.size.rows / request.sources.length > MAX_BATCHED_ROWS) return yield* fetchSeparately();
    const { requests, answer } = this.#pendingBatches.get(source) ?? this.#startBatch(source, session);
    const requestIndex = requests.push(request) - 1;
    const rows = await answer;
    if (!rows) return yield* fetchSeparately();
    yield rows
      .filter((row) => parseNumber(row[REQUEST_INDEX]) === requestIndex)
      .map((row) => projectRow(row, request.variables));
  }

  #startBatch(source: Source, session: Session): RequestBatch {
    const requests: OperationOfKind<'request'>[] = [];
    const sendBatch = async (): Promise<Row[] | undefined> => {
      this.#pendingBatches.delete(source);
      if (requests.length < 2 || !source.selectOnce) return undefined;
      const parts = requests.map(
        ({ text, variables }, index) =>
          `{ { SELECT ${formatSelectList(variables)} { ${text} } } BIND(${index} AS ${REQUEST_INDEX}) }`,
      );
      const variables = [...unique(requests.flatMap((request) => request.variables)), REQUEST_INDEX];
      try {
        return await source.selectOnce(parts.join(' UNION '), variables, session);
      } catch (error) {
        if (isTooLarge(error)) return undefined;
        throw error;
      }
    };
    const batch = { requests, answer: nextTurn().then(sendBatch) };
    this.#pendingBatches.set(source, batch);
    return batch;
  }
}
