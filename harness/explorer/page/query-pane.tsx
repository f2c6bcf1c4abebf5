import type { EditorView } from '@codemirror/view';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { detectNotation } from '../../frontend/notation.ts';
import type { CheckResult, DatasetView, EditorText, ErrorView, SampleQuery } from '../messages.ts';
import { DatasetDetails } from './dataset-details.tsx';
import { DraftList } from './draft-list.tsx';
import { Editor, getEditorText, goToError, replaceText, requestCheck } from './editor.tsx';
import {
  EDITOR_LANGUAGES,
  type EditorLanguage,
  getEditorLanguage,
  reinterpretText,
} from './editor-language.ts';
import { EditorSession, getSampleSource } from './editor-session.ts';
import { ParameterEditor } from './parameter-editor.tsx';
import { type TextSource, usePreferences } from './preferences.ts';
import { extractErrorView, isConnectionError, postJson } from './requests.ts';
import { SamplePicker } from './sample-picker.tsx';
import { currentQuery } from './staleness.ts';

const EMPTY_CHECK: CheckResult = { queryIds: [], errors: [] };
const DOCUMENT_NOTATIONS: readonly EditorLanguage[] = ['YAML', 'JSON'];

interface Props {
  readonly dataset: DatasetView;
  /** The controls that run the query. */
  readonly children: ComponentChildren;
}

export function QueryPane({ dataset, children }: Props): JSX.Element {
  const { name, samples } = dataset;
  const [session] = useState(() => new EditorSession(dataset));
  const [content, setContent] = useState(() => session.restoreText());
  const [parameters, setParameters] = useState(() => session.preferences.parameters ?? {});
  const [{ queryIds, errors }, setCheck] = useState(EMPTY_CHECK);
  // Kept while the text does not parse, so that the fields do not disappear at each keystroke.
  const [parameterNames, setParameterNames] = useState<readonly string[]>([]);
  const queryId = usePreferences()[`editor:${name}`]?.queryId;
  const view = useRef<EditorView>(null);
  const getEditor = (): EditorView => view.current as EditorView;
  const getContent = (): EditorText => getEditorText(getEditor().state);
  const { text, language } = content;
  const editorLanguage = getEditorLanguage(content);
  const matchingSamples = samples.filter((sample) => sample.text === text);
  const isSelected = (sample: SampleQuery): boolean =>
    (sample.queryId ?? sample.id) === queryId &&
    Object.entries(sample.parameters ?? {}).every(([key, value]) => parameters[key] === value);

  useLayoutEffect(() => {
    currentQuery.value = { text, language, parameters, queryId, queryIds };
  }, [text, language, parameters, queryId, queryIds]);
  useLayoutEffect(() => requestCheck(getEditor()), [parameters, queryId]);

  function handleEdit(editedContent: EditorText, isLargeDeletion: boolean): void {
    session.saveEdit(editedContent, isLargeDeletion);
    setContent(editedContent);
  }

  async function checkText(checkedContent: EditorText): Promise<readonly ErrorView[]> {
    const { parameters: texts = {}, queryId: selectedId } = currentQuery.value;
    // Saved here and not at each keystroke, because browsers limit the rate of history updates.
    if (checkedContent.language && texts !== session.preferences.parameters) session.saveParameters(texts);
    const request = { dataset: name, ...checkedContent, parameters: texts, queryId: selectedId };
    const reply = await postJson<CheckResult>('check', request).catch(
      (error: unknown): CheckResult => ({
        queryIds: [],
        errors: [extractErrorView(error)].filter((errorView) => !isConnectionError(errorView)),
      }),
    );
    if (checkedContent.text === getContent().text && texts === currentQuery.value.parameters) {
      setCheck(reply);
      if (reply.queryIds.length > 0) setParameterNames(reply.parameterNames ?? []);
    }
    return reply.errors;
  }

  function showText(newContent: EditorText, source?: TextSource): void {
    session.replaceText(newContent, source);
    replaceText(getEditor(), newContent);
    setContent(newContent);
    setCheck(EMPTY_CHECK);
    setParameterNames([]);
  }

  function showSample(sample: SampleQuery): void {
    session.selectQuery(sample.queryId ?? sample.id);
    setParameters({ ...parameters, ...sample.parameters });
    showText(sample, getSampleSource(sample));
  }

  /** JSON and YAML convert to each other. Each other language has a text of its own. */
  async function switchLanguage(target: EditorLanguage): Promise<void> {
    if (target === editorLanguage) return;
    // Text that was pasted before its language was selected stays.
    const isUnreadable = errors.length > 0 && (!language || queryIds.length === 0);
    const pastedContent = isUnreadable && reinterpretText(content, target);
    if (pastedContent) return showText(pastedContent);
    const family = DOCUMENT_NOTATIONS.includes(target) ? DOCUMENT_NOTATIONS : [target];
    if (!family.includes(editorLanguage)) {
      const previous = session.findPreviousText(family);
      const sample = samples.find((candidate) => family.includes(getEditorLanguage(candidate)));
      if (previous) showText(previous, previous.source);
      else if (sample) showSample(sample);
      else return;
    }
    if (getEditorLanguage(getContent()) !== target)
      await convertText(target).catch((error: unknown) => goToError(getEditor(), extractErrorView(error)));
  }

  /** Converting back without an edit restores the original text, with its comments. */
  async function convertText(target: EditorLanguage): Promise<void> {
    const convert = async (input: string, to: EditorLanguage): Promise<string> =>
      (await postJson<{ text: string }>('convert', { text: input, to })).text;
    const input = getContent().text;
    const original = session.findPreviousText([target]);
    const isUnedited =
      original && input === (await convert(original.text, detectNotation(input)).catch(() => undefined));
    const output = isUnedited ? original : { text: await convert(input, target), source: undefined };
    // Text that was typed during the requests must stay.
    if (getContent().text === input) showText(output, output.source);
  }

  return (
    <section class="query" aria-label="Query">
      <div class="bar sources">
        <SamplePicker
          samples={samples}
          selectedSample={matchingSamples.find(isSelected) ?? matchingSamples[0]}
          onPick={showSample}
        />
        <DraftList currentText={text} onOpen={(draft) => showText(draft, { draftId: draft.id })} />
      </div>
      <div class="bar">
        <fieldset class="segments" aria-label="Language">
          {EDITOR_LANGUAGES.map((option) => (
            <button
              type="button"
              key={option}
              aria-pressed={option === editorLanguage}
              onClick={() => switchLanguage(option)}
            >
              {option}
            </button>
          ))}
        </fieldset>
        {queryIds.length > 1 && (
          <label>
            Query
            <select
              value={queryIds.find((id) => id === queryId) ?? queryIds[0]}
              onChange={(event) => session.selectQuery(event.currentTarget.value)}
            >
              {queryIds.map((id) => (
                <option key={id} value={id}>
                  {id}
                </option>
              ))}
            </select>
          </label>
        )}
      </div>
      <Editor dataset={dataset} initialContent={content} view={view} onEdit={handleEdit} check={checkText} />
      <ParameterEditor names={parameterNames} texts={parameters} onEdit={setParameters} />
      <div class="errors" aria-live="polite">
        {errors.map((errorView) => (
          <button
            type="button"
            key={JSON.stringify(errorView)}
            onClick={() => goToError(getEditor(), errorView)}
          >
            {errorView.line && <b>Line {errorView.line}: </b>}
            {errorView.message}
          </button>
        ))}
      </div>
      {children}
      <DatasetDetails dataset={dataset} />
    </section>
  );
}
