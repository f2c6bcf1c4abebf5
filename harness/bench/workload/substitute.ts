import type { Path } from '../../common/document.ts';
import { createUnknownNameError, InputError, type Place } from '../../common/errors.ts';
import { quoteString } from '../../common/sql-text.ts';

export interface Parameter {
  readonly value: unknown;
  /** The value was sampled from the data, so it must be substituted as a literal, never as expression text. */
  readonly isDrawn: boolean;
}

/** Deeper than any valid query. It stops the recursion on a cyclic YAML alias. */
const MAX_DEPTH = 500;

const PARAMETER_REFERENCE = /^\$([A-Za-z_]\w*)$/;

/** Also matches quoted strings and identifiers, so that a `$` inside them is skipped. */
const EXPRESSION_TOKEN = /'[^']*'|"[^"]*"|(?<![\w$])\$([A-Za-z_]\w*)/g;

/**
 * Substitutes `parameters` into `content`. A string that is exactly `$name` becomes the value; inside an expression,
 * `$name` becomes a quoted literal. Other text under the key `value` is unchanged. A leading `$$` escapes `$`.
 */
export function substituteParameters(
  content: unknown,
  parameters: ReadonlyMap<string, Parameter>,
  getLocation: (path: Path) => Place,
): unknown {
  const getParameter = (name: string, path: Path): Parameter => {
    const parameter = parameters.get(name);
    if (!parameter) throw createUnknownNameError('parameter', name, parameters.keys(), getLocation(path));
    return parameter;
  };
  const substituteText = (text: string, path: Path): unknown => {
    const key = path.findLast((step) => typeof step === 'string');
    if (key === 'description') return text;
    if (text.startsWith('$$')) return text.slice(1);
    const referenceMatch = PARAMETER_REFERENCE.exec(text);
    if (referenceMatch) {
      const { value, isDrawn } = getParameter(referenceMatch[1], path);
      return isDrawn && key !== 'value' ? formatLiteral(value) : value;
    }
    if (key === 'value') return text;
    return text.replace(EXPRESSION_TOKEN, (token: string, name?: string) =>
      name === undefined ? token : formatLiteral(getParameter(name, path).value),
    );
  };
  const substituteValue = (part: unknown, path: Path): unknown => {
    if (typeof part === 'string') return substituteText(part, path);
    if (path.length > MAX_DEPTH) {
      throw new InputError('too_large', 'the template is nested too deeply', { place: getLocation([]) });
    }
    if (Array.isArray(part)) return part.map((item, index) => substituteValue(item, [...path, index]));
    if (typeof part !== 'object' || part === null) return part;
    return Object.fromEntries(
      Object.entries(part).map(([key, item]) => [key, substituteValue(item, [...path, key])]),
    );
  };
  return substituteValue(content, []);
}

function formatLiteral(value: unknown): string {
  if (Array.isArray(value)) return `(${value.map(formatLiteral).join(', ')})`;
  if (value === null) return 'NULL';
  if (!['number', 'bigint', 'boolean'].includes(typeof value)) return quoteString(String(value));
  // Parenthesize negative numbers: after a minus sign, `--` would start a comment.
  return Number(value) < 0 ? `(${value})` : String(value);
}
