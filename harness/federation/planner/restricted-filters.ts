// The filters that an endpoint of the restricted dialect may evaluate. See sources/restricted-sparql.ts.

import { COMMUTED_OPERATORS, type ComparisonOperator } from '../../plan/expression.ts';
import type { Expression } from '../expression.ts';
import {
  FLOATING_POINT_TYPES,
  getDatatype,
  INTEGER_TYPES,
  isSimpleString,
  VALUE_TYPES,
} from '../literals.ts';
import {
  formatDatatypeTest,
  formatNonFiniteTest,
  getStoredSpellings,
  isSendable,
} from '../sources/restricted-sparql.ts';
import { isLiteral, isVariable, RDF, type Term, toJson, XSD } from '../terms.ts';

const NUMERIC_TYPES = [...INTEGER_TYPES, `${XSD}decimal`, ...FLOATING_POINT_TYPES];
const TERM_TESTS = ['isiri', 'isuri', 'isblank', 'isliteral'];
const SUBSTRING_TESTS = ['strstarts', 'strends', 'contains'];
/** Regular expressions that match UTF-8 bytes as they match characters. Virtuoso misreads `a|b`. */
const BYTE_SAFE_REGEX = /^(?:[\w ^$/:#@,-]|\.\*|\\\.)*$/;

/**
 * Tests for the rows on which `condition` must be evaluated locally: those in which it applies STR to a literal that
 * the endpoint prints in its own form, such as "1" for `true`. `subjects` hold no literals.
 */
export function formatRecheckTests(condition: Expression, subjects: readonly Term[]): string[] {
  if (typeof condition === 'string') return [];
  const { operator, operands } = condition;
  const [operand] = operands;
  if (operator === 'str' && typeof operand === 'string')
    return subjects.includes(operand) ? [] : [formatDatatypeTest(operand, [...VALUE_TYPES])];
  return operands.flatMap((part) => formatRecheckTests(part, subjects));
}

/**
 * SPARQL that is true exactly where `condition` is, over bound `variables`, except on the rows that
 * `formatRecheckTests` selects. Undefined if no such form is known.
 */
export function formatRestrictedCondition(
  condition: Expression,
  variables: readonly Term[],
): string | undefined {
  if (typeof condition === 'string') return undefined;
  const { operator, operands } = condition;
  const [first, second] = operands;
  const formatAll = (parts: readonly Expression[], separator: string): string | undefined => {
    const texts = parts.map((part) => formatRestrictedCondition(part, variables));
    return texts.length > 0 && texts.every(Boolean) ? `(${texts.join(separator)})` : undefined;
  };
  if (operator === '&&' || operator === '||') return formatAll(operands, ` ${operator} `);
  if (operator === 'in' || operator === 'notin') {
    const comparisons = operands
      .slice(1)
      .map((item) => ({ operator: operator === 'in' ? '=' : '!=', operands: [first, item] }));
    return formatAll(comparisons, operator === 'in' ? ' || ' : ' && ');
  }
  if (TERM_TESTS.includes(operator))
    return variables.includes(first as Term) ? `${operator.toUpperCase()}(${first})` : undefined;
  if (operator === '!') {
    // Other conditions can be errors, whose negation is not true.
    const text = typeof first === 'object' && TERM_TESTS.includes(first.operator) && formatAll([first], '');
    return text ? `!${text}` : undefined;
  }
  const isConstant = (operand?: Expression): operand is Term =>
    typeof operand === 'string' && !isVariable(operand);
  if (operator in COMMUTED_OPERATORS && isConstant(first) && !isConstant(second))
    return formatAll(
      [{ operator: COMMUTED_OPERATORS[operator as ComparisonOperator], operands: [second, first] }],
      '',
    );
  if (!isConstant(second) || !isSendable(second)) return undefined;
  if (operator in COMMUTED_OPERATORS && variables.includes(first as Term))
    return formatComparison(first as Term, operator, second);
  const operand = formatStringOperand(first, variables);
  if (!operand || !isSimpleString(second)) return undefined;
  const { guard, text } = operand;
  if (operator in COMMUTED_OPERATORS)
    return operand.isSimple ? `(${guard} && ${text} ${operator} ${second})` : undefined;
  // In Virtuoso, no string starts with the empty string.
  if (second === '""') return undefined;
  const isSafeRegex =
    operator === 'regex' && BYTE_SAFE_REGEX.test(toJson(second).value) && (operands[2] ?? '"i"') === '"i"';
  return isSafeRegex || operator === 'langmatches' || SUBSTRING_TESTS.includes(operator)
    ? `(${guard} && ${operator.toUpperCase()}(${[text, ...operands.slice(1)].join(', ')}))`
    : undefined;
}

function formatComparison(variable: Term, operator: string, constant: Term): string | undefined {
  if (!isLiteral(constant))
    return operator === '=' || operator === '!=' ? `(${variable} ${operator} ${constant})` : undefined;
  if (operator === '!=') return undefined;
  const datatype = getDatatype(constant);
  if (!datatype && operator === '=') return `(${variable} IN (${getStoredSpellings(constant).join(', ')}))`;
  if (isSimpleString(constant))
    return `(${formatDatatypeTest(variable, [`${XSD}string`])} && STR(${variable}) ${operator} ${constant})`;
  if (datatype === `${XSD}boolean` && operator === '=')
    return `(${formatDatatypeTest(variable, [datatype])} && STR(${variable}) = STR(${constant}))`;
  if (!datatype || !NUMERIC_TYPES.includes(datatype) || datatype === `${XSD}float`) return undefined;
  const matchingInfinity = operator === '=' ? '' : operator[0] === '>' ? 'INF' : '-INF';
  // Virtuoso compares doubles with a tolerance, so their difference is compared with 0.
  const compareDoubles = (value: string): string => `<${XSD}double>(${variable}) - ${value} ${operator} 0`;
  // `=` would have it return the constant in place of the stored term.
  const compareExactly =
    operator === '='
      ? `${variable} >= ${constant} && ${variable} <= ${constant}`
      : `${variable} ${operator} ${constant}`;
  const comparePromoted = (type: string, otherwise: string): string =>
    `IF(DATATYPE(${variable}) = <${type}>, ${compareDoubles(`<${type}>(${constant})`)}, ${otherwise})`;
  const finite =
    datatype === `${XSD}double`
      ? compareDoubles(constant)
      : comparePromoted(`${XSD}float`, comparePromoted(`${XSD}double`, compareExactly));
  const numeric = `IF(${formatNonFiniteTest(variable)}, STR(${variable}) = "${matchingInfinity}", ${finite})`;
  return `IF(${formatDatatypeTest(variable, NUMERIC_TYPES)}, ${numeric}, false)`;
}

/** The string value of `operand`, the condition under which it has one, and whether it never has a language tag. */
function formatStringOperand(
  operand: Expression,
  variables: readonly Term[],
): { text: string; guard: string; isSimple: boolean } | undefined {
  if (typeof operand === 'string') {
    if (!variables.includes(operand)) return undefined;
    const isString = formatDatatypeTest(operand, [`${XSD}string`, `${RDF}langString`]);
    const guard = `(isLiteral(${operand}) && (LANG(${operand}) != "" || ${isString}))`;
    return { text: `STR(${operand})`, guard, isSimple: false };
  }
  const { operator, operands } = operand;
  if (operator === 'lcase' || operator === 'ucase') {
    const inner = formatStringOperand(operands[0], variables);
    return inner && { ...inner, text: `${operator.toUpperCase()}(${inner.text})` };
  }
  const name = operands[0] as Term;
  if (!variables.includes(name)) return undefined;
  if (operator === 'lang') return { text: `LANG(${name})`, guard: `isLiteral(${name})`, isSimple: true };
  return operator === 'str'
    ? { text: `STR(${name})`, guard: `!isBlank(${name})`, isSimple: true }
    : undefined;
}
