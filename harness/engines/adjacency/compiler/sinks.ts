import { INTEGER, isNumeric } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { findRelationDomain, getSearchDomain } from '../planner/domains.ts';
import type { Relation } from '../planner/pattern.ts';
import { getTopK, type RelationPlan } from '../planner/steps.ts';
import {
  type AggregationSpec,
  type CallSpec,
  isBuffered,
  isDeduplicated,
  isEncodedExtreme,
} from '../runtime/aggregation.ts';
import type { SorterSpec } from '../runtime/sorter.ts';
import { type ColumnFormat, type Frame, formatWeight, type Threshold } from './context.ts';
import { ExpressionCompiler } from './expressions.ts';
import { formatNotNull, type Operand, type Writer } from './writer.ts';

/** Generates the end of a relation's pipelines. Its columns take the representation in which their values arrive. */
export interface SinkWriter {
  /** Complete once `writeRow` has been called for every branch. */
  readonly formats: ColumnFormat[];
  readonly threshold?: Threshold;
  writeRow(frame: Frame, outputs: readonly Expression[]): void;
  formatConstructor(): string;
}

/** `name` is the sink in generated code. */
export function createSinkWriter(
  writer: Writer,
  { relation, branches }: RelationPlan,
  name: string,
): SinkWriter {
  if (relation.kind === 'aggregate') return createAggregationWriter(writer, relation, name);
  if (relation.kind === 'sort') return createSorterWriter(writer, relation, name);
  const formats: ColumnFormat[] = [];
  return {
    formats,
    writeRow(frame, outputs): void {
      const cells = getOperands(writer, frame, outputs).map((operand, index) => {
        const { dataset } = writer.tables;
        let { domain } = operand;
        if (relation.kind === 'search') domain = getSearchDomain(relation.node, dataset);
        else if (branches.length > 1) domain = findRelationDomain(relation, index, dataset);
        formats[index] = { domain, isNullable: operand.isNullable || formats[index]?.isNullable === true };
        return writer.convert(operand, domain);
      });
      writeCopies(writer, formatWeight(frame), () => writeAppend(writer, name, cells));
    },
    formatConstructor: () => `new Rows(${formats.length})`,
  };
}

function getOperands(writer: Writer, { scope }: Frame, outputs: readonly Expression[]): Operand[] {
  const expressions = new ExpressionCompiler(writer, scope);
  return outputs.map((output) => expressions.getOperand(output));
}

function writeCopies(writer: Writer, count: string, writeRow: () => void): void {
  if (count === '1') writeRow();
  else {
    writer.writeBlock(`for (let copies = ${count}; copies > 0; copies--)`, () => {
      writer.write('run.tick(1);');
      writeRow();
    });
  }
}

function writeAppend(writer: Writer, rows: string, cells: readonly string[]): void {
  const row = writer.declare(`${rows}.count++`, 'row');
  for (const [index, cell] of cells.entries())
    writer.write(`${writer.declareOnce(`${rows}.columns[${index}]`)}[${row}] = ${cell};`);
}

function createSorterWriter(writer: Writer, relation: Relation & { kind: 'sort' }, name: string): SinkWriter {
  const { keys, limit, offset = 0 } = relation;
  const [{ column, descending }] = keys;
  const { type } = relation.pattern.outputs[column];
  const formats: ColumnFormat[] = [];
  const formatAdmissionTest = (operand: Operand): string => {
    if (
      limit === undefined ||
      !(operand.domain || isNumeric(type) || type.kind === 'date' || type.kind === 'timestamp')
    )
      return 'true';
    const isWorse = `${operand.read()} ${descending ? '<' : '>'} ${writer.declareOnce(`${name}.bound`)}[0]`;
    return `!(${isWorse} && ${formatNotNull(operand)})`;
  };
  const topK = getTopK(relation);
  return {
    formats,
    threshold: topK && { variable: topK.variable, formatAdmissionTest },
    writeRow(frame, outputs): void {
      const operands = getOperands(writer, frame, outputs);
      formats.push(...operands.map(({ domain, isNullable }) => ({ domain, isNullable })));
      const key = writer.declare(operands[column].read());
      operands[column] = { ...operands[column], read: () => key };
      writer.writeIf(formatAdmissionTest(operands[column]), () => {
        // Few rows pass the bound, so their other columns are read late, and through the index.
        if (limit !== undefined) writer.calls = Math.min(writer.calls, 1);
        const weight = formatWeight(frame);
        const copies =
          limit === undefined || weight === '1'
            ? weight
            : `Math.min(${weight}, ${writer.addNumber(limit + offset)})`;
        writeCopies(writer, copies, () => {
          writeAppend(
            writer,
            name,
            operands.map(({ read }) => read()),
          );
          if (limit !== undefined) writer.write(`if (${name}.count >= ${name}.capacity) ${name}.compact();`);
        });
      });
    },
    formatConstructor(): string {
      const spec: SorterSpec = {
        keys,
        limit,
        offset,
        isEncoded: formats.map(({ domain }) => domain !== undefined),
      };
      return `new Sorter(${writer.addSpec(spec)}, run)`;
    },
  };
}

