import type { UnnestAtom, Variable } from '../planner/pattern.ts';
import { type Count, isDegreeCount, type Read, type Step } from '../planner/steps.ts';
import {
  type Consumer,
  type Frame,
  formatWeight,
  type PipelineContext,
  writeBindings,
  writeRangeLoop,
} from './context.ts';
import { ExpressionCompiler } from './expressions.ts';
import type { Operand } from './writer.ts';

export function writeRead(
  context: PipelineContext,
  step: Step & Read,
  frame: Frame,
  consume: Consumer,
): void {
  const { writer } = context;
  const { plan, variables, hashKeys, matched, weightColumn } = step;
  const { name, formats } = step.isCorrelated
    ? context.writeCorrelatedRelation(plan, frame.scope)
    : context.getMaterializedRelation(plan);
  const getColumn = (index: number): string => writer.declareOnce(`${name}.columns[${index}]`);
  const flags: [Variable, Operand][] = [];
  if (matched) {
    const hasRows = writer.declare(`${name}.count > 0`);
    writer.writeIf(`!${hasRows}`, () => {
      for (const [index, { domain }] of formats.entries())
        writer.write(`${getColumn(index)}[0] = ${domain ? -1 : null};`);
      writer.write(`${name}.count = 1;`);
    });
    flags.push([matched, { read: () => hasRows, isNullable: false }]);
  }
  const writeRow = (position: string): void => {
    writer.calls = step.iterations;
    const bindings = formats.map(({ domain, isNullable }, index): [Variable | undefined, Operand] => {
      const column = (): string => `${getColumn(index)}[${position}]`;
      const operand = {
        read: domain ? () => `(${column()} | 0)` : column,
        domain,
        isNullable: isNullable || matched !== undefined,
      };
      return [hashKeys.includes(index) ? undefined : variables[index], operand];
    });
    const weights =
      weightColumn === undefined ? [] : [writer.declare(`${getColumn(weightColumn)}[${position}]`)];
    writeBindings(
      writer,
      { ...frame, weights: [...frame.weights, ...weights] },
      [...bindings, ...flags],
      consume,
    );
  };
  if (hashKeys.length === 0) {
    writeRangeLoop(context, step, '0', writer.declare(`${name}.count`), writeRow);
    return;
  }
  const layout = hashKeys.map((index) => writer.getCodeBound(formats[index]));
  const index = writer.declareOnce(`new HashIndex(${name}, [${hashKeys}], ${JSON.stringify(layout)}, run)`);
  const parts = hashKeys.map((column) =>
    writer.convert(frame.scope.get(variables[column]?.name as string) as Operand, formats[column].domain),
  );
  const entry = writer.formatKeyAccess(
    `${index}.keys`,
    'find',
    parts,
    layout.map((bound) => bound !== null),
  );
  const row = writer.createName('p');
  const [first, next] = ['first', 'next'].map((field) => writer.declareOnce(`${index}.${field}`));
  writer.writeBlock(
    `for (let ${row} = ${first}[${entry} + 1]; ${row} >= 0; ${row} = ${next}[${row}])`,
    () => {
      writer.write('run.tick(1);');
      writeRow(row);
    },
  );
}

export function writeCount(
  context: PipelineContext,
  step: Step & Count,
  frame: Frame,
  consume: Consumer,
  laterSteps: readonly Step[],
): void {
  const { writer } = context;
  const { stopsAtFirst, memoKeys, joinType, matched } = step;
  const writeLoops = (steps: readonly Step[], count: string): void => {
    const label = writer.createName('search');
    writer.writeBlock(`${label}:`, () =>
      context.writeSteps(
        steps,
        { scope: frame.scope, weights: [], isCounting: !stopsAtFirst },
        (innerFrame) =>
          writer.write(
            stopsAtFirst ? `{ ${count} = 1; break ${label}; }` : `${count} += ${formatWeight(innerFrame)};`,
          ),
      ),
    );
  };
  const count = writer.createName('count');
  const writeComputation = (): void => {
    writeLoops(step.steps, count);
    if (!step.subtractedSteps) return;
    const excess = writer.createName('count');
    writer.write(`let ${excess} = 0;`);
    writeLoops(step.subtractedSteps, excess);
    writer.write(`${count} = checkCount(${count}) - ${excess};`);
  };

  writer.write(`let ${count} = 0;`);
  if (memoKeys) {
    const operands = memoKeys.map((name) => frame.scope.get(name) as Operand);
    const keys = operands.filter(
      ({ determinants }) => !determinants?.some((name) => memoKeys.includes(name)),
    );
    const table = writer.declareState(
      `new KeyTable(${JSON.stringify(keys.map((key) => writer.getCodeBound(key)))}, run)`,
    );
    const counts = writer.declareState('[]');
    const entry = writer.declare(
      writer.formatKeyAccess(
        table,
        'insert',
        keys.map((key) => key.read()),
        keys.map((key) => key.domain !== undefined),
      ),
    );
    writer.writeBlock(`if (${entry} < ${counts}.length) ${count} = ${counts}[${entry}]; else`, () => {
      writeComputation();
      writer.write(`${counts}.push(${count});`);
    });
  } else writeComputation();

  const weight =
    joinType === 'left' && !stopsAtFirst ? writer.declare(`${count} + +(${count} === 0)`) : count;
  const condition = {
    inner: frame.isCounting && !stopsAtFirst && laterSteps.every(isDegreeCount) ? 'true' : `${count} > 0`,
    semi: `${count} > 0`,
    anti: `${count} === 0`,
    left: 'true',
    mark: 'true',
  }[joinType];
  const weights = stopsAtFirst ? frame.weights : [...frame.weights, weight];
  const flag: Operand = { read: () => `(${count} > 0)`, isNullable: false };
  // An equality or a join may have bound `matched` already, and then it is compared.
  writer.writeIf(condition, () => writeBindings(writer, { ...frame, weights }, [[matched, flag]], consume));
}

export function writeUnnest(
  context: PipelineContext,
  step: Step,
  { list, element, index, isDistinct }: UnnestAtom,
  frame: Frame,
  consume: Consumer,
): void {
  const { writer } = context;
  const value = new ExpressionCompiler(writer, frame.scope).formatValue(list);
  const elements = writer.declare(isDistinct ? `listDistinctElements(${value})` : `${value} ?? []`);
  writeRangeLoop(context, step, '0', `${elements}.length`, (position) => {
    const bindings = [
      [element, { read: () => `${elements}[${position}]`, isNullable: !isDistinct }],
      [index, { read: () => position, isNullable: false }],
    ] as const;
    writeBindings(writer, frame, bindings, consume);
  });
}
