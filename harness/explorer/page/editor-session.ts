import type { DatasetView, EditorText, ParameterTexts, SampleQuery } from '../messages.ts';
import { draftStore } from './draft-store.ts';
import { type EditorLanguage, getEditorLanguage } from './editor-language.ts';
import { type EditorPreferences, getPreferences, type TextSource, updatePreferences } from './preferences.ts';

export interface SourcedText extends EditorText {
  readonly source: TextSource;
}

/** Tracks where one dataset's editor text comes from, and saves every edit as a draft. */
export class EditorSession {
  readonly #dataset: DatasetView;
  /** The only draft that this session writes to. It never changes one that it did not create, so tabs cannot conflict. */
  #writableDraftId?: string;

  constructor(dataset: DatasetView) {
    this.#dataset = dataset;
  }

  get preferences(): EditorPreferences {
    return {
      source: { sample: '' },
      previousSources: [],
      ...getPreferences()[`editor:${this.#dataset.name}`],
    };
  }

  /** Returns the text that this tab last showed, or else the dataset's newest draft, or else a sample. */
  restoreText(): EditorText {
    const { name, samples } = this.#dataset;
    const restored = this.#resolveSource(this.preferences.source);
    if (restored) return restored;
    const draft = draftStore.drafts.value.find(({ dataset }) => dataset === name);
    const sample = findDefaultSample(samples);
    if (draft) this.#updatePreferences({ source: { draftId: draft.id } });
    else if (sample)
      this.#updatePreferences({ source: getSampleSource(sample), parameters: sample.parameters });
    return draft ?? sample ?? { text: '' };
  }

  /** With `isNewDraft`, the text before this edit stays as an earlier draft. */
  saveEdit({ text, language }: EditorText, isNewDraft: boolean): void {
    const id = (isNewDraft ? undefined : this.#writableDraftId) ?? crypto.randomUUID();
    draftStore.saveDraft({ id, dataset: this.#dataset.name, text, language });
    if (id !== this.#writableDraftId) this.#updatePreferences({ source: { draftId: id } });
    this.#writableDraftId = id;
  }

  /** Records that `content` replaces the editor's text. Without a `source`, it becomes a new draft. */
  replaceText(content: EditorText, source?: TextSource): void {
    const byNotation = new Map<EditorLanguage, TextSource>();
    for (const previous of this.#resolveSources([
      this.preferences.source,
      ...this.preferences.previousSources,
    ])) {
      const notation = getEditorLanguage(previous);
      if (!byNotation.has(notation)) byNotation.set(notation, previous.source);
    }
    this.#writableDraftId = undefined;
    this.#updatePreferences({ previousSources: [...byNotation.values()], ...(source && { source }) });
    if (!source) this.saveEdit(content, true);
  }

  selectQuery(queryId: string): void {
    this.#updatePreferences({ queryId });
  }

  saveParameters(parameters: ParameterTexts): void {
    this.#updatePreferences({ parameters });
  }

  /** The most recently replaced text in one of `notations`, or else the dataset's newest draft in one of them. */
  findPreviousText(notations: readonly EditorLanguage[]): SourcedText | undefined {
    const drafts = draftStore.drafts.value.filter(({ dataset }) => dataset === this.#dataset.name);
    return this.#resolveSources([
      ...this.preferences.previousSources,
      ...drafts.map(({ id }) => ({ draftId: id })),
    ]).find((content) => notations.includes(getEditorLanguage(content)));
  }

  #resolveSources(sources: readonly TextSource[]): SourcedText[] {
    return sources.flatMap((source) => this.#resolveSource(source) ?? []).filter(({ text }) => text !== '');
  }

  #resolveSource(source: TextSource): SourcedText | undefined {
    const draftOrSample =
      'draftId' in source
        ? draftStore.getDraft(source.draftId)
        : this.#dataset.samples.find((sample) => getSampleSource(sample).sample === source.sample);
    return draftOrSample && { source, text: draftOrSample.text, language: draftOrSample.language };
  }

  #updatePreferences(changes: Partial<EditorPreferences>): void {
    updatePreferences({ [`editor:${this.#dataset.name}`]: { ...this.preferences, ...changes } });
  }
}

export function getSampleSource({ group, id }: SampleQuery): { readonly sample: string } {
  return { sample: `${group}/${id}` };
}

/** Prefers one of the dataset's own Cypher queries with parameters, and then a sample with a traversal, a join and an aggregate, which demonstrates routing best. */
function findDefaultSample(samples: readonly SampleQuery[]): SampleQuery | undefined {
  const cypherSample = samples.find(
    ({ language, group, parameters = {} }) =>
      language === 'cypher' && group !== 'starters' && Object.keys(parameters).length > 0,
  );
  const mixedSample = samples.find(({ text }) =>
    ['TRAVERSAL', 'JOIN', 'AGGREGATE'].every((type) => text.includes(type)),
  );
  return cypherSample ?? mixedSample ?? samples[0];
}