function createAggregationWriter(
  writer: Writer,
  { keyCount, calls }: Relation & { kind: 'aggregate' },
  name: string,
): SinkWriter {
  const formats: ColumnFormat[] = [];
  let spec: AggregationSpec;
  const dictionaries: string[] = [];

  const writeCall = (
    call: CallSpec,
    index: number,
    operands: readonly Operand[],
    group: string,
    weight: string,
  ): void => {
    const isDecoded = isBuffered(call) && call.func !== 'count_distinct';
    dictionaries.push(
      `[${operands.map(({ domain }) => (isDecoded && domain ? writer.addDictionary(domain) : 'undefined'))}]`,
    );
    const [argument = { read: () => 'true', isNullable: false }, ...sortKeys] = operands;
    const value = writer.declare(argument.read());
    const declared = { ...argument, read: () => value };
    writer.writeIf(formatNotNull(declared), () => {
      if (!isBuffered(call)) {
        const added =
          call.func === 'count' ? 'true' : isEncodedExtreme(call) ? value : writer.convert(declared);
        writer.write(
          `${writer.declareOnce(`${name}.states[${index}]`)}.add(${name}.base + ${group}, ${added}, ${weight});`,
        );
        return;
      }
      const buffer = writer.declareOnce(`${name}.buffers[${index}]`);
      const isNew = isDeduplicated(call)
        ? `${writer.formatKeyAccess(`${name}.distinctKeys[${index}]`, 'insert', [group, value], [true, call.layout[0] !== null])} === ${buffer}.count`
        : 'true';
      const cells = [
        group,
        isDeduplicated(call) ? '1' : weight,
        value,
        ...sortKeys.map(({ read }) => read()),
      ];
      writer.writeIf(isNew, () => writeAppend(writer, buffer, cells));
    });
  };

  return {
    formats,
    writeRow(frame, outputs): void {
      const operands = getOperands(writer, frame, outputs);
      const keyNames = outputs
        .slice(0, keyCount)
        .map((output) => (output.kind === 'column' ? output.name : undefined));
      const hashedKeys = [...keyNames.keys()].filter(
        (index) => !operands[index].determinants?.some((variable) => keyNames.includes(variable)),
      );
      spec = {
        keyCount,
        hashedKeys,
        layout: hashedKeys.map((index) => writer.getCodeBound(operands[index])),
        calls: calls.map((call) => ({
          ...call,
          type: outputs[call.columns[0]]?.type ?? INTEGER,
          layout: call.columns.map((index) => writer.getCodeBound(operands[index])),
        })),
      };
      formats.push(
        ...operands.slice(0, keyCount).map(({ domain, isNullable }) => ({ domain, isNullable })),
        ...spec.calls.map((call) => ({
          domain: isEncodedExtreme(call) ? operands[call.columns[0]].domain : undefined,
          isNullable: call.func !== 'count' && call.func !== 'count_distinct',
        })),
      );

      const hashedCells = hashedKeys.map((index) => writer.declare(operands[index].read()));
      const group = writer.declare(
        writer.formatKeyAccess(
          `${name}.keys`,
          'insert',
          hashedCells,
          spec.layout.map((bound) => bound !== null),
        ),
        'group',
      );
      if (keyCount > 0) {
        writer.writeIf(`${group} === ${name}.count`, () => {
          writer.calls = Math.min(writer.calls, 1);
          writeAppend(
            writer,
            name,
            keyNames.map((_, index) => hashedCells[hashedKeys.indexOf(index)] ?? operands[index].read()),
          );
        });
      }
      const weight =
        frame.weights.length === 0 || calls.length === 0
          ? '1'
          : writer.declare(`checkCount(${formatWeight(frame)})`);
      for (const [index, call] of spec.calls.entries())
        writeCall(
          call,
          index,
          call.columns.map((column) => operands[column]),
          group,
          weight,
        );
    },
    formatConstructor: () => `new Aggregation(${writer.addSpec(spec)}, [${dictionaries}], run)`,
  };
}
