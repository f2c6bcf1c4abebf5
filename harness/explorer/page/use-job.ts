import { useRef, useState } from 'preact/hooks';
import type { Explanation } from '../../router/explain.ts';
import type { AnswerView, ErrorView, JobRequest, RaceResult, SnapshotView } from '../messages.ts';
import { extractErrorView, streamJobEvents } from './requests.ts';

/** The state accumulated from a job's events. */
export interface JobState {
  readonly request: JobRequest;
  readonly phase: 'running' | 'done' | 'cancelled';
  readonly status: string;
  readonly snapshots: readonly SnapshotView[];
  readonly explanation?: Explanation;
  readonly answer?: AnswerView;
  readonly warmMs?: number;
  readonly race?: RaceResult;
  readonly error?: ErrorView;
}

export interface JobControl {
  readonly outcome?: JobState;
  /** Cancels the previous job, if it is still running. */
  start(request: JobRequest): Promise<void>;
  cancel(): void;
}

export function useJob(): JobControl {
  const [outcome, setOutcome] = useState<JobState>();
  const controller = useRef<AbortController | undefined>(undefined);

  async function startJob(request: JobRequest): Promise<void> {
    controller.current?.abort();
    controller.current = new AbortController();
    const { signal } = controller.current;
    let jobState: JobState = { request, phase: 'running', status: 'Planning', snapshots: [] };
    const updateJobState = (changes: Partial<JobState>): void => {
      jobState = { ...jobState, ...changes };
      if (!signal.aborted) setOutcome(jobState);
    };
    updateJobState({});
    try {
      for await (const event of streamJobEvents(request, signal)) {
        updateJobState(
          'snapshot' in event
            ? { snapshots: [...jobState.snapshots, event.snapshot], status: 'Estimating' }
            : event,
        );
      }
      updateJobState({ phase: 'done' });
    } catch (error) {
      updateJobState({ phase: 'done', error: extractErrorView(error) });
    }
  }

  function cancelJob(): void {
    controller.current?.abort();
    setOutcome((jobState) =>
      jobState?.phase === 'running' ? { ...jobState, phase: 'cancelled' } : jobState,
    );
  }

  return { outcome, start: startJob, cancel: cancelJob };
}
