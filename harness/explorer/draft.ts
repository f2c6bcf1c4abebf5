import { type EditorText, STATEMENT_LANGUAGES } from './messages.ts';

/** Text that was typed in the editor. Of two copies with one `id`, the one with the later `updatedAt` is current. */
export interface Draft extends EditorText {
  /** A UUID. */
  readonly id: string;
  readonly dataset: string;
  /** Empty once the draft is deleted, as a tombstone that overrides older copies. */
  readonly text: string;
  /** Milliseconds since 1970. */
  readonly updatedAt: number;
}

/** Returns undefined if `json` is missing or is not a draft. */
export function parseDraft(json: string | null): Draft | undefined {
  try {
    const { id, dataset, text, language, updatedAt } = JSON.parse(json ?? '');
    const isValid =
      [id, dataset, text].every((field) => typeof field === 'string') && Number.isFinite(updatedAt);
    return isValid
      ? { id, dataset, text, ...(STATEMENT_LANGUAGES.includes(language) && { language }), updatedAt }
      : undefined;
  } catch {
    return undefined;
  }
}
