import { detectNotation, NOTATIONS } from '../../frontend/notation.ts';
import type { EditorText, StatementLanguage } from '../messages.ts';

export const EDITOR_LANGUAGES = ['Cypher', 'SQL', ...NOTATIONS] as const;
export type EditorLanguage = (typeof EDITOR_LANGUAGES)[number];

const STATEMENT_PATTERNS: Readonly<Record<StatementLanguage, RegExp>> = {
  cypher: /^[ \t]*(match|optional|unwind|return|with|call)\s/im,
  sql: /^[ \t(]*(select|with)\s/im,
};

/** The user selects Cypher or SQL. The other notations are detected from the text. */
export function getEditorLanguage({ text, language }: EditorText): EditorLanguage {
  if (language) return language === 'cypher' ? 'Cypher' : 'SQL';
  return detectNotation(text);
}

/** `content` in the language `target`, if its text looks like a statement of that language. */
export function reinterpretText(content: EditorText, target: EditorLanguage): EditorText | undefined {
  const language = target === 'Cypher' ? 'cypher' : target === 'SQL' ? 'sql' : undefined;
  return language && STATEMENT_PATTERNS[language].test(content.text)
    ? { text: content.text, language }
    : undefined;
}
