import type { IStreamBuilder } from '@tanstack/db-ivm';
import type { Stream, TableRow } from '../streams.ts';

type Library = typeof import('@tanstack/db-ivm');

/** With a leading id, the library's index distinguishes rows without hashing them. TanStack DB does the same. */
type Match = [id: number | string, rows: (readonly number[])[]];

/** Undefined where the optional package is not installed. */
export function loadDbIvm(): Promise<Library | undefined> {
  return import('@tanstack/db-ivm').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    return undefined;
  });
}

/** Maintains the join as a left-deep tree, from rows that are in memory already. */
export function runDbIvm(
  library: Library,
  stream: Stream,
  batchSize: number,
): { ms: number; matches: number } {
  const { D2, MultiSet, join, map, output } = library;
  const graph = new D2();
  const inputs = new Map(Object.keys(stream.tables).map((table) => [table, graph.newInput<Match>()]));
  const getInput = (alias: number): IStreamBuilder<Match> =>
    inputs.get(stream.aliases[alias]) as IStreamBuilder<Match>;
  const getColumnIndex = (alias: number, column: string): number =>
    stream.tables[stream.aliases[alias]].indexOf(column);
  const addJoinKey = (
    source: IStreamBuilder<Match>,
    keyColumns: number[][],
  ): IStreamBuilder<[number | string, Match]> =>
    source.pipe(
      map((match: Match): [number | string, Match] => [
        keyColumns.length === 1
          ? match[1][keyColumns[0][0]][keyColumns[0][1]]
          : keyColumns.map(([row, columnIndex]) => match[1][row][columnIndex]).join(),
        match,
      ]),
    );
  let joined = getInput(0);
  for (let alias = 1; alias < stream.aliases.length; alias++) {
    const equalities = stream.equalities.filter(([, , otherAlias]) => otherAlias === alias);
    const left = addJoinKey(
      joined,
      equalities.map(([from, column]) => [from, getColumnIndex(from, column)]),
    );
    const right = addJoinKey(
      getInput(alias),
      equalities.map(([, , , column]) => [0, getColumnIndex(alias, column)]),
    );
    const isLast = alias === stream.aliases.length - 1;
    joined = left.pipe(
      join(right, 'inner'),
      map(([, pair]): Match => {
        const [leftMatch, rightMatch] = pair as [Match, Match];
        return [isLast ? 0 : `${leftMatch[0]},${rightMatch[0]}`, [...leftMatch[1], ...rightMatch[1]]];
      }),
    );
  }
  let matches = 0;
  joined.pipe(
    output((changes) => {
      for (const [, weight] of changes.getInner()) matches += weight;
    }),
  );
  graph.finalize();

  const sendRows = (rows: readonly (TableRow & { isInsert?: boolean })[]): void => {
    for (const [table, input] of inputs) {
      const tableRows = rows.filter((row) => row.table === table);
      if (tableRows.length === 0) continue;
      input.sendData(
        new MultiSet(
          tableRows.map(({ cells, isInsert }): [Match, number] => [
            [cells[0], [cells]],
            isInsert === false ? -1 : 1,
          ]),
        ),
      );
    }
    graph.run();
  };
  sendRows(stream.initialRows);
  const startMs = performance.now();
  for (let offset = 0; offset < stream.updates.length; offset += batchSize)
    sendRows(stream.updates.slice(offset, offset + batchSize));
  return { ms: performance.now() - startMs, matches };
}
