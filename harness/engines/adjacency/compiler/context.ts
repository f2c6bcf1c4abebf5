import type { Variable } from '../planner/pattern.ts';
import type { RelationPlan, Step } from '../planner/steps.ts';
import { ABSENT_CODE, type Domain, isSameDomain } from '../storage/structures.ts';
import { ExpressionCompiler } from './expressions.ts';
import { formatConjunction, type Operand, type Scope, type Writer } from './writer.ts';

/** What is known at one point of a pipeline's nested loops. */
export interface Frame {
  readonly scope: Scope;
  /** The factors of the current row's multiplicity. */
  readonly weights: readonly string[];
  /** Whether the consumer only adds up multiplicities, so a row of multiplicity 0 need not be filtered out. */
  readonly isCounting?: boolean;
}

export type Consumer = (frame: Frame) => void;

/** The representation of a relation's column. */
export type ColumnFormat = Pick<Operand, 'domain' | 'isNullable'>;

/** The name of a relation's rows in generated code, and its columns. */
export interface RelationHandle {
  readonly name: string;
  readonly formats: readonly ColumnFormat[];
}

/** The bound of a top-k, which rejects a row as soon as `variable` is known. */
export interface Threshold {
  readonly variable: string;
  readonly formatAdmissionTest: (operand: Operand) => string;
}

/** What the code generators of the steps need from their pipeline. */
export interface PipelineContext {
  readonly writer: Writer;
  /** The loop whose iterations are divided among threads. */
  readonly splitStep?: Step;
  writeSteps(steps: readonly Step[], frame: Frame, consume: Consumer, threshold?: Threshold): void;
  /** Schedules the relation before this pipeline. */
  getMaterializedRelation(plan: RelationPlan): RelationHandle;
  /** Writes the code that computes the relation for the current values of `scope`. */
  writeCorrelatedRelation(plan: RelationPlan, scope: Scope): RelationHandle;
}

/** A loop that is split has about this many morsels, of at most `MAX_MORSEL_SIZE` iterations. */
const MORSEL_COUNT = 128;
const MAX_MORSEL_SIZE = 8192;

/** Writes a loop from `start` up to `end`. A body that only counts becomes a multiplication. */
export function writeRangeLoop(
  context: PipelineContext,
  step: Step,
  start: string,
  end: string,
  writeBody: (position: string) => void,
): void {
  const { writer } = context;
  const position = writer.createName('p');
  const writeLoop = (first: string, last: string): void => {
    const headerIndex = writer.lines.length;
    writer.write(`run.tick(${last} - ${first} + 2);`);
    writer.writeBlock(`for (let ${position} = ${first}; ${position} < ${last}; ${position}++)`, () => {
      writer.calls = step.iterations;
      writeBody(position);
    });
    const body = writer.lines.slice(headerIndex + 2, -1).filter(Boolean);
    const increment = body.length === 1 && /^(count\d+) \+= ([\w *]+);$/.exec(body[0]);
    if (!increment) return;
    writer.lines.fill('', headerIndex);
    writer.write(`${increment[1]} += (${last} - ${first}) * ${increment[2]};`);
  };
  if (step !== context.splitStep) {
    writeLoop(start, end);
    return;
  }
  const size = writer.addNumber(Math.min(MAX_MORSEL_SIZE, Math.ceil(step.iterations / MORSEL_COUNT)));
  const morsel = writer.createName('m');
  writer.writeBlock(
    `for (let ${morsel} = ${start}; ${morsel} < ${end}; ${morsel} += ${size}) if (run.claimMorsel())`,
    () => writeLoop(morsel, writer.declare(`Math.min(${end}, ${morsel} + ${size})`)),
  );
}

/** Adds each variable to the scope, or if it is there already, tests that it has the operand's value. */
export function writeBindings(
  writer: Writer,
  frame: Frame,
  bindings: Iterable<readonly [Variable | undefined, Operand]>,
  consume: Consumer,
): void {
  const scope = new Map(frame.scope);
  const conditions: string[] = [];
  const expressions = new ExpressionCompiler(writer, scope);
  for (const [variable, operand] of bindings) {
    if (!variable) continue;
    const bound = scope.get(variable.name);
    if (bound) conditions.push(expressions.formatIdentity(operand, bound, variable.type));
    else scope.set(variable.name, writer.declareLazily(operand));
  }
  writer.writeIf(formatConjunction(conditions), () => consume({ ...frame, scope }));
}

/** Declares the code of `variable` in `domain`, and continues if the domain has its value. */
export function writeEncoding(
  writer: Writer,
  frame: Frame,
  variable: Variable,
  domain: Domain,
  consume: (frame: Frame, code: string) => void,
): void {
  const operand = frame.scope.get(variable.name) as Operand;
  if (isSameDomain(operand.domain, domain)) {
    consume(frame, operand.read());
    return;
  }
  const code = writer.declare(writer.convert(operand, domain));
  const scope = new Map(frame.scope).set(variable.name, {
    ...operand,
    read: () => code,
    domain,
    hoist: undefined,
  });
  writer.writeIf(`${code} !== ${ABSENT_CODE}`, () => consume({ ...frame, scope }, code));
}

export function formatWeight({ weights }: Frame): string {
  return weights.join(' * ') || '1';
}
