import { type Draft, parseDraft } from '../draft.ts';
import { readStoredValues, writeStoredValue } from './browser-storage.ts';
import { Observable } from './observable.ts';
import { getJson, postJson } from './requests.ts';

const KEY_PREFIX = 'hifun:draft:';
const UPLOAD_DELAY_MS = 400;

/** Keeps each draft both in browser storage and on the server, so that either can fail. */
class DraftStore {
  /** The newest first. */
  readonly drafts = new Observable<readonly Draft[]>([]);
  /** Whether both stores failed to save a draft, which then exists only in this tab's memory. */
  readonly hasSaveFailed = new Observable(false);
  readonly #byId = new Map<string, Draft>();
  readonly #pendingUploadIds = new Set<string>();
  readonly #memoryOnlyIds = new Set<string>();
  #uploadTimer?: ReturnType<typeof setTimeout>;
  #uploads = Promise.resolve();

  get hasUnsavedText(): boolean {
    return this.#memoryOnlyIds.size > 0;
  }

  getDraft(id: string): Draft | undefined {
    return this.#byId.get(id);
  }

  saveDraft(content: Omit<Draft, 'updatedAt'>): void {
    const updatedAt = Math.max(Date.now(), (this.#byId.get(content.id)?.updatedAt ?? 0) + 1);
    const draft = { ...content, updatedAt };
    this.#byId.set(draft.id, draft);
    this.#pendingUploadIds.add(draft.id);
    if (writeStoredValue(KEY_PREFIX + draft.id, draft)) this.#memoryOnlyIds.delete(draft.id);
    else this.#memoryOnlyIds.add(draft.id);
    this.#publishDrafts();
    clearTimeout(this.#uploadTimer);
    if (this.hasUnsavedText) this.#queueUpload();
    else this.#uploadTimer = setTimeout(() => this.#queueUpload(), UPLOAD_DELAY_MS);
  }

  /** Reads the drafts of other tabs and earlier visits, and uploads those that the server lacks. */
  async synchronize(): Promise<void> {
    const localDrafts = readStoredValues(KEY_PREFIX).flatMap((json) => parseDraft(json) ?? []);
    this.#mergeDrafts(localDrafts);
    const serverDrafts = await getJson<Draft[]>('drafts').catch(() => undefined);
    if (!serverDrafts) return;
    this.#mergeDrafts(serverDrafts);
    for (const { id, updatedAt } of localDrafts) {
      const current = this.#byId.get(id) as Draft;
      if (current.updatedAt > updatedAt) writeStoredValue(KEY_PREFIX + id, current);
    }
    const serverTimes = new Map(serverDrafts.map(({ id, updatedAt }) => [id, updatedAt]));
    for (const { id, updatedAt } of this.#byId.values())
      if (updatedAt > (serverTimes.get(id) ?? 0)) this.#pendingUploadIds.add(id);
    this.#queueUpload();
  }

  #mergeDrafts(drafts: readonly Draft[]): void {
    for (const draft of drafts)
      if (draft.updatedAt > (this.#byId.get(draft.id)?.updatedAt ?? 0)) this.#byId.set(draft.id, draft);
    this.#publishDrafts();
  }

  #publishDrafts(): void {
    this.drafts.value = [...this.#byId.values()]
      .filter(({ text }) => text.trim() !== '')
      .sort((left, right) => right.updatedAt - left.updatedAt);
  }

  /** Uploads run one at a time, so that an older text cannot overwrite a newer one. */
  #queueUpload(): void {
    this.#uploads = this.#uploads.then(async () => {
      let hasFailed = false;
      for (const id of [...this.#pendingUploadIds]) {
        const draft = this.#byId.get(id) as Draft;
        try {
          await postJson('drafts', draft);
          if (this.#byId.get(id) !== draft) continue;
          this.#pendingUploadIds.delete(id);
          this.#memoryOnlyIds.delete(id);
        } catch {
          hasFailed ||= this.#memoryOnlyIds.has(id);
        }
      }
      this.hasSaveFailed.value = hasFailed;
    });
  }
}

export const draftStore = new DraftStore();

addEventListener('beforeunload', (event) => {
  if (draftStore.hasUnsavedText) event.preventDefault();
});
