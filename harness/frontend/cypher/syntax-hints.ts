// The Cypher spelling of syntax from SQL and other languages.

/** Each pattern is matched at the offset of a syntax error. */
const HINTS: readonly (readonly [pattern: RegExp, hint: string])[] = [
  [/SELECT\b/iy, 'For SQL, use a .sql file or --language sql.'],
  [/GROUP\s+BY\b/iy, 'Remove GROUP BY: the items without an aggregate are the grouping keys.'],
  [/HAVING\b/iy, 'Aggregate in WITH, and filter in its WHERE.'],
  [/(NOT\s+)?I?LIKE\b/iy, 'Use STARTS WITH, ENDS WITH, CONTAINS or =~.'],
  [/(NOT\s+)?BETWEEN\b/iy, 'Write low <= value <= high.'],
  [/NOT\s+(IN|CONTAINS|STARTS|ENDS)\b/iy, 'Put NOT before the left operand, as in NOT value IN list.'],
  [/,(?<=\bIN\s*\([^()]*)/iy, 'Write a list in square brackets.'],
  [/(?<==)=/y, 'Compare with a single =.'],
  [/(?<=\)\s*-)>|(?<=\)\s*<-)\(/y, 'Write a relationship as -->, <-- or -[:TYPE]->.'],
  [/(?<=(?:^|\n)[ \t]*)(--|#)/y, 'Start a comment with //.'],
  [/(?<=\{\w+)\}|(?<=[=<>]\s*):\w/y, 'Write a parameter as $name.'],
];

export function suggestCypherSyntax(text: string, errorOffset: number): string | undefined {
  return HINTS.find(([pattern]) => {
    pattern.lastIndex = errorOffset;
    return pattern.test(text);
  })?.[1];
}
