import { formatNumber } from '../../bench/report/format.ts';
import type { JsonValue } from '../../common/value-text.ts';

const SCIENTIFIC = new Intl.NumberFormat('en-US', { notation: 'scientific', maximumSignificantDigits: 5 });
/** From here up, the last digits of a double may not be those of the value that it stands for. */
const MIN_SCIENTIFIC = 1e15;
const MAX_AXIS_LABEL_LENGTH = 10;

/** Rounds an estimate, whose last digits are not significant. */
export function formatEstimate(value: JsonValue): string {
  const number = Number(value);
  if (!Number.isFinite(number)) return String(value);
  return Math.abs(number) >= MIN_SCIENTIFIC ? SCIENTIFIC.format(number) : formatNumber(number, 'number');
}

/** Rounds `value` to fit beside a chart. */
export function formatAxisLabel(value: number): string {
  const text = formatEstimate(value);
  return text.length > MAX_AXIS_LABEL_LENGTH ? SCIENTIFIC.format(value) : text;
}

/** Adds thousands separators to the text of `value`, and changes no digit. */
export function formatExact(value: JsonValue): string {
  return String(value).replace(/^-?\d+/, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, ','));
}

/** A percentage that reads 0% or 100% only if `fraction` is exactly that. */
export function formatPercentage(fraction: number): string {
  if (fraction > 0 && fraction < 0.001) return '<0.1%';
  if (fraction > 0.999 && fraction < 1) return '>99.9%';
  return formatNumber(fraction, 'percent');
}
