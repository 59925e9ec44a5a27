/** Text in a spreadsheet's cell. A leading `'` keeps it from being run as a formula. */

/** Some spreadsheets trim a cell first, and some take the full-width signs too. */
const FORMULA = /^(?:[\t\r]|\s*[-=+@－＝＋＠])/;
const NEGATIVE_NUMBER = /^-\d[\d.,]*(?:e[+-]?\d+)?$/i;

export function escapeFormula(text: string): string {
  return FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text;
}

export function unescapeFormula(cell: string): string {
  return cell.startsWith("'") && FORMULA.test(cell.slice(1)) ? cell.slice(1) : cell;
}
