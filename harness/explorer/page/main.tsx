import { render } from 'preact';
import type { Overview } from '../messages.ts';
import { App, DisconnectedApp } from './app.tsx';
import { draftStore } from './draft-store.ts';
import { getPreferences, updatePreferences } from './preferences.ts';
import { getJson } from './requests.ts';

async function connect(): Promise<void> {
  const [overview] = await Promise.all([
    getJson<Overview>('overview').catch(() => undefined),
    draftStore.synchronize(),
  ]);
  const candidates = [getPreferences().dataset, ...draftStore.drafts.value.map(({ dataset }) => dataset)];
  if (overview)
    updatePreferences({
      dataset: candidates.find((name) => name && overview.datasets.includes(name)) ?? overview.datasets[0],
    });
  // Another token means another server, whose datasets may differ, so the key discards the earlier results.
  render(overview ? <App key={location.hash} overview={overview} /> : <DisconnectedApp />, document.body);
}

// Pasting the address of a restarted server changes only the fragment, and so keeps what is in this tab's memory.
addEventListener('hashchange', connect);
await connect();
