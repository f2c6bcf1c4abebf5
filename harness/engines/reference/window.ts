import { INTEGER, type Value } from '../../common/values.ts';
import type { WindowCall, WindowNode } from '../../plan/nodes.ts';
import { getColumn } from '../../plan/walk.ts';
import { computeAggregate } from './aggregate.ts';
import { groupRowsById, KeyIdAssigner } from './keys.ts';
import { createAbortPoller } from './limits.ts';
import { createRowComparator } from './operators.ts';
import { appendColumns, type Relation, readColumns } from './relation.ts';

/** A run of rows that tie on `orderBy`, as indexes in the sorted partition. `end` is exclusive. */
interface PeerGroup {
  readonly rank: number;
  readonly start: number;
  end: number;
}

export async function executeWindow(
  node: WindowNode,
  input: Relation,
  checkAbort: () => Promise<void>,
): Promise<Relation> {
  const tieBreakers = node.input.schema.map(({ name }) => ({ column: name, descending: false }));
  const compareKeys = await createRowComparator(input, node.orderBy);
  const compareRows = await createRowComparator(input, [...node.orderBy, ...tieBreakers]);
  const keys = await readColumns(input, node.partitionBy);
  const poll = createAbortPoller(checkAbort);
  const results = node.calls.map(() => new Array<Value>(input.rowCount));

  async function computeCall(call: WindowCall, rows: number[], peers: PeerGroup[]): Promise<Value[]> {
    if (!('frame' in call)) {
      return peers.map(
        ({ rank, start }, index) => ({ row_number: index + 1, rank: start + 1, dense_rank: rank })[call.func],
      );
    }
    const { func, column, frame } = call;
    const cells = column === undefined ? undefined : await input.column(column);
    const type = column === undefined ? INTEGER : getColumn(node.input, column).type;
    const sortedValues = rows.map((row) => (cells ? cells[row] : 1));
    const values: Value[] = [];
    let previous = { start: -1, end: -1 };
    for (let index = 0; index < rows.length; index++) {
      const current = frame.unit === 'range' ? peers[index] : { start: index, end: index + 1 };
      const start = frame.start === undefined ? 0 : Math.max(0, current.start + frame.start);
      const end =
        frame.end === undefined ? rows.length : Math.min(rows.length, Math.max(0, current.end + frame.end));
      if (func === 'first_value' || func === 'last_value') {
        values.push(start < end ? sortedValues[func === 'first_value' ? start : end - 1] : null);
      } else if (start === previous.start && end === previous.end) values.push(values[index - 1]);
      else {
        values.push(
          computeAggregate(
            func,
            sortedValues.slice(start, end).filter((value) => value !== null),
            type,
          ),
        );
        await poll(end - start);
      }
      previous = { start, end };
    }
    return values;
  }

  for (const rows of groupRowsById(new KeyIdAssigner().assign(keys, input.rowCount))) {
    const peers: PeerGroup[] = [];
    rows.sort(compareRows).forEach((row, index) => {
      const last = peers.at(-1);
      const isTie = last && compareKeys(rows[index - 1], row) === 0;
      peers.push(isTie ? last : { rank: (last?.rank ?? 0) + 1, start: index, end: 0 });
      peers[index].end = index + 1;
    });
    for (const [callIndex, call] of node.calls.entries()) {
      for (const [index, value] of (await computeCall(call, rows, peers)).entries())
        results[callIndex][rows[index]] = value;
    }
  }
  return appendColumns(input, node.schema.slice(node.input.schema.length), results);
}
