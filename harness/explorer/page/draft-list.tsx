import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Draft } from '../draft.ts';
import { formatTime } from './components.tsx';
import { draftStore } from './draft-store.ts';
import { getEditorLanguage } from './editor-language.ts';
import { useObservable } from './observable.ts';

interface Props {
  /** The text in the editor. */
  readonly currentText?: string;
  /** Without it, drafts can only be read and copied. */
  onOpen?(draft: Draft): void;
}

/** The drafts of all datasets and tabs. Drafts with the same text are listed once, and deleted together. */
export function DraftList({ currentText, onOpen }: Props): JSX.Element {
  const drafts = useObservable(draftStore.drafts);
  const [isOpen, setIsOpen] = useState(false);
  const popover = useRef<HTMLDivElement>(null);
  const newestByText = new Map<string, Draft>();
  for (const draft of drafts) if (!newestByText.has(draft.text)) newestByText.set(draft.text, draft);

  function handleToggle({ newState }: ToggleEvent): void {
    setIsOpen(newState === 'open');
    if (newState === 'open') void draftStore.synchronize();
  }

  function openDraft(draft: Draft): void {
    popover.current?.hidePopover();
    onOpen?.(draft);
  }

  function deleteDraft({ text }: Draft): void {
    if (!confirm('Delete this draft permanently?')) return;
    for (const draft of drafts) if (draft.text === text) draftStore.saveDraft({ ...draft, text: '' });
  }

  return (
    <>
      <button type="button" popovertarget="drafts">
        Drafts ({newestByText.size})
      </button>
      <div
        id="drafts"
        popover="auto"
        role="dialog"
        aria-label="Drafts"
        ref={popover}
        onBeforeToggle={handleToggle}
      >
        {drafts.length === 0 && <p>No drafts yet. Whatever you type in the editor is kept here.</p>}
        {isOpen &&
          [...newestByText.values()].map((draft) => (
            <article key={draft.id}>
              <div class="bar">
                <small title={draft.dataset}>
                  {formatTime(draft.updatedAt)} · {getEditorLanguage(draft)} · {draft.dataset}
                </small>
                {draft.text === currentText ? (
                  <b>In the editor</b>
                ) : (
                  <>
                    {onOpen && (
                      <button type="button" onClick={() => openDraft(draft)}>
                        Open
                      </button>
                    )}
                    <button type="button" onClick={() => deleteDraft(draft)}>
                      Delete
                    </button>
                  </>
                )}
              </div>
              <pre>{draft.text}</pre>
            </article>
          ))}
      </div>
    </>
  );
}
