import { createOperation, type Operand, type Syntax } from './syntax.ts';

/** SQL's LIKE. */
export function compileLike(operand: Operand, pattern: string): Syntax {
  const [, leadingWildcard, middle, trailingWildcard] = /^(%?)([^%_]+)(%?)$/.exec(pattern) ?? [];
  if (middle !== undefined) {
    if (leadingWildcard) return createOperation(trailingWildcard ? 'CONTAINS' : 'ENDS WITH', operand, middle);
    return createOperation(trailingWildcard ? 'STARTS WITH' : '=', operand, middle);
  }
  const expression = pattern.replace(/[^A-Za-z0-9]/gu, (character) => {
    if (character === '%') return '.*';
    return character === '_' ? '.' : `\\x{${character.codePointAt(0)?.toString(16)}}`;
  });
  return createOperation('=~', operand, `(?s)${expression}`);
}
