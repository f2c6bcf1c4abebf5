import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatNumber } from '../../bench/report/format.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import type { JsonValue } from '../../common/value-text.ts';
import type { ColumnView, RowsView, SnapshotView } from '../messages.ts';
import { Card } from './components.tsx';
import { formatEstimate } from './number-format.ts';

const PAGE_ROWS = 100;

export function Rows({
  view,
}: {
  readonly view: RowsView & Partial<Pick<SnapshotView, 'intervals' | 'estimated'>>;
}): JSX.Element {
  const { columns, rows, rowCount, intervals, estimated = [] } = view;
  const [requestedStart, setStart] = useState(0);
  const start = requestedStart < rows.length ? requestedStart : 0;
  const page = rows.slice(start, start + PAGE_ROWS);
  const end = start + page.length;
  const truncationText =
    rows.length < rowCount ? `the first ${formatNumber(rows.length, 'integer')} of ` : '';
  const pager = rows.length > PAGE_ROWS && (
    <span class="pager">
      <button
        type="button"
        aria-label="Previous rows"
        aria-disabled={start === 0}
        onClick={() => setStart(Math.max(0, start - PAGE_ROWS))}
      >
        ‹
      </button>
      <button
        type="button"
        aria-label="Next rows"
        aria-disabled={end === rows.length}
        onClick={() => end < rows.length && setStart(end)}
      >
        ›
      </button>
    </span>
  );
  return (
    <Card
      title="Rows"
      aside={
        <>
          {pager && `${start + 1} to ${end} of `}
          {truncationText}
          {formatCountWithNoun(rowCount, 'row')} {pager}
        </>
      }
    >
      <section class="scroll rows" aria-label="Table of rows" tabindex={0}>
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.name} scope="col" class={getColumnClass(column)}>
                  {column.name} <small>{column.type}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.map((row, rowIndex) => (
              <tr key={rowIndex}>
                {columns.map((column, columnIndex) => {
                  const interval = intervals?.[start + rowIndex][columnIndex];
                  return (
                    <td key={column.name} class={getColumnClass(column)}>
                      {estimated.includes(column.name) && row[columnIndex] !== null
                        ? `≈ ${formatEstimate(row[columnIndex])}`
                        : renderCell(row[columnIndex])}
                      {interval && (
                        <small class="interval">{interval.map(formatEstimate).join(' to ')}</small>
                      )}
                    </td>
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </Card>
  );
}

function renderCell(value: JsonValue): JSX.Element | string {
  return value === null ? <i class="null">NULL</i> : String(value);
}

function getColumnClass({ type }: ColumnView): string | undefined {
  if (/^(list|struct|map|node|relationship|path)/.test(type)) return 'nested';
  return /^(integer|double|decimal)/.test(type) ? 'number' : undefined;
}
