import escapeHtml from 'escape-html';
import { formatCountWithNoun } from '../../common/format-count.ts';
import { createFontFaceCss } from './font.ts';
import { formatTableCell, getDisplayedColumns, sanitizeText } from './format.ts';
import { PAGE_STYLE } from './page-style.ts';
import {
  type Figure,
  isLongTable,
  type Report,
  type Section,
  type Table,
  type TableColumn,
} from './section.ts';

/** The page shows this many rows of a table, and links to the files for the rest. */
const MAX_ROWS = 1000;
/** Figures are sized for print, so the page enlarges them. */
const SCREEN_ZOOM = 1.4;

/** A self-contained HTML page with no script or external resource. `svgsByName` holds each figure's SVG, by name. */
export function renderReportPage(report: Report, svgsByName: ReadonlyMap<string, string>): string {
  const links = report.sections.map(
    ({ title }, index) => `<a href="#section-${index}">${escapeText(title)}</a>`,
  );
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; font-src data:">
<title>${escapeText(report.title)}</title>
<style>${PAGE_STYLE}</style>
</head>
<body>
<h1>${escapeText(report.title)}</h1>
<div class="findings">${renderParagraphs(report.findings)}</div>
${renderParagraphs([report.description].filter(Boolean))}
<nav>${links.join(' ')} <a href="report.tex">LaTeX</a> <a href="macros.tex">Macros</a></nav>
${report.sections.map((section, index) => renderSection(section, index, svgsByName)).join('\n')}
<style>${createFontFaceCss()}</style>
</body>
</html>
`;
}

function renderSection(section: Section, index: number, svgsByName: ReadonlyMap<string, string>): string {
  const { title, notes = [], figures = [], tables = [] } = section;
  return [
    `<section id="section-${index}">`,
    `<h2>${escapeText(title)}</h2>`,
    renderParagraphs(notes),
    ...figures.map((figure) => renderFigure(figure, svgsByName.get(figure.name) ?? '')),
    ...tables.map(renderTable),
    '</section>',
  ].join('\n');
}

function renderFigure({ name, caption }: Figure, svg: string): string {
  const zoomedSvg = svg.replace(/ width="([\d.]+)" height="[\d.]+"/, (_, width: string) => {
    return ` width="${Math.round(Number(width) * SCREEN_ZOOM)}"`;
  });
  const links = renderFileLinks(`figures/${name}`, ['svg', 'png', 'pdf', 'vl.json']);
  return `<figure>${addTooltips(zoomedSvg)}<figcaption>${escapeText(caption)} ${links}</figcaption></figure>`;
}

/** Copies each mark's `aria-label`, which Vega has escaped, into a `<title>`, which browsers show on hover. */
function addTooltips(svg: string): string {
  return svg.replace(
    /<(path|line|text) aria-label="([^"]*)" role="graphics-symbol"[^>]*?(\/?)>/g,
    (tag, element: string, label: string, selfClosingSlash: string) => {
      const title = `<title>${label.replace(/(?<!&[#\w]+); /g, '\n')}</title>`;
      return selfClosingSlash ? `${tag.slice(0, -2)}>${title}</${element}>` : `${tag}${title}`;
    },
  );
}

function renderTable(table: Table): string {
  const columns = getDisplayedColumns(table.columns);
  const renderRow = (tag: string, getCellText: (column: TableColumn) => string): string => {
    const cells = columns.map(
      (column) =>
        `<${tag}${column.format ? ' class="number"' : ''}>${escapeText(getCellText(column))}</${tag}>`,
    );
    return `<tr>${cells.join('')}</tr>\n`;
  };
  const head = renderRow('th', ({ name, title }) => title ?? name);
  const body = table.rows
    .slice(0, MAX_ROWS)
    .map((row) => renderRow('td', (column) => formatTableCell(row, column)));
  const grid = `<div class="scroll"><table><thead>${head}</thead><tbody>${body.join('')}</tbody></table></div>`;
  const rowCountText = `${body.length < table.rows.length ? `the first ${MAX_ROWS} of ` : ''}${formatCountWithNoun(table.rows.length, 'row')}`;
  const links = renderFileLinks(`tables/${table.name}`, ['csv', 'md', 'tex']);
  const content = isLongTable(table)
    ? `<details><summary>Show ${rowCountText}</summary>${grid}</details>`
    : grid;
  return `<figure><figcaption>${escapeText(table.caption)} ${links}</figcaption>${content}</figure>`;
}

function renderFileLinks(stem: string, extensions: readonly string[]): string {
  return extensions.map((extension) => `<a href="${stem}.${extension}">${extension}</a>`).join(' ');
}

function renderParagraphs(texts: readonly string[]): string {
  return texts.map((paragraph) => `<p>${escapeText(paragraph)}</p>`).join('\n');
}

function escapeText(plainText: string): string {
  return escapeHtml(sanitizeText(plainText));
}
