import type { ComponentChildren, JSX } from 'preact';
import type { DatasetView, Overview } from '../messages.ts';
import { Actions } from './actions.tsx';
import { DraftList } from './draft-list.tsx';
import { draftStore } from './draft-store.ts';
import { useObservable } from './observable.ts';
import { PastRuns } from './past-runs.tsx';
import { updatePreferences, usePreferences } from './preferences.ts';
import { QueryPane } from './query-pane.tsx';
import { connectionError, isConnectionError } from './requests.ts';
import { Results } from './results.tsx';
import { currentQuery, listChangedInputs } from './staleness.ts';
import { useJob } from './use-job.ts';
import { useReply } from './use-reply.ts';

export function App({ overview }: { readonly overview: Overview }): JSX.Element {
  const { datasets, routings } = overview;
  const choices = usePreferences();
  const name = choices.dataset ?? datasets[0];
  const routing = routings.find((candidate) => candidate.name === choices.routing) ?? routings[0];
  const { reply: dataset, error } = useReply<DatasetView>(`dataset?${new URLSearchParams({ name })}`);
  const job = useJob();
  const currentInputs = { ...useObservable(currentQuery), dataset: name, routing: routing.name };
  return (
    <>
      <Header>
        <label>
          Dataset
          <select
            value={name}
            onChange={(event) => updatePreferences({ dataset: event.currentTarget.value })}
          >
            {datasets.map((datasetName) => (
              <option key={datasetName} value={datasetName}>
                {datasetName}
              </option>
            ))}
          </select>
        </label>
        <p class="provenance" title={dataset?.provenance}>
          {dataset?.provenance}
        </p>
        <PastRuns />
      </Header>
      <main>
        {dataset ? (
          <QueryPane key={name} dataset={dataset}>
            <Actions dataset={name} routings={routings} routing={routing} job={job} />
          </QueryPane>
        ) : (
          <section class="query">
            {!(error && isConnectionError(error)) && (
              <p role={error ? 'alert' : 'status'} class={error ? 'notice bad' : 'notice busy'}>
                {error?.message ?? `Opening ${name}. The first time, its data is generated or parsed.`}
              </p>
            )}
            {error && <DraftList />}
          </section>
        )}
        <Results
          outcome={job.outcome}
          changedInputs={job.outcome ? listChangedInputs(job.outcome.request, currentInputs) : []}
        />
      </main>
    </>
  );
}

/** Without a server or a valid token, the browser's copies of the drafts can still be read. */
export function DisconnectedApp(): JSX.Element {
  return (
    <>
      <Header />
      <main>
        <section class="query">
          <DraftList />
        </section>
      </main>
    </>
  );
}

function Header({ children }: { readonly children?: ComponentChildren }): JSX.Element {
  const error = useObservable(connectionError);
  const hasSaveFailed = useObservable(draftStore.hasSaveFailed);
  return (
    <div>
      <header>
        <h1>
          hifun <span>explorer</span>
        </h1>
        {children}
      </header>
      {error && (
        <p role="alert" class="notice bad">
          {error.message} {!hasSaveFailed && 'Your drafts are kept.'}
        </p>
      )}
      {hasSaveFailed && (
        <p role="alert" class="notice bad">
          Your latest text exists only in this tab: neither the browser nor the server could store it. Copy it
          before you close or reload the tab.
          {error && " Pasting the server's new address here keeps it, if the port is the same."}
        </p>
      )}
    </div>
  );
}
