import type { JSX } from 'preact';
import type { SnapshotView } from '../messages.ts';
import { Card, Figure, formatMilliseconds } from './components.tsx';
import { Convergence, type Estimate } from './convergence.tsx';
import { formatPercentage } from './number-format.ts';
import { updatePreferences, usePreferences } from './preferences.ts';
import { Rows } from './rows.tsx';

const MAX_CHARTS = 6;

export function Progressive({ snapshots }: { readonly snapshots: readonly SnapshotView[] }): JSX.Element {
  const [first, latest] = [snapshots[0], snapshots[snapshots.length - 1]];
  const { progress, relativeError, note } = latest;
  const { chartColumn } = usePreferences();
  const column = first.estimated.find((name) => name === chartColumn) ?? first.estimated[0];
  const isExact = progress === 1;
  const errorText = relativeError === null ? '–' : `±${formatPercentage(relativeError)}`;
  const boundDetail =
    relativeError === null ? 'not yet known for the whole answer' : 'whole answer, at 95% confidence';
  const picker = first.estimated.length > 1 && (
    <label>
      Column
      <select
        value={column}
        onChange={(event) => updatePreferences({ chartColumn: event.currentTarget.value })}
      >
        {first.estimated.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  return (
    <>
      <dl class="figures">
        <Figure name="Read" value={formatPercentage(progress)} detail={`snapshot ${snapshots.length}`} />
        <Figure
          name="Error bound"
          value={isExact ? 'exact' : errorText}
          detail={isExact ? 'all rows are read' : boundDetail}
        />
        <Figure
          name="First answer"
          value={formatMilliseconds(first.elapsedMs)}
          detail={`from ${formatPercentage(first.progress)} of the rows`}
        />
        <Figure name="Time" value={formatMilliseconds(latest.elapsedMs)} detail="on duckdb" />
      </dl>
      <progress value={progress} aria-label="Share read" />
      {note && <p class="notice">{note}</p>}
      {column !== undefined && (
        <Card title="Estimates and their 95% intervals" aside={picker}>
          <div class="charts">
            {getEstimateHistories(snapshots, column).map(({ key, title, estimates }) => (
              <Convergence key={key} title={title} estimates={estimates} initialProgress={first.progress} />
            ))}
          </div>
        </Card>
      )}
      <Rows view={latest} />
    </>
  );
}

/** The estimates of the latest snapshot's first groups. Row order varies by snapshot, so groups are matched by key. */
function getEstimateHistories(
  snapshots: readonly SnapshotView[],
  column: string,
): { key: string; title: string; estimates: Estimate[] }[] {
  const [{ columns, estimated }] = snapshots;
  const columnIndex = columns.findIndex(({ name }) => name === column);
  const getGroupKeyValues = (row: readonly unknown[]): unknown[] =>
    row.filter((_, position) => !estimated.includes(columns[position].name));
  const getGroupKey = (row: readonly unknown[]): string => JSON.stringify(getGroupKeyValues(row));
  const latest = snapshots[snapshots.length - 1].rows;
  const hasUniqueKey = (row: readonly unknown[]): boolean =>
    latest.filter((other) => getGroupKey(other) === getGroupKey(row)).length === 1;
  const groups = latest.slice(0, MAX_CHARTS).filter(hasUniqueKey);
  const keyNames = getGroupKeyValues(columns.map(({ name }) => name));
  return groups
    .map((group) => {
      const key = getGroupKey(group);
      const estimates = snapshots.flatMap(({ rows, intervals, progress }) => {
        const rowIndex = rows.findIndex((row) => getGroupKey(row) === key);
        const value = Number(rows[rowIndex]?.[columnIndex] ?? Number.NaN);
        return Number.isFinite(value)
          ? [
              {
                progress,
                value,
                cell: rows[rowIndex][columnIndex],
                interval: intervals[rowIndex][columnIndex],
              },
            ]
          : [];
      });
      return {
        key,
        title:
          getGroupKeyValues(group)
            .map((cell, position) => `${keyNames[position]} ${cell ?? 'NULL'}`)
            .join(', ') || column,
        estimates,
      };
    })
    .filter(({ estimates }) => estimates.length > 0);
}
