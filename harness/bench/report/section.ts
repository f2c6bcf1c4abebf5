import type { TopLevelSpec } from 'vega-lite';

/** Null and NaN are empty cells. Text may come from users' data: every format escapes it. */
export type Cell = string | number | boolean | null;

/** The display format of a number. CSV always holds the plain value, so a `percent` there is a fraction. */
export type NumberFormat =
  'exact' | 'integer' | 'number' | 'ms' | 'score' | 'percent' | 'ratio' | 'probability';

export interface TableColumn {
  /** The CSV header, and the key in each row. */
  readonly name: string;
  /** The display header, with its unit. Defaults to the name. */
  readonly title?: string;
  /** Absent for text. A function suits a column whose rows have different units. */
  readonly format?: NumberFormat | ((row: Row) => NumberFormat);
  /** The name of a column that is true or above 0 where this one is a lower bound. */
  readonly atLeast?: string;
  /** The name of a column that is true where this one is printed with an asterisk. */
  readonly mark?: string;
  /** The maximum number of characters to print, as for a hash. */
  readonly printedLength?: number;
  /** Only in CSV and Markdown: the page and LaTeX must fit a sheet of paper. */
  readonly csvOnly?: boolean;
  /** Names of the two columns that hold this column's interval bounds, which are displayed in the same cell. */
  readonly interval?: readonly [low: string, high: string];
}

export type Row = Readonly<Record<string, Cell | undefined>>;

export interface Table {
  /** Its file name in `tables/`: lower-case letters, digits and hyphens, unique in a report. */
  readonly name: string;
  readonly caption: string;
  readonly columns: readonly TableColumn[];
  readonly rows: readonly Row[];
}

export interface Figure {
  /** Its file name in `figures/`, by the rule for tables. */
  readonly name: string;
  readonly caption: string;
  /**
   * With inline data, and users' names only as data, never in a field name or an expression. The report adds
   * the font, colors and sizes; marks with a `tooltip` channel get tooltips on the page.
   */
  readonly spec: TopLevelSpec;
  /** Needs both columns of a paper. Otherwise the plot is about 260 wide, to be legible in one. */
  readonly wide?: boolean;
}

/** A number that a paper quotes, as a LaTeX macro, and that a claim can be about. */
export interface Headline {
  /** Such as `regret.learned_cost`; the macro is `\hifunRegretLearnedCost`. */
  readonly name: string;
  readonly value: number;
  readonly format: NumberFormat;
  /** Set if a stopped plan censors `value`: the true value is unbounded in this direction. */
  readonly mayBe?: 'higher' | 'lower';
  /** The 95% interval. */
  readonly interval?: readonly [low: number, high: number];
}

/** One study's part of a report. */
export interface Section {
  readonly title: string;
  /** Plain sentences, computed from the data, with which the report opens. One or two. */
  readonly findings?: readonly string[];
  /** Paragraphs on method and limits, shown above the figures. */
  readonly notes?: readonly string[];
  readonly figures?: readonly Figure[];
  readonly tables?: readonly Table[];
  readonly headlines?: readonly Headline[];
}

export interface Report {
  readonly title: string;
  readonly description: string;
  readonly findings: readonly string[];
  readonly sections: readonly Section[];
}

const MAX_ROWS_PER_PAGE = 45;

export function isLongTable({ rows }: Table): boolean {
  return rows.length > MAX_ROWS_PER_PAGE;
}
