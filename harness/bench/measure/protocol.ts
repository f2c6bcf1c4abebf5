import { shuffle } from 'simple-statistics';
import { UnsupportedError } from '../../common/errors.ts';
import type { Random } from '../../common/random.ts';
import type { Protocol } from './protocol-settings.ts';
import type { Sample, Series } from './samples.ts';

const COLD_TIMEOUT_FACTOR = 4;

/** One operation to time. `Answer` is the result type of `run`. */
export interface BenchmarkCase<Answer> {
  /** Cases in one group compute the same result, and their times are compared with each other. */
  readonly group: string;
  /**
   * Action when the cold run exceeds the cut-off: `stop` aborts it, and `finish` keeps it as the only sample. If unset,
   * the case also gets a warm run, which suits anything that may build an index on first use.
   */
  readonly pastCutOff?: 'stop' | 'finish';
  /** Its cold run builds indexes, and so gets `COLD_TIMEOUT_FACTOR` times the timeout. */
  readonly buildsIndexes?: boolean;
  /** If set, an `UnsupportedError` from `run` gives this case the status `unsupported`, and other cases continue. */
  readonly mayDecline?: boolean;
  /** Called before each run. It is not timed. */
  before?(limitMs: number): Promise<void> | void;
  /** The work that is timed. It should stop when the signal aborts. */
  run(limits: { readonly signal: AbortSignal; readonly timeoutMs: number }): Promise<Answer>;
  /** Called after each finished run to verify `answer`. It is not timed, and its result is merged into the sample. */
  after?(answer: Answer): Pick<Sample, 'parts' | 'counters' | 'switches'> | undefined;
}

export type TimedSeries = Pick<Series, 'status' | 'samples' | 'reason'>;

interface CaseState<Answer> {
  readonly benchmarkCase: BenchmarkCase<Answer>;
  readonly samples: Sample[];
  status: Series['status'];
  reason?: string;
  done: boolean;
}

/**
 * Times `cases` sequentially, in rounds that run each case once. The cold round uses the order of `cases`, and later
 * rounds are shuffled. Returns the samples of each case. Any error other than a timeout or a permitted
 * `UnsupportedError` is rethrown.
 */
export async function timeBenchmarkCases<Answer>(
  cases: readonly BenchmarkCase<Answer>[],
  protocol: Protocol,
  random: Random,
): Promise<TimedSeries[]> {
  const entries = cases.map(
    (benchmarkCase): CaseState<Answer> => ({ benchmarkCase, samples: [], status: 'ok', done: false }),
  );
  const getGroupBestMs = ({ benchmarkCase }: CaseState<Answer>): number =>
    Math.min(
      ...entries.filter((other) => other.benchmarkCase.group === benchmarkCase.group).map(getFastestMs),
    );
  for (let round = 0; needsRound(round, entries, protocol); round++) {
    const phase = round === 0 ? 'cold' : round < protocol.warmUps ? 'warm-up' : 'measured';
    const activeEntries = entries.filter(({ done }) => !done);
    for (const entry of round === 0 ? activeEntries : shuffle(activeEntries, random)) {
      const pastCutOff = round === 0 ? entry.benchmarkCase.pastCutOff : undefined;
      const cutOffMs = Math.max(protocol.cutOffFloorMs, protocol.cutOffFactor * getGroupBestMs(entry));
      const timeoutFactor = round === 0 && entry.benchmarkCase.buildsIndexes ? COLD_TIMEOUT_FACTOR : 1;
      const limitMs = Math.min(
        pastCutOff === 'stop' ? cutOffMs : Infinity,
        timeoutFactor * protocol.timeoutMs,
      );
      const sample = await timeOnce(entry.benchmarkCase, limitMs).catch((error: unknown) => {
        if (!(entry.benchmarkCase.mayDecline && error instanceof UnsupportedError)) throw error;
        Object.assign(entry, { status: 'unsupported', reason: error.reason, samples: [], done: true });
      });
      if (!sample) continue;
      entry.samples.push({ phase, ...sample });
      if (sample.stopped) {
        entry.status = limitMs < protocol.timeoutMs ? 'cut-off' : 'timeout';
        entry.done = true;
      } else if (pastCutOff && sample.ms > cutOffMs) {
        stopRepeating(entry);
      }
    }
    if (round !== 1) continue;
    for (const entry of activeEntries) {
      const thresholdMs = Math.max(protocol.loserFloorMs, protocol.loserFactor * getGroupBestMs(entry));
      if (!entry.done && getFastestMs(entry) > thresholdMs) stopRepeating(entry);
    }
  }
  return entries.map(({ status, samples, reason }) => ({ status, samples, ...(reason && { reason }) }));
}

export function getMeasuredTimes({ samples }: TimedSeries): number[] {
  return samples.filter(({ phase }) => phase === 'measured').map(({ ms }) => ms);
}

/** Stops repeating a case that is much slower than its group's best. Its last run becomes its only measured sample. */
function stopRepeating<Answer>(entry: CaseState<Answer>): void {
  entry.samples.push({ ...(entry.samples.pop() as Sample), phase: 'measured' });
  entry.done = true;
}

function needsRound<Answer>(
  round: number,
  entries: readonly CaseState<Answer>[],
  protocol: Protocol,
): boolean {
  const activeEntries = entries.filter(({ done }) => !done);
  if (activeEntries.length === 0) return false;
  const measuredRounds = round - protocol.warmUps;
  if (measuredRounds < protocol.repetitions) return true;
  const spentMs = activeEntries.flatMap(getMeasuredTimes).reduce((total, ms) => total + ms, 0);
  return measuredRounds < protocol.maxRepetitions && spentMs < protocol.repeatForMs;
}

function getFastestMs({ samples }: TimedSeries): number {
  return Math.min(...samples.filter(({ stopped }) => !stopped).map(({ ms }) => ms));
}

async function timeOnce<Answer>(
  benchmarkCase: BenchmarkCase<Answer>,
  limitMs: number,
): Promise<Omit<Sample, 'phase'>> {
  await benchmarkCase.before?.(limitMs);
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), limitMs);
  const startTime = performance.now();
  let answer: Answer;
  try {
    answer = await benchmarkCase.run({ signal: controller.signal, timeoutMs: limitMs });
  } catch (error) {
    // An engine that enforces `timeoutMs` itself may throw just before the timer fires.
    const isTimedOut = controller.signal.aborted || performance.now() - startTime >= limitMs - 1;
    if (isTimedOut) return { ms: limitMs, stopped: true };
    throw error;
  } finally {
    clearTimeout(timer);
  }
  const ms = performance.now() - startTime;
  return { ms, ...benchmarkCase.after?.(answer) };
}
