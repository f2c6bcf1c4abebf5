import type { ParameterTexts } from '../messages.ts';
import { readStoredValues, writeStoredValue } from './browser-storage.ts';
import { Observable, useObservable } from './observable.ts';

const STORAGE_KEY = 'hifun:choices';

/** A sample, by its group and id, or a draft. */
export type TextSource = { readonly sample: string } | { readonly draftId: string };

export interface EditorPreferences {
  readonly source: TextSource;
  readonly queryId?: string;
  /** By name, for all the dataset's texts. */
  readonly parameters?: ParameterTexts;
  /** The last replaced text of each notation, most recent first. */
  readonly previousSources: readonly TextSource[];
}

interface Preferences {
  readonly dataset?: string;
  readonly routing?: string;
  readonly chartColumn?: string;
  readonly isSchemaOpen?: boolean;
  readonly [editor: `editor:${string}`]: EditorPreferences | undefined;
}

/**
 * `history.state` belongs to one tab, and survives a reload even where storage is blocked. A new tab starts from the
 * preferences that were stored last by any tab.
 */
const preferences = new Observable<Preferences>(history.state ?? readLastPreferences());
writeHistoryState();
// Pasting an address with a new token makes a history entry without a state.
addEventListener('popstate', writeHistoryState);

export function getPreferences(): Preferences {
  return preferences.value;
}

export function usePreferences(): Preferences {
  return useObservable(preferences);
}

export function updatePreferences(changes: Preferences): void {
  preferences.value = { ...preferences.value, ...changes };
  writeStoredValue(STORAGE_KEY, preferences.value);
  writeHistoryState();
}

function writeHistoryState(): void {
  history.replaceState(preferences.value, '');
}

function readLastPreferences(): Preferences {
  try {
    return { ...JSON.parse(readStoredValues(STORAGE_KEY)[0]) };
  } catch {
    return {};
  }
}
