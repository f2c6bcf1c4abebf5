import { collectVariables, matchNotNull } from '../planner/pattern.ts';
import type { RelationPlan, Step } from '../planner/steps.ts';
import {
  type ColumnFormat,
  type Consumer,
  type Frame,
  type PipelineContext,
  type RelationHandle,
  type Threshold,
  writeBindings,
} from './context.ts';
import { writeExpand } from './expand.ts';
import { ExpressionCompiler } from './expressions.ts';
import { writeCount, writeRead, writeUnnest } from './relations.ts';
import { createSinkWriter, type SinkWriter } from './sinks.ts';
import { writeLookup, writeSeek } from './tables.ts';
import { type Operand, type ProgramTables, type Scope, Writer } from './writer.ts';

/** A loop with this many iterations in all gives every thread a share. */
const MIN_SPLIT_ITERATIONS = 48;

/** Returns the index of the stage that computes the relation, and the relation's columns. */
export type StageResolver = (plan: RelationPlan) => {
  readonly index: number;
  readonly formats: readonly ColumnFormat[];
};

/** Fuses the steps of one relation into one function of nested loops. */
export class PipelineCompiler implements PipelineContext {
  readonly writer: Writer;
  /** The stages that the pipeline reads. */
  readonly inputs = new Set<number>();
  splitStep?: Step;
  isSplit = false;
  readonly #resolveStage: StageResolver;

  constructor(tables: ProgramTables, resolveStage: StageResolver) {
    this.writer = new Writer(tables);
    this.#resolveStage = resolveStage;
  }

  /** Returns the source of a `Pipeline`. */
  compile(plan: RelationPlan): { readonly source: string; readonly formats: readonly ColumnFormat[] } {
    const { writer } = this;
    const sink = createSinkWriter(writer, plan, 'sink');
    for (const branch of plan.branches) {
      this.splitStep = findSplitStep(branch.steps, sink.threshold?.variable);
      this.isSplit ||= this.splitStep !== undefined;
      writer.writeBlock(this.splitStep ? '' : 'if (run.claimMorsel())', () =>
        this.#writeBranch(branch, new Map(), sink),
      );
    }
    const source = `{\ncreateSink: (run) => run.track(${sink.formatConstructor()}),\nproduce(run, sink) {\n${writer}\n} }`;
    return { source, formats: sink.formats };
  }

  getMaterializedRelation(plan: RelationPlan): RelationHandle {
    const { index, formats } = this.#resolveStage(plan);
    this.inputs.add(index);
    return { name: this.writer.declareOnce(`run.relations[${index}]`), formats };
  }

  writeCorrelatedRelation(plan: RelationPlan, scope: Scope): RelationHandle {
    const { writer } = this;
    const [name, define] = writer.reserveState();
    const sink = createSinkWriter(writer, plan, name);
    writer.write(`${name}.clear();`);
    for (const branch of plan.branches) writer.writeBlock('', () => this.#writeBranch(branch, scope, sink));
    if (plan.relation.kind !== 'union') writer.write(`${name}.finish();`);
    define(`run.track(${sink.formatConstructor()})`);
    return { name, formats: sink.formats };
  }

  #writeBranch({ pattern, steps }: RelationPlan['branches'][number], scope: Scope, sink: SinkWriter): void {
    this.writeSteps(
      steps,
      { scope, weights: [] },
      (frame) => sink.writeRow(frame, pattern.outputs),
      sink.threshold,
    );
  }

  writeSteps(steps: readonly Step[], frame: Frame, consume: Consumer, threshold?: Threshold): void {
    const [step, ...laterSteps] = steps;
    if (!step) {
      consume(frame);
      return;
    }
    const { writer } = this;
    const key = threshold && frame.scope.get(threshold.variable);
    if (key) {
      // The sink gets the key as it is now: a later step may recode it, and the bound must keep one representation.
      writer.writeIf(threshold.formatAdmissionTest(key), () =>
        this.writeSteps(steps, frame, (last) =>
          consume({ ...last, scope: new Map(last.scope).set(threshold.variable, key) }),
        ),
      );
      return;
    }
    writer.calls = step.calls;
    this.#writeStep(
      step,
      frame,
      (next) => this.writeSteps(laterSteps, next, consume, threshold),
      laterSteps,
      threshold,
    );
  }

  #writeStep(
    step: Step,
    frame: Frame,
    consume: Consumer,
    laterSteps: readonly Step[],
    threshold?: Threshold,
  ): void {
    const { writer } = this;
    const expressions = new ExpressionCompiler(writer, frame.scope);
    switch (step.kind) {
      case 'filter': {
        const tested = matchNotNull(step.predicate);
        const scope =
          tested === undefined
            ? frame.scope
            : new Map(frame.scope).set(tested, {
                ...(frame.scope.get(tested) as Operand),
                isNullable: false,
              });
        writer.writeIf(expressions.formatTest(step.predicate), () => consume({ ...frame, scope }));
        break;
      }
      case 'bind': {
        const operand = expressions.getOperand(step.expression);
        const value = writer.declare(expressions.formatCachedValue(step.expression) ?? operand.read());
        writeBindings(
          writer,
          frame,
          [[step.variable, { ...operand, read: () => value, determinants: undefined }]],
          consume,
        );
        break;
      }
      case 'lookup':
        writeLookup(this, step.atom, frame, consume);
        break;
      case 'seek':
        writeSeek(this, step, frame, consume, threshold);
        break;
      case 'read':
        writeRead(this, step, frame, consume);
        break;
      case 'count':
        writeCount(this, step, frame, consume, laterSteps);
        break;
      case 'unnest':
        writeUnnest(this, step, step.atom, frame, consume);
        break;
      case 'expand':
        writeExpand(this, step, frame, consume);
        break;
    }
  }
}

/**
 * The outermost loop with enough iterations. Every thread must reach it equally often, so no top-k bound may be tested
 * before it. A plain count is linear in its loops, and can be split too.
 */
function findSplitStep(steps: readonly Step[], thresholdVariable?: string): Step | undefined {
  let largest: Step | undefined;
  for (const [index, step] of steps.entries()) {
    const isRangeLoop =
      (step.kind === 'seek' && step.keys.length < 2 && !step.topKDirection) ||
      (step.kind === 'read' && step.hashKeys.length === 0) ||
      step.kind === 'unnest' ||
      step.kind === 'expand';
    const isPlainCount =
      step.kind === 'count' &&
      step.joinType === 'inner' &&
      !step.stopsAtFirst &&
      !step.memoKeys &&
      !step.subtractedSteps;
    const candidate = isRangeLoop
      ? step
      : isPlainCount && index === steps.length - 1
        ? findSplitStep(step.steps)
        : undefined;
    if (candidate && candidate.iterations >= MIN_SPLIT_ITERATIONS) return candidate;
    if (candidate && candidate.iterations > (largest?.iterations ?? 1)) largest = candidate;
    if (thresholdVariable !== undefined && listStepVariables(step).includes(thresholdVariable)) break;
  }
  return largest;
}

function listStepVariables(step: Step): string[] {
  if ('atom' in step) return [...collectVariables(step.atom)];
  if (step.kind === 'filter') return [];
  const variables =
    step.kind === 'bind' ? [step.variable] : [step.matched, ...(step.kind === 'read' ? step.variables : [])];
  return variables.flatMap((variable) => variable?.name ?? []);
}
