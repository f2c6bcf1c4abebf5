import type { Dataset } from '../../../catalog/dataset.ts';
import { createSeededRandom } from '../../../common/random.ts';
import type { ParsedQuery } from '../../../frontend/parsed-query.ts';
import { bindQuery } from '../../../frontend/query.ts';
import { isOrdered } from '../../../plan/walk.ts';
import type { Analysis } from '../../../router/analyze.ts';
import type { NativeBaseline } from '../../native/schema.ts';
import { ResultVerifier } from '../answers/result-verifier.ts';
import { type BenchmarkCase, timeBenchmarkCases } from '../protocol.ts';
import type { AnswerCheck, PlanSeries, QueryMeasurement, Series } from '../samples.ts';
import {
  type DistinctSchedule,
  listAlternatives,
  listDistinctSchedules,
  listEngineNames,
  recordFallback,
} from '../schedules.ts';
import { scrubPaths } from '../scrub.ts';
import { formatFragmentName, ROUTED_TASK } from '../task-names.ts';
import type { WorkerContext } from './context.ts';
import type { TaskOutcomes } from './messages.ts';
import { NativeBenchmark } from './native-benchmark.ts';
import {
  createFragmentTask,
  createPlanTask,
  createStrategyTask,
  type Task,
  type TaskOutput,
} from './tasks.ts';

const REFERENCE = 'reference';
/** Runs the unoptimized plan on a dataset that is too large for `reference`, whichever engines are measured. */
export const LARGE_DATA_VERIFIER = 'duckdb';

type VerifierEngine = typeof REFERENCE | typeof LARGE_DATA_VERIFIER;

export function countRows({ tables }: Dataset): number {
  return [...tables.values()].reduce((total, table) => total + table.rowCount, 0);
}

type QueryResults = Pick<
  QueryMeasurement,
  'profile' | 'judge' | 'plans' | 'routed' | 'native' | 'fragments' | 'unfinishedRuns'
>;

/** Tasks that must all return the same result: those of the whole query, or those of one fragment. */
interface TaskGroup {
  readonly verifier: ResultVerifier;
  readonly tasks: readonly Task[];
  /** The untimed runs that can compute the expected answer. Those of the whole query use the unoptimized plan. */
  readonly verificationTasks: { readonly [Engine in VerifierEngine]?: Task };
}

/** Times every plan and every fragment of one query, and checks every answer. */
export class QueryBenchmark {
  readonly #context: WorkerContext;
  readonly #query: ParsedQuery;
  readonly #analysis: Analysis;
  /** Series by task name. A task that already has an entry is not run. */
  readonly #series: Map<string, Series>;
  /** Names of the untimed tasks that gave no result. */
  readonly #unfinishedTasks = new Set<string>();
  readonly #nativeBenchmark: NativeBenchmark;

  constructor(
    context: WorkerContext,
    query: ParsedQuery,
    outcomes: TaskOutcomes,
    native: readonly NativeBaseline[] = [],
  ) {
    this.#nativeBenchmark = new NativeBenchmark(native);
    this.#context = context;
    this.#query = query;
    this.#analysis = context.router.analyse(query);
    this.#series = new Map(Object.entries(outcomes));
  }

