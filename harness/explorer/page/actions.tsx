import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { JobRequest, Overview } from '../messages.ts';
import { updatePreferences } from './preferences.ts';
import { currentQuery } from './staleness.ts';
import type { JobControl } from './use-job.ts';

const ROUTING_GROUP_TITLES = { strategy: 'Strategies', engine: 'All on one engine' } as const;

interface Props {
  readonly routings: Overview['routings'];
  readonly job: JobControl;
  readonly dataset: string;
  readonly routing: Overview['routings'][number];
}

export function Actions({ dataset, routings, routing, job }: Props): JSX.Element {
  const canRace = routing.kind === 'strategy';
  const startJob = (action: JobRequest['action']): void => {
    const { text, language, parameters, queryId } = currentQuery.value;
    void job.start({ action, dataset, text, language, parameters, queryId, routing: routing.name });
  };

  useLayoutEffect(() => {
    const handleKeyDown = (event: KeyboardEvent): void => {
      if (isCancelKey(event)) job.cancel();
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      startJob(event.shiftKey && canRace ? 'race' : 'run');
    };
    document.addEventListener('keydown', handleKeyDown);
    return () => document.removeEventListener('keydown', handleKeyDown);
  });

  return (
    <>
      <label>
        Route with
        <select
          value={routings.indexOf(routing)}
          onChange={(event) =>
            updatePreferences({ routing: routings[Number(event.currentTarget.value)].name })
          }
        >
          {Object.entries(ROUTING_GROUP_TITLES).map(([group, title]) => (
            <optgroup key={group} label={title}>
              {routings.map(
                ({ name, kind }, index) =>
                  kind === group && (
                    <option key={name} value={index}>
                      {name}
                    </option>
                  ),
              )}
            </optgroup>
          ))}
        </select>
      </label>
      <div class="bar actions">
        <button type="button" class="primary" title="Ctrl+Enter" onClick={() => startJob('run')}>
          Run
        </button>
        <button
          type="button"
          disabled={!canRace}
          title={canRace ? 'Ctrl+Shift+Enter' : 'A race judges a strategy, so choose one above'}
          onClick={() => startJob('race')}
        >
          Race the engines
        </button>
        <button
          type="button"
          title="Estimates with intervals, on duckdb"
          onClick={() => startJob('progressive')}
        >
          Progressive
        </button>
        <button
          type="button"
          title="Escape"
          aria-disabled={job.outcome?.phase !== 'running'}
          onClick={job.cancel}
        >
          Cancel
        </button>
      </div>
    </>
  );
}

/**
 * Escape cancels only if it has nothing to close. The editor prevents the default when it closes one of its own lists or
 * panels, and a key that is held down after closing something repeats.
 */
function isCancelKey({ key, defaultPrevented, repeat, isComposing }: KeyboardEvent): boolean {
  if (key !== 'Escape' || defaultPrevented || repeat || isComposing) return false;
  return document.querySelector(':is(:popover-open, select:open)') === null;
}
