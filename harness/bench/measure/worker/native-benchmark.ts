import type { Batch } from '../../../common/batch.ts';
import { getErrorMessage } from '../../../common/errors.ts';
import { sha256 } from '../../../common/hash.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import { bindQuery } from '../../../frontend/query.ts';
import type { NativeBaseline } from '../../native/schema.ts';
import { checkNativeAnswer, type NativeCheck } from '../answers/native-answer.ts';
import type { ResultVerifier } from '../answers/result-verifier.ts';
import type { NativeSeries, Series } from '../samples.ts';
import { scrubPaths } from '../scrub.ts';
import { formatNativeName } from '../task-names.ts';
import type { WorkerContext } from './context.ts';
import { createNativeTask, getTypedParameters } from './native-tasks.ts';
import type { Task } from './tasks.ts';

const SETUP_TIMEOUT_MS = 24 * 3_600_000;

/** The native baselines of one query. Their answers are checked after the timing, once the expected one is known. */
export class NativeBenchmark {
  readonly #baselines: readonly NativeBaseline[];
  readonly #setupMs = new Map<string, number>();
  readonly #answers = new Map<string, Batch[]>();

  constructor(baselines: readonly NativeBaseline[]) {
    this.#baselines = baselines;
  }

  /** Runs each set-up that this worker has not run. One that fails is recorded in `series`, and gives no task. */
  async createTasks(
    context: WorkerContext,
    query: ParsedQuery,
    series: Map<string, Series>,
  ): Promise<[engine: string, task: Task][]> {
    const { router, nativeDatabases, writeHeartbeat } = context;
    const tasks: [string, Task][] = [];
    for (const baseline of this.#baselines) {
      const name = formatNativeName(baseline.engine);
      if (series.has(name)) continue;
      writeHeartbeat(name, SETUP_TIMEOUT_MS);
      const database = await nativeDatabases.open(baseline).catch((error: unknown) => {
        series.set(name, {
          status: 'failed',
          samples: [],
          reason: scrubPaths(`the set-up failed: ${getErrorMessage(error)}`),
        });
      });
      writeHeartbeat();
      if (!database) continue;
      const answers: Batch[] = [];
      this.#setupMs.set(name, database.setupMs);
      this.#answers.set(name, answers);
      const { schema } = bindQuery(query, router.dataset);
      const task = createNativeTask(baseline, database, getTypedParameters(query, router.dataset), schema);
      tasks.push([baseline.engine, { ...task, onAnswer: ([batch]) => answers.push(batch) }]);
    }
    return tasks;
  }

  /** The first engine whose text confirms the whole expected answer. */
  findConfirmingEngine(verifier: ResultVerifier): string | undefined {
    return this.#baselines.find((baseline) => this.#check(baseline, verifier)?.isComplete)?.engine;
  }

  getSeries(verifier: ResultVerifier, series: ReadonlyMap<string, Series>): Record<string, NativeSeries> {
    return Object.fromEntries(
      this.#baselines.map((baseline) => {
        const name = formatNativeName(baseline.engine);
        const { isComplete: _, ...check } = this.#check(baseline, verifier) ?? {};
        const details = { setupMs: this.#setupMs.get(name), textSha256: sha256(baseline.text) };
        return [
          baseline.engine,
          {
            ...(series.get(name) as Series),
            ...details,
            ...('verdict' in check && { check }),
          } as NativeSeries,
        ];
      }),
    );
  }

  /** The worst check of the text's answers. Undefined if it gave none, or if nothing else did. */
  #check(
    { engine, columns }: NativeBaseline,
    { expectedBatch, ordered }: ResultVerifier,
  ): NativeCheck | undefined {
    if (!expectedBatch) return undefined;
    const answers = this.#answers.get(formatNativeName(engine)) ?? [];
    const checks = answers.map((answer) => checkNativeAnswer(expectedBatch, ordered, answer, columns));
    return (
      checks.find(({ verdict }) => verdict === 'wrong') ??
      checks.find(({ isComplete }) => !isComplete) ??
      checks[0]
    );
  }
}
