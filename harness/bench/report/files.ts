import { formatLatexDocument, formatLatexMacros, formatLatexTable } from './latex.ts';
import type { Report } from './section.ts';
import { formatCsvTable, formatMarkdownTable } from './table-text.ts';
import { serializeSpec } from './theme.ts';

const FILE_NAME = /^[a-z\d]+(-[a-z\d]+)*$/;

/** The tables, specs and LaTeX files by relative path. Equal reports give equal bytes on any machine. */
export function renderTextFiles(report: Report): Map<string, string> {
  const files = new Map([
    ['macros.tex', formatLatexMacros(report)],
    ['report.tex', formatLatexDocument(report)],
  ]);
  const addFile = (directory: string, name: string, extension: string, content: string): void => {
    const path = `${directory}/${name}.${extension}`;
    if (!FILE_NAME.test(name) || files.has(path)) throw new Error(`${path} is an invalid or duplicate name`);
    files.set(path, content);
  };
  for (const { tables = [], figures = [] } of report.sections) {
    for (const table of tables) {
      addFile('tables', table.name, 'csv', formatCsvTable(table));
      addFile('tables', table.name, 'md', formatMarkdownTable(table));
      addFile('tables', table.name, 'tex', formatLatexTable(table));
    }
    for (const { name, spec } of figures) addFile('figures', name, 'vl.json', serializeSpec(spec));
  }
  return files;
}

/** Every file of a report by relative path: the text files, the images and the HTML page. */
export async function renderReportFiles(report: Report): Promise<Map<string, string | Uint8Array>> {
  const [{ renderPdf, renderPng, renderSvg }, { renderReportPage }] = await Promise.all([
    import('./render.ts'),
    import('./page.ts'),
  ]);
  const files = new Map<string, string | Uint8Array>(renderTextFiles(report));
  const svgsByName = new Map<string, string>();
  for (const { name, spec } of report.sections.flatMap((section) => section.figures ?? [])) {
    const svg = await renderSvg(serializeSpec(spec));
    const [png, pdf] = await Promise.all([renderPng(svg), renderPdf(svg)]);
    svgsByName.set(name, svg);
    files.set(`figures/${name}.svg`, svg).set(`figures/${name}.png`, png).set(`figures/${name}.pdf`, pdf);
  }
  return files.set('index.html', renderReportPage(report, svgsByName));
}
