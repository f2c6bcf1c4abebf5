import { getErrorMessage, HifunError, InputError, type Place } from '../../common/errors.ts';

/** Suggestions by DuckDB error message pattern. The first match is used. */
const SUGGESTIONS: readonly (readonly [RegExp, string])[] = [
  [/not latin-1/, 'It may be Windows-1252, with a euro sign or curly quotes: save it as UTF-8.'],
  [
    /unicode|utf-?8/i,
    "Save the file as UTF-8, or state its encoding: `options: { encoding: latin-1 }`, or `utf-16` for Excel's Unicode Text.",
  ],
  [
    /unterminated quote/i,
    "Close the quote, or set `options: { quote: '' }` if quotes are ordinary characters.",
  ],
  [/Malformed JSON/, 'Remove comments, trailing commas and any text around the objects.'],
  [/state machine|new.?line/i, 'Give all lines the same ending, and close every quote.'],
];

/** Resource and internal errors, which the input file did not cause. */
const SYSTEM_ERROR =
  /^(Out of Memory|INTERNAL|FATAL|INTERRUPT)|^IO Error: .*(No space left|Could not write|quota)|^(ENOSPC|EDQUOT|EFBIG)/i;

/**
 * Runs `read`, and converts a DuckDB error about one of `files` into an InputError with a location and a suggestion.
 * Uses `fallbackLocation` if the error names none of them.
 */
export async function withReaderErrors<Result>(
  files: readonly string[],
  fallbackLocation: Place,
  read: () => Promise<Result>,
): Promise<Result> {
  try {
    return await read();
  } catch (cause) {
    if (cause instanceof HifunError) {
      // The error may name a normalized copy, whose path ends with the original's.
      const file = files.find((path) => cause.place?.file?.includes(path));
      if (!file || file === cause.place?.file) throw cause;
      throw new InputError(cause.code, cause.reason, {
        place: { ...cause.place, file },
        suggestion: cause.suggestion,
      });
    }
    const message = getErrorMessage(cause);
    const [summary] = message.split(/\n+(?:Possible |The search space|LINE \d+:|\s+file = )/);
    const lines = summary.replace(/^[\w ]+ Error: /, '').split('\n');
    const reason = lines
      .filter((line) => line.trim() && !line.startsWith('CSV Error on Line'))
      .map((line) => line.trim().slice(0, 300).replace(/\.$/, ''))
      .slice(0, 4)
      .join('; ');
    if (SYSTEM_ERROR.test(message)) throw new HifunError('load_failed', reason, { cause });
    const line = /(?:on Line:|in line) (\d+)/.exec(message)?.[1];
    const mentionedFiles = files.filter((path) => files.length === 1 || message.includes(path));
    const [file] = mentionedFiles.sort((left, right) => right.length - left.length);
    throw new InputError('bad_file', reason, {
      place: file ? { file, line: line ? Number(line) : undefined } : fallbackLocation,
      suggestion: SUGGESTIONS.find(([pattern]) =>
        pattern.test(summary.replace(/Original Line:.*\S.*/, '')),
      )?.[1],
      cause,
    });
  }
}
