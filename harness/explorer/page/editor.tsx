import type { CompletionSource } from '@codemirror/autocomplete';
import { invertedEffects } from '@codemirror/commands';
import { syntaxTree } from '@codemirror/language';
import { type Diagnostic, linter, lintGutter } from '@codemirror/lint';
import {
  Annotation,
  Compartment,
  EditorState,
  Prec,
  StateEffect,
  StateField,
  type Text,
} from '@codemirror/state';
import { EditorView, keymap, type ViewUpdate } from '@codemirror/view';
import { basicSetup } from 'codemirror';
import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { DatasetView, EditorText, ErrorView } from '../messages.ts';
import { listCompletions } from './completions.ts';
import { getEditorLanguage } from './editor-language.ts';
import { HIGHLIGHTING, LANGUAGES } from './languages.ts';

const CHECK_DELAY_MS = 250;
/** An edit that removes this many characters at once, or the whole text, is a large deletion. */
const MIN_LARGE_DELETION = 20;
/** Marks the transactions of `replaceText`. */
const REPLACEMENT = Annotation.define<true>();
/** Marks a change of the parameter values or of the selected query, after which the text is checked again. */
const RECHECK = Annotation.define<true>();
/** It holds an object, because CodeMirror drops an effect whose value is undefined. */
const SET_LANGUAGE = StateEffect.define<Pick<EditorText, 'language'>>();
const LANGUAGE_FIELD = StateField.define<EditorText['language']>({
  create: () => undefined,
  update: (language, { effects }) =>
    effects.reduce(
      (current, effect) => (effect.is(SET_LANGUAGE) ? effect.value.language : current),
      language,
    ),
});

interface Props {
  readonly dataset: DatasetView;
  readonly initialContent: EditorText;
  /** Receives the editor instance, for this module's functions. */
  readonly view: RefObject<EditorView | null>;
  /** Is not called for `replaceText`. */
  onEdit(content: EditorText, isLargeDeletion: boolean): void;
  check(content: EditorText): Promise<readonly ErrorView[]>;
}

/** Creates the CodeMirror view on mount, and ignores later changes of the props. */
export function Editor({ dataset, initialContent, view, onEdit, check }: Props): JSX.Element {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const syntax = new Compartment();
    const autocomplete = createCompletionSource(dataset);
    const editor = new EditorView({
      parent: parent.current as HTMLElement,
      doc: initialContent.text,
      extensions: [
        // These shortcuts run the query, so the editor must not insert a line.
        Prec.highest(keymap.of([{ key: 'Mod-Enter', run: () => true, shift: () => true }])),
        basicSetup,
        HIGHLIGHTING,
        EditorView.contentAttributes.of({ 'aria-label': 'Query text' }),
        EditorState.languageData.of(() => [{ autocomplete }]),
        LANGUAGE_FIELD.init(() => initialContent.language),
        // Undoing a replacement restores the language with the text.
        invertedEffects.of(({ effects, startState }) =>
          effects.some((effect) => effect.is(SET_LANGUAGE))
            ? [SET_LANGUAGE.of({ language: startState.field(LANGUAGE_FIELD) })]
            : [],
        ),
        syntax.of(LANGUAGES[getEditorLanguage(initialContent)]),
        EditorState.transactionExtender.of((transaction) => {
          if (!transaction.docChanged) return null;
          const extension = LANGUAGES[getEditorLanguage(getEditorText(transaction.state))];
          return extension === syntax.get(transaction.startState)
            ? null
            : { effects: syntax.reconfigure(extension) };
        }),
        EditorView.updateListener.of((update) => {
          if (
            update.docChanged &&
            !update.transactions.some((transaction) => transaction.annotation(REPLACEMENT))
          )
            onEdit(getEditorText(update.state), isLargeDeletion(update));
        }),
        lintGutter(),
        linter(
          async ({ state }) =>
            (await check(getEditorText(state))).map((error) => createDiagnostic(error, state.doc)),
          {
            delay: CHECK_DELAY_MS,
            needsRefresh: ({ transactions }) =>
              transactions.some((transaction) => transaction.annotation(RECHECK)),
          },
        ),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);
  return <div class="editor" ref={parent} />;
}

export function getEditorText(state: EditorState): EditorText {
  return { text: state.doc.toString(), language: state.field(LANGUAGE_FIELD) };
}

export function requestCheck(view: EditorView): void {
  view.dispatch({ annotations: RECHECK.of(true) });
}

function isLargeDeletion({ changes, startState }: ViewUpdate): boolean {
  let deletedCount = 0;
  changes.iterChangedRanges((from, to) => {
    deletedCount += to - from;
  });
  return deletedCount > 1 && deletedCount >= Math.min(MIN_LARGE_DELETION, startState.doc.length);
}

/** Replaces the whole text in one undoable transaction. */
export function replaceText(view: EditorView, { text, language }: EditorText): void {
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert: text },
    effects: SET_LANGUAGE.of({ language }),
    selection: { anchor: 0 },
    annotations: REPLACEMENT.of(true),
    userEvent: 'replace',
    scrollIntoView: true,
  });
}

export function goToError(view: EditorView, error: ErrorView): void {
  view.dispatch({
    selection: { anchor: createDiagnostic(error, view.state.doc).from },
    scrollIntoView: true,
  });
  view.focus();
}

/** An error has only a start position, so the diagnostic spans the word or quoted string at that position. */
function createDiagnostic({ line = 1, column = 1, message }: ErrorView, doc: Text): Diagnostic {
  const { from: start, to: end } = doc.line(Math.min(line, doc.lines));
  const from = Math.min(start + column - 1, end);
  const [word = ''] = /^("[^"]*"|'[^']*'|[$:]?[\p{L}\w.]+|.)/u.exec(doc.sliceString(from, end)) ?? [];
  return { from, to: from + word.length, severity: 'error', message };
}

/** Completes the word before the cursor. After `.` or `:` the list opens before any letter is typed. */
function createCompletionSource(dataset: DatasetView): CompletionSource {
  return (context) => {
    const { state, pos, explicit } = context;
    const { text, language } = getEditorText(state);
    const { from } = context.matchBefore(/[\p{L}\w]*/u) ?? { from: pos };
    if (language && /^(string|comment)$/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
    const isTriggered = language && context.matchBefore(/[\p{L}_][\p{L}\w]*\.|[([]\s*\w*:/u);
    if (!explicit && (from === pos ? !isTriggered : /\d/.test(text[from]))) return null;
    return { from, options: listCompletions(dataset, language, text, from) };
  };
}
