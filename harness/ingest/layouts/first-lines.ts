import { readRecords } from '../readers/records.ts';

const PLAIN_TEXT_DIALECT = { encoding: 'utf8', quote: '', escape: '', comment: '' } as const;

/** The first non-blank lines of a text file, which may be compressed. */
export async function readFirstLines(file: string, lineCount: number): Promise<string[]> {
  const lines: string[] = [];
  try {
    for await (const records of readRecords(file, PLAIN_TEXT_DIALECT)) {
      for (const { text } of records) if (text.trim() !== '' && lines.push(text) === lineCount) return lines;
    }
  } catch {
    // The table's reader reports an unreadable file, with its cause and location.
  }
  return lines;
}
