import { json } from '@codemirror/lang-json';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { EditorLanguage } from './editor-language.ts';
import { KEYWORDS } from './keywords.ts';

/** The first rule that matches gives a token's style. */
type TokenRules = readonly (readonly [RegExp, string | null])[];

const VALUE_RULES: TokenRules = [
  [/^\d+(\.\d+)?/, 'number'],
  [/^[\p{L}_][\p{L}\w]*/u, null],
];

const HIFUN_RULES: TokenRules = [
  [/^(#|--|\/\/).*/, 'comment'],
  [/^'[^']*'?/, 'string'],
  [/^"[^"]*"?/, null],
  [/^\w+(?=\s*:?=\s*\()/, 'propertyName'],
  [/^(from|proj|sum|min|max|count|avg|as|and|or|not|in|is|null|like|between)\b/i, 'keyword'],
  ...VALUE_RULES,
  [/^[°∘^∧/*]/, 'keyword'],
];

const CYPHER_RULES: TokenRules = [
  [/^\/\/.*/, 'comment'],
  [/^('([^'\\]|\\.)*'?|"([^"\\]|\\.)*"?)/, 'string'],
  [/^`[^`]*`?/, null],
  [/^\$[\p{L}\w]+/u, 'atom'],
  [/^:[\p{L}_][\p{L}\w]*/u, 'typeName'],
  [/^\.[\p{L}_][\p{L}\w]*/u, 'propertyName'],
  [new RegExp(`^(${KEYWORDS.cypher.join('|')})\\b`, 'i'), 'keyword'],
  ...VALUE_RULES,
];

const SQL_RULES: TokenRules = [
  [/^--.*/, 'comment'],
  [/^'[^']*'?/, 'string'],
  [/^"[^"]*"?/, null],
  [/^::\w+/, 'typeName'],
  [/^[$:][\p{L}\w]+/u, 'atom'],
  [/^\.[\p{L}_][\p{L}\w]*/u, 'propertyName'],
  [new RegExp(`^(${KEYWORDS.sql.join('|')})\\b`, 'i'), 'keyword'],
  ...VALUE_RULES,
];

function createLanguage(rules: TokenRules, lineComment: string): Extension {
  return StreamLanguage.define({
    languageData: { commentTokens: { line: lineComment } },
    startState: () => ({ isInComment: false }),
    token(stream, state) {
      if (state.isInComment || stream.match(/^\/\*/)) {
        state.isInComment = !stream.match(/^.*?\*\//);
        if (state.isInComment) stream.skipToEnd();
        return 'comment';
      }
      const rule = rules.find(([pattern]) => stream.match(pattern));
      if (!rule) stream.next();
      return rule?.[1] ?? null;
    },
  });
}

export const LANGUAGES: Readonly<Record<EditorLanguage, Extension>> = {
  Cypher: [createLanguage(CYPHER_RULES, '//'), EditorView.lineWrapping],
  SQL: [createLanguage(SQL_RULES, '--'), EditorView.lineWrapping],
  JSON: json(),
  YAML: yaml(),
  HIFUN: createLanguage(HIFUN_RULES, '#'),
};

export const HIGHLIGHTING = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.propertyName, color: '#005a8d' },
    { tag: tags.keyword, color: '#8a3a78', fontWeight: 'bold' },
    { tag: tags.typeName, color: '#005a8d', fontWeight: 'bold' },
    { tag: tags.atom, color: '#a34700', fontWeight: 'bold' },
    { tag: tags.string, color: '#006b4e' },
    { tag: [tags.number, tags.bool, tags.null], color: '#a34700' },
    { tag: tags.comment, color: '#5b6673' },
  ]),
);
