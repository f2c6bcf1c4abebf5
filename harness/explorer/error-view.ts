import { getErrorMessage, HifunError } from '../common/errors.ts';
import type { ErrorView } from './messages.ts';

/** The pseudo file name of the editor's text in source locations. Cypher statements are named after it. */
export const EDITOR_FILE = 'query';

/** Sets `line` and `column` only if the error's location is in the editor's text. */
export function toErrorView(error: unknown): ErrorView {
  if (!(error instanceof HifunError)) return { code: 'failed', message: getErrorMessage(error) };
  const { code, reason, place: location, suggestion } = error;
  if (location?.file !== EDITOR_FILE) return { code, message: error.message };
  const message = [[location.within, reason].filter(Boolean).join(': '), suggestion]
    .filter(Boolean)
    .join('. ');
  return { code, message, line: location.line, column: location.column };
}
