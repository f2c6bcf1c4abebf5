import { formatNumber, formatTableCell, getDisplayedColumns } from './format.ts';
import { escapeLatex } from './latex-text.ts';
import { type Figure, type Headline, isLongTable, type Report, type Section, type Table } from './section.ts';

const DIGIT_NAMES = ['Zero', 'One', 'Two', 'Three', 'Four', 'Five', 'Six', 'Seven', 'Eight', 'Nine'];

/** A booktabs `tabular` without float or caption, to `\input` in a paper. A long table is a `longtable`. */
export function formatLatexTable(table: Table): string {
  const columns = getDisplayedColumns(table.columns);
  const formatRow = (cells: readonly string[]): string => `${cells.map(escapeLatex).join(' & ')} \\\\`;
  const environment = isLongTable(table) ? 'longtable' : 'tabular';
  return [
    `\\begin{${environment}}{@{}${columns.map(({ format }) => (format ? 'r' : 'l')).join('')}@{}}`,
    '\\toprule',
    formatRow(columns.map(({ name, title }) => title ?? name)),
    isLongTable(table) ? '\\midrule\n\\endhead' : '\\midrule',
    ...table.rows.map((row) => formatRow(columns.map((column) => formatTableCell(row, column)))),
    '\\bottomrule',
    `\\end{${environment}}\n`,
  ].join('\n');
}

export function formatLatexMacros({ sections }: Report): string {
  return sections
    .flatMap((section) => section.headlines ?? [])
    .flatMap(formatMacroLines)
    .join('');
}

function formatMacroLines({ name, value, format, interval, mayBe }: Headline): string[] {
  const defineMacro = (suffix: string, number: number): string =>
    `\\newcommand{${getMacroName(name)}${suffix}}{${escapeLatex(formatNumber(number, format))}}\n`;
  const comment = `% ${name}${mayBe ? ` (may be ${mayBe}: it includes a plan that was stopped)` : ''}\n`;
  const boundMacros = interval ? [defineMacro('Low', interval[0]), defineMacro('High', interval[1])] : [];
  return [comment, defineMacro('', value), ...boundMacros];
}

/** A control sequence has only letters. */
export function getMacroName(name: string): string {
  const words = name.match(/[a-z]+|\d/gi) ?? [];
  const capitalizedWords = words.map(
    (word) => DIGIT_NAMES[Number(word)] ?? word[0].toUpperCase() + word.slice(1),
  );
  return `\\hifun${capitalizedWords.join('')}`;
}

const PREAMBLE = String.raw`\documentclass[10pt]{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs,graphicx,longtable,lscape}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\newsavebox{\fitted}
\newcommand{\fit}[1]{\sbox{\fitted}{#1}%
  \ifdim\wd\fitted>\linewidth\resizebox{\linewidth}{!}{\usebox{\fitted}}\else\usebox{\fitted}\fi}
\newcommand{\column}[1]{\parbox{8.5cm}{\centering\fit{#1}}}
\newcommand{\exhibit}[2]{\begin{minipage}{\linewidth}{\centering\fit{#1}\par}\smallskip\small#2\end{minipage}\par\bigskip}
\input{macros.tex}`;

/** A document that includes every table, figure and macro. Long tables come last, in landscape orientation. */
export function formatLatexDocument({ title, findings, sections }: Report): string {
  const longTables = sections.flatMap((section) => section.tables ?? []).filter(isLongTable);
  const headlines = sections.flatMap((section) => section.headlines ?? []);
  return [
    PREAMBLE,
    '\\begin{document}',
    `\\section*{${escapeLatex(title)}}`,
    ...findings.map(escapeLatex),
    ...sections.flatMap(formatSectionLines),
    '\\section{Macros}',
    '\\begingroup\\small\\setlength{\\parskip}{0pt}',
    ...headlines.map(({ name }) => `\\texttt{\\string${getMacroName(name)}}\\quad${getMacroName(name)}`),
    '\\endgroup',
    ...longTables.map(formatLongTable),
    '\\end{document}\n',
  ].join('\n\n');
}

function formatSectionLines({ title, notes = [], figures = [], tables = [] }: Section): string[] {
  const formatFigure = ({ name, caption, wide }: Figure): string =>
    `\\exhibit{${wide ? '' : '\\column'}{\\includegraphics{figures/${name}.pdf}}}{${escapeLatex(caption)}}`;
  const formatTable = (table: Table): string =>
    isLongTable(table)
      ? `{\\small At the end, as \\texttt{${table.name}}: ${escapeLatex(table.caption)}}`
      : `\\exhibit{\\small\\input{tables/${table.name}.tex}}{${escapeLatex(table.caption)}}`;
  return [
    `\\section{${escapeLatex(title)}}`,
    ...notes.map(escapeLatex),
    ...figures.map(formatFigure),
    ...tables.map(formatTable),
  ];
}

function formatLongTable({ name, caption }: Table): string {
  return `\\begin{landscape}\n\\texttt{${name}}: ${escapeLatex(caption)}\n\n\\scriptsize\\input{tables/${name}.tex}\n\\end{landscape}`;
}