  async run(): Promise<QueryResults> {
    const { router, setup, routedStrategy } = this.#context;
    const { profile } = this.#analysis;
    const schedules = this.#listSchedules();
    const planTasks = schedules.map((schedule) =>
      this.#applyRole(createPlanTask(router, this.#query, schedule), schedule.only),
    );
    // The routed query runs first, so that its cold run pays for planning and for the indexes that it needs.
    const routedTasks = routedStrategy
      ? [{ ...createStrategyTask(router, this.#query, routedStrategy, ROUTED_TASK), buildsIndexes: true }]
      : [];
    const queryGroup = this.#createQueryGroup([...routedTasks, ...planTasks]);
    const nativeTasks = await this.#nativeBenchmark.createTasks(this.#context, this.#query, this.#series);
    const fragmentGroups: (TaskGroup | undefined)[] = [];
    if (profile.length > 1 && !routedStrategy)
      for (const index of profile.keys()) fragmentGroups.push(await this.#createFragmentGroup(index));
    const taskGroups = [queryGroup, ...fragmentGroups.filter((taskGroup) => taskGroup !== undefined)];

    const rowCount = countRows(router.dataset);
    const { referenceRows, witnessRows } = setup.protocol;
    if (rowCount <= referenceRows)
      for (const taskGroup of taskGroups) await this.#runVerifier(taskGroup, REFERENCE);
    const initialIndexMs = await this.#getIndexMs();
    await this.#timeTasks(
      taskGroups.with(0, { ...queryGroup, tasks: this.#orderTasks(queryGroup.tasks, nativeTasks) }),
    );
    const indexMs = (await this.#getIndexMs()) - initialIndexMs;
    const canUseReference = rowCount <= witnessRows;
    const nativeOn = rowCount > referenceRows ? this.#findConfirmingEngine(queryGroup) : undefined;
    const unoptimizedOn = nativeOn ? undefined : await this.#verifyGroup(queryGroup, canUseReference);
    if (!unoptimizedOn && !nativeOn) this.#markUnconfirmed(queryGroup);
    for (const taskGroup of taskGroups.slice(1)) {
      const judge = await this.#verifyGroup(taskGroup, canUseReference);
      if (!judge && this.#findAgreeingEngines(taskGroup).length === 0) this.#markUnconfirmed(taskGroup);
    }

    const plans = schedules.map(({ assignments }, index): PlanSeries => {
      const plan = { ...this.#getSeries(planTasks[index].name), assignments };
      const fallback = planTasks[index].getFallback?.();
      return fallback
        ? recordFallback(plan, { ...fallback, reason: scrubPaths(fallback.reason) }, router.engines)
        : plan;
    });
    const fragments = profile.map((_, index) => {
      const getFragmentSeries = (engine: string): Series =>
        profile.length > 1
          ? (this.#series.get(formatFragmentName(index, engine)) ?? { status: 'skipped', samples: [] })
          : this.#getSingleFragmentSeries(plans, engine);
      return Object.fromEntries(
        listEngineNames(router.engines).map((engine) => [engine, getFragmentSeries(engine)]),
      );
    });
    const { checksum } = queryGroup.verifier;
    const agreeingEngines = unoptimizedOn === REFERENCE ? [] : this.#findAgreeingEngines(queryGroup);
    const engines = agreeingEngines.length === 0 && unoptimizedOn ? [unoptimizedOn] : agreeingEngines;
    const judge = checksum && { engines, unoptimizedOn, ...(nativeOn && { nativeOn }), checksum };
    const unfinishedRuns = [...this.#unfinishedTasks].map((task) => {
      const { status, reason } = this.#getSeries(task);
      return { task, status, reason };
    });
    const native = this.#nativeBenchmark.getSeries(queryGroup.verifier, this.#series);
    return {
      profile,
      judge,
      plans,
      ...(routedStrategy && { routed: { ...this.#getSeries(ROUTED_TASK), indexMs } }),
      ...(Object.keys(native).length > 0 && { native }),
      fragments,
      ...(unfinishedRuns.length > 0 && { unfinishedRuns }),
    };
  }

  #listSchedules(): DistinctSchedule[] {
    const { router, setup, routedStrategy } = this.#context;
    const decision = routedStrategy?.decide(this.#analysis.profile, router.engines).assignment;
    const assignments =
      decision && listAlternatives(router.engines, setup.protocol.routeOver ?? [], this.#analysis, decision);
    return listDistinctSchedules(router, this.#analysis, assignments);
  }

  /** With `routeOver`, a task on the SQL engine alone is a baseline, as is one on an engine that is not routed over. */
  #applyRole(task: Task, engine: string | undefined): Task {
    const { protocol, engines } = this.#context.setup;
    if (!protocol.routeOver || engine === undefined) return task;
    if (engine === engines.sql) return { ...task, isBaseline: true };
    // Such an engine counts only where it beats the SQL engine, so the cut-off applies to it.
    return protocol.routeOver.includes(engine) ? task : { ...task, isBaseline: true, pastCutOff: 'stop' };
  }

  /** Tasks that can be cut off come last, when the times that decide the cut-off are known. */
  #orderTasks(tasks: readonly Task[], nativeTasks: readonly [engine: string, task: Task][]): Task[] {
    const allTasks = [...tasks, ...nativeTasks.map(([engine, task]) => this.#applyRole(task, engine))];
    return [
      ...allTasks.filter(({ pastCutOff }) => !pastCutOff),
      ...allTasks.filter(({ pastCutOff }) => pastCutOff),
    ];
  }

  async #getIndexMs(): Promise<number> {
    const { router, setup } = this.#context;
    const engines = await Promise.all((setup.protocol.routeOver ?? []).map((name) => router.engine(name)));
    return engines.reduce((total, { indexMs = 0 }) => total + indexMs, 0);
  }

  /** A native text checks the front end as well as the optimizer, but only if no plan has another answer. */
  #findConfirmingEngine({ verifier, tasks }: TaskGroup): string | undefined {
    const isDisputed = tasks.some(({ name }) => verifier.getCheck(name)?.verdict === 'wrong');
    return isDisputed ? undefined : this.#nativeBenchmark.findConfirmingEngine(verifier);
  }

  #createQueryGroup(tasks: readonly Task[]): TaskGroup {
    const { router } = this.#context;
    const createVerificationTask = (engine: VerifierEngine): Task => ({
      name: `the unoptimized plan on ${engine}`,
      run: async (limits) => ({
        batches: [(await router.runUnoptimized(this.#query, engine, limits)).batch],
      }),
    });
    // The optimized plan must not decide whether row order is checked.
    const verifier = new ResultVerifier(isOrdered(bindQuery(this.#query, router.dataset)));
    return {
      verifier,
      tasks,
      verificationTasks: {
        reference: createVerificationTask(REFERENCE),
        duckdb: createVerificationTask(LARGE_DATA_VERIFIER),
      },
    };
  }

  async #createFragmentGroup(index: number): Promise<TaskGroup | undefined> {
    const { router } = this.#context;
    const engines = listEngineNames(router.engines);
    const name = `the inputs of fragment f${index}`;
    const fragment = await this.#runUntimed({
      name,
      run: (limits) => router.isolate(this.#analysis, index, limits),
    });
    if (!fragment) {
      const series: Series = { status: 'skipped', samples: [], reason: 'its inputs could not be computed' };
      for (const engine of engines) this.#series.set(formatFragmentName(index, engine), series);
      return undefined;
    }
    for (const engine of engines) {
      const reason = fragment.plans
        .map((plan) => router.pool.getUnsupportedReason(engine, plan))
        .find(Boolean);
      if (reason)
        this.#series.set(formatFragmentName(index, engine), { status: 'unsupported', samples: [], reason });
    }
    return {
      verifier: new ResultVerifier(fragment.plans.every(isOrdered)),
      tasks: engines.map((engine) => createFragmentTask(router, index, engine, fragment)),
      verificationTasks: { reference: createFragmentTask(router, index, REFERENCE, fragment) },
    };
  }

  async #timeTasks(taskGroups: readonly TaskGroup[]): Promise<void> {
    const { setup, writeHeartbeat } = this.#context;
    const entries = taskGroups.flatMap(({ verifier, tasks }, group) =>
      tasks.filter(({ name }) => !this.#series.has(name)).map((task) => ({ verifier, task, group })),
    );
    const cases = entries.map(
      ({ verifier, task, group }): BenchmarkCase<TaskOutput> => ({
        ...task,
        group: task.isBaseline ? 'baselines' : String(group),
        before: (limitMs) => writeHeartbeat(task.name, limitMs),
        after: ({ batches, ...rest }) => {
          writeHeartbeat();
          if (task.onAnswer) task.onAnswer(batches);
          else verifier.verifyResult(task.name, batches);
          return rest;
        },
      }),
    );
    const timedSeries = await timeBenchmarkCases(
      cases,
      setup.protocol,
      createSeededRandom(setup.seed, this.#query.id),
    );
    writeHeartbeat();
    for (const [index, { verifier, task }] of entries.entries()) {
      const { reason, ...series } = timedSeries[index];
      const check = verifier.getCheck(task.name);
      this.#series.set(task.name, { ...series, check, ...(reason && { reason: scrubPaths(reason) }) });
    }
  }

  /**
   * Compares the results with that of the first verifier engine to finish, and returns that engine. `reference` is
   * slow, so it runs first only if no two engines agree. DuckDB runs after the timing, so that it warms no cache for a
   * cold run.
   */
  async #verifyGroup(taskGroup: TaskGroup, canUseReference: boolean): Promise<VerifierEngine | undefined> {
    const { verifier, tasks, verificationTasks } = taskGroup;
    if (verificationTasks.reference && verifier.getCheck(verificationTasks.reference.name)) return REFERENCE;
    const verdicts = tasks.flatMap(({ name }) => verifier.getCheck(name)?.verdict ?? []);
    if (verdicts.length === 0) return undefined;
    const isAgreed = !verdicts.includes('wrong') && this.#findAgreeingEngines(taskGroup).length > 0;
    if (isAgreed && !verificationTasks.duckdb) return undefined;
    const order: VerifierEngine[] = isAgreed
      ? [LARGE_DATA_VERIFIER, REFERENCE]
      : [REFERENCE, LARGE_DATA_VERIFIER];
    for (const engine of order.filter((name) => canUseReference || name !== REFERENCE)) {
      const verdict = await this.#runVerifier(taskGroup, engine);
      if (verdict === 'wrong') await this.#reverifyGroup(taskGroup, engine);
      if (verdict) return engine;
    }
    return undefined;
  }

  #markUnconfirmed({ tasks }: TaskGroup): void {
    for (const { name } of tasks) {
      const { check, ...series } = this.#getSeries(name);
      if (!check || check.verdict === 'wrong') continue;
      this.#series.set(name, { ...series, check: { ...check, verdict: 'unconfirmed' } });
    }
  }

  /** Reruns each finished task against the result of `verifierEngine`, which differs from the first engine's. */
  async #reverifyGroup(taskGroup: TaskGroup, verifierEngine: VerifierEngine): Promise<void> {
    const { verifier, tasks } = taskGroup;
    const finishedTasks = tasks.filter(({ name }) => verifier.getCheck(name));
    const [first] = finishedTasks.map(({ name }) => ({ name, check: verifier.getCheck(name) }));
    verifier.reset();
    await this.#runVerifier(taskGroup, verifierEngine);
    for (const { name } of finishedTasks) this.#series.delete(name);
    await this.#timeTasks([taskGroup]);
    // An answer that was wrong once stays wrong, even if the engine does not repeat it.
    const { check, ...series } = this.#getSeries(first.name);
    const failedCheck =
      check?.verdict === 'wrong' ? check : first.check && { ...first.check, verdict: 'wrong' as const };
    this.#series.set(first.name, { ...series, check: failedCheck });
  }

  /** The engines whose answers agree, if two of them ran every fragment; else none. */
  #findAgreeingEngines({ verifier, tasks }: TaskGroup): string[] {
    const names = listEngineNames(this.#context.router.engines);
    const byFragment = new Map<number, Set<string>>();
    for (const [position, { name }] of tasks.entries()) {
      if ((verifier.getCheck(name)?.verdict ?? 'wrong') === 'wrong') continue;
      const parts = this.#getSeries(name).samples[0]?.parts ?? [{ engine: names[position], fragments: [0] }];
      for (const index of new Set(parts.flatMap(({ fragments }) => fragments))) {
        const engines = new Set(
          parts.filter((part) => part.fragments.includes(index)).map((part) => part.engine),
        );
        // A fragment split between two engines is not an independent result from either.
        const exclusiveEngines = engines.size === 1 ? engines : [];
        byFragment.set(index, new Set([...(byFragment.get(index) ?? []), ...exclusiveEngines]));
      }
    }
    const engineSets = [...byFragment.values()];
    return engineSets.every(({ size }) => size > 1)
      ? names.filter((name) => engineSets.some((set) => set.has(name)))
      : [];
  }

  /** Runs the verification task of `engine`, and returns its verdict; undefined if the task is absent or unfinished. */
  async #runVerifier(
    { verifier, verificationTasks }: TaskGroup,
    engine: VerifierEngine,
  ): Promise<AnswerCheck['verdict'] | undefined> {
    const task = verificationTasks[engine];
    const output = task && (await this.#runUntimed(task));
    if (!output) return undefined;
    verifier.verifyResult(task.name, output.batches);
    return verifier.getCheck(task.name)?.verdict;
  }

  /** Runs `task` without timing it. Returns undefined if it times out, or if it crashed or hung an earlier worker. */
  async #runUntimed<Result>(
    task: Pick<BenchmarkCase<Result>, 'run'> & { name: string },
  ): Promise<Result | undefined> {
    if (this.#series.has(task.name)) {
      this.#unfinishedTasks.add(task.name);
      return undefined;
    }
    const { timeoutMs } = this.#context.setup.protocol;
    const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
    this.#context.writeHeartbeat(task.name, timeoutMs);
    const result = await task.run({ signal, timeoutMs }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
      this.#series.set(task.name, { status: 'timeout', samples: [] });
      this.#unfinishedTasks.add(task.name);
      return undefined;
    });
    this.#context.writeHeartbeat();
    return result;
  }

  /** For a single-fragment query, reuses the series of the plan on `engine`. It is `unsupported` after a fallback. */
  #getSingleFragmentSeries(plans: readonly PlanSeries[], engine: string): Series {
    const { router } = this.#context;
    const reason = router.pool.getUnsupportedReason(engine, this.#analysis.plan);
    if (reason) return { status: 'unsupported', samples: [], reason };
    const isAssignedToEngine = ({ assignments }: PlanSeries): boolean =>
      assignments.some(({ engines }) => engines[0] === engine);
    const { assignments: _, fallback, ...series } = plans.find(isAssignedToEngine) as PlanSeries;
    return fallback ? { status: 'unsupported', samples: [], reason: fallback.reason } : series;
  }

  #getSeries(task: string): Series {
    return this.#series.get(task) as Series;
  }
}
