import { HifunError } from '../common/errors.ts';
import { MICROS_PER_DAY, MILLIS_PER_DAY } from '../common/value-text.ts';
import type { Exact } from '../common/values.ts';
import { createDigitShifter } from './exact.ts';

export type CalendarPart = 'year' | 'month' | 'day';

const microsToSeconds = createDigitShifter(-6, 'down');

export function timestampToDays(micros: Exact): number {
  if (typeof micros === 'number') return Math.floor(micros / MICROS_PER_DAY);
  return Math.floor(Number(microsToSeconds(micros)) / (MILLIS_PER_DAY / 1000));
}

const DAYS_IN_400_YEARS = 146_097;
const DAYS_FROM_MARCH_OF_YEAR_0 = 719_468;

/** Howard Hinnant's `civil_from_days`, in years that begin in March. Date is many times slower, and ends sooner. */
export function getCalendarPart(days: number, part: CalendarPart): number {
  const era = Math.floor((days + DAYS_FROM_MARCH_OF_YEAR_0) / DAYS_IN_400_YEARS);
  const dayOfEra = (days + DAYS_FROM_MARCH_OF_YEAR_0 - era * DAYS_IN_400_YEARS) | 0;
  const leapDays = ((dayOfEra / 1460) | 0) - ((dayOfEra / 36_524) | 0) + ((dayOfEra / 146_096) | 0);
  const yearOfEra = ((dayOfEra - leapDays) / 365) | 0;
  const dayOfYear = dayOfEra - (365 * yearOfEra + (yearOfEra >> 2) - ((yearOfEra / 100) | 0));
  const month = ((5 * dayOfYear + 2) / 153) | 0;
  if (part === 'year') return 400 * era + yearOfEra + Number(month >= 10);
  return part === 'month' ? ((month + 2) % 12) + 1 : dayOfYear - (((153 * month + 2) / 5) | 0) + 1;
}

/** The inverse, `days_from_civil`. `monthIndex` counts months from January of `year`, and may be out of 0 to 11. */
function getFirstDayOfMonth(year: number, monthIndex: number): number {
  const monthsFromMarch = 12 * year + monthIndex - 2;
  const marchYear = Math.floor(monthsFromMarch / 12);
  const leapDays = Math.floor(marchYear / 4) - Math.floor(marchYear / 100) + Math.floor(marchYear / 400);
  const dayOfYear = Math.floor((153 * (monthsFromMarch - 12 * marchYear) + 2) / 5);
  return 365 * marchYear + leapDays + dayOfYear - DAYS_FROM_MARCH_OF_YEAR_0;
}

/** Clamps the day to the last one of the month. */
export function addMonths(days: number, months: number): number {
  const year = getCalendarPart(days, 'year');
  const monthIndex = getCalendarPart(days, 'month') - 1 + months;
  return (
    Math.min(
      getFirstDayOfMonth(year, monthIndex) + getCalendarPart(days, 'day'),
      getFirstDayOfMonth(year, monthIndex + 1),
    ) - 1
  );
}

/** Returns days since 1970. `month` and `day` count from 1. */
export function createDate(year: number, month: number, day: number): number {
  const days = getFirstDayOfMonth(year, month - 1) + day - 1;
  if (month < 1 || month > 12 || day < 1 || days >= getFirstDayOfMonth(year, month))
    throw new HifunError('overflow', `year ${year}, month ${month} and day ${day} are not a date`);
  return days;
}
