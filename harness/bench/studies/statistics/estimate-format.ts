import { formatNumber } from '../../report/format.ts';
import type { Headline, NumberFormat, Row, TableColumn } from '../../report/section.ts';
import type { Estimate } from './bootstrap.ts';

/** The cells NAME, NAME_low and NAME_high. */
export function createEstimateCells(name: string, { value, low, high }: Estimate): Row {
  return { [name]: value, [`${name}_low`]: low, [`${name}_high`]: high };
}

/** Sets `interval` on the columns in `names`, and appends their NAME_low and NAME_high columns. */
export function addIntervalColumns(columns: readonly TableColumn[], names: readonly string[]): TableColumn[] {
  const markedColumns = columns.map((column): TableColumn => {
    const { name } = column;
    return names.includes(name) ? { ...column, interval: [`${name}_low`, `${name}_high`] } : column;
  });
  return [
    ...markedColumns,
    ...markedColumns.flatMap(({ interval = [], format }) => interval.map((name) => ({ name, format }))),
  ];
}

export function createHeadline(name: string, { value, low, high }: Estimate, format: NumberFormat): Headline {
  return { name, value, format, interval: Number.isNaN(low) ? undefined : [low, high] };
}

/** Such as "2.10× (95% interval 1.80× to 2.44×)". */
export function formatEstimate({ value, low, high }: Estimate, format: NumberFormat): string {
  const [valueText, lowText, highText] = [value, low, high].map((number) => formatNumber(number, format));
  return Number.isNaN(low) ? valueText : `${valueText} (95% interval ${lowText} to ${highText})`;
}
