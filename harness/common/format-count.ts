/** Formats `count` with a noun, such as "1 query" or "1,200 queries", independently of the locale. */
export function formatCountWithNoun(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? singular : plural}`;
}
