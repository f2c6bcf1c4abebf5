import type { JSX } from 'preact';
import { formatConjunctionList, formatNumber } from '../../bench/report/format.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import type { Explanation } from '../../router/explain.ts';
import type { JobRequest } from '../messages.ts';
import { Figure, formatMilliseconds } from './components.tsx';
import { Decisions } from './decisions.tsx';
import { Diagram } from './diagram.tsx';
import { Progressive } from './progressive.tsx';
import { RaceCard } from './race.tsx';
import { Rows } from './rows.tsx';
import { Statements } from './statements.tsx';
import type { JobState } from './use-job.ts';

interface Props {
  readonly outcome?: JobState;
  /** The inputs that have changed since the outcome's request. With any, the outcome is stale. */
  readonly changedInputs: readonly string[];
}

export function Results({ outcome, changedInputs }: Props): JSX.Element {
  const isStale = changedInputs.length > 0;
  const { explanation, answer, race, error, snapshots = [], phase } = outcome ?? {};
  return (
    <section class="results" aria-label="Results" data-phase={phase} data-stale={isStale} tabindex={0}>
      <p role="status" class={`state ${phase ?? 'done'}`}>
        {outcome && formatJobState(outcome)}
      </p>
      {outcome && isStale && <StaleNotice request={outcome.request} changedInputs={changedInputs} />}
      {!outcome && <Welcome />}
      {error && (
        <p role="alert" class="notice bad">
          {error.line && <b>Line {error.line}: </b>}
          {error.message}
        </p>
      )}
      {snapshots.length > 0 && <Progressive snapshots={snapshots} />}
      {outcome && explanation && (
        <>
          <Summary outcome={outcome} explanation={explanation} />
          {answer?.fallback && (
            <p class="notice">
              {answer.fallback.engine} declined at run time: {answer.fallback.reason}. The SQL engine ran the
              whole query, so the time above is not that of the plan below.
            </p>
          )}
          <Diagram explanation={explanation} />
          {race && <RaceCard race={race} />}
          <div class="pair">
            <div>
              {explanation.strategy && <Decisions explanation={explanation} />}
              <Statements stages={explanation.stages} />
            </div>
            {answer && <Rows view={answer} />}
          </div>
        </>
      )}
    </section>
  );
}

function StaleNotice({
  request,
  changedInputs,
}: { readonly request: JobRequest } & Pick<Props, 'changedInputs'>): JSX.Element {
  return (
    <div class="notice stale">
      <p role="status">
        <b>Stale results:</b> the {formatConjunctionList(changedInputs)} changed after this run started. Run
        again to update them.
      </p>
      <details>
        <summary>
          What ran, on {request.dataset}
          {request.action !== 'progressive' && ` with ${request.routing}`}
        </summary>
        <pre>{request.text}</pre>
      </details>
    </div>
  );
}

function formatJobState({ phase, status, answer, snapshots }: JobState): string {
  if (phase === 'running') return `${status[0].toUpperCase()}${status.slice(1)}…`;
  const lastSnapshot = snapshots.at(-1);
  if (phase === 'cancelled')
    return lastSnapshot && lastSnapshot.progress < 1
      ? 'Cancelled. The rows below are an estimate.'
      : 'Cancelled.';
  const rows = answer ?? lastSnapshot;
  return rows ? `Finished with ${formatCountWithNoun(rows.rowCount, 'row')}.` : '';
}

function Summary({
  outcome,
  explanation,
}: {
  readonly outcome: JobState;
  readonly explanation: Explanation;
}): JSX.Element {
  const { answer, warmMs, request } = outcome;
  const { queryId, strategy, predictedMs, predictedSqlMs, decisionMicroseconds } = explanation;
  const firstRunText = answer && formatMilliseconds(answer.elapsedMs);
  return (
    <dl class="figures">
      <Figure
        name="Rows"
        value={answer ? formatNumber(answer.rowCount, 'integer') : '–'}
        detail={`of ${queryId}`}
      />
      <Figure
        name="Time"
        value={warmMs === undefined ? (firstRunText ?? '–') : formatMilliseconds(warmMs)}
        detail={
          warmMs === undefined ? 'one run, with any indexing' : `warm median; first run ${firstRunText}`
        }
      />
      <Figure
        name="Predicted cost"
        value={predictedMs ? formatMilliseconds(predictedMs) : '–'}
        detail={predictedSqlMs ? `${formatMilliseconds(predictedSqlMs)} on SQL alone` : 'none is predicted'}
      />
      <Figure
        name="Decision"
        value={strategy ? `${formatNumber(decisionMicroseconds, 'ms')} µs` : '–'}
        detail={strategy ? `by ${strategy}, with features` : `forced on ${request.routing}`}
      />
    </dl>
  );
}

function Welcome(): JSX.Element {
  return (
    <div class="welcome">
      <h2>Which engine should run which part?</h2>
      <p>Pick a sample or write a query, then:</p>
      <dl>
        <dt>Run</dt>
        <dd>
          See its fragments, where each went and why, the statements and the rows. <kbd>Ctrl</kbd>{' '}
          <kbd>Enter</kbd>
        </dd>
        <dt>Race the engines</dt>
        <dd>
          Time every alternative, and check that the answers agree. <kbd>Ctrl</kbd> <kbd>Shift</kbd>{' '}
          <kbd>Enter</kbd>
        </dd>
        <dt>Progressive</dt>
        <dd>Watch estimates of an aggregate close in on the exact answer.</dd>
        <dt>Cancel</dt>
        <dd>
          Stop what is running. <kbd>Esc</kbd>
        </dd>
      </dl>
    </div>
  );
}
