const NEEDS_QUOTES = /[",\r\n]/;
// Text that starts with + or - is a formula only if it has a function call, a cell reference or an operator.
const FORMULA = /^\s*(?:[=@].|[+-].*[(|!=&*/^+$]|[+-][A-Z]{1,3}\d)/s;

/** Whether a spreadsheet would evaluate this text on opening the file. */
export function isFormula(text: string): boolean {
  return FORMULA.test(text);
}

/** One CSV field. Empty text is quoted, to distinguish it from NULL. */
export function formatCsvField(text: string): string {
  return text === '' || NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A CSV field for users' text: a leading apostrophe keeps a spreadsheet from evaluating it. */
export function formatCsvTextCell(text: string): string {
  return formatCsvField(isFormula(text) ? `'${text}` : text);
}
