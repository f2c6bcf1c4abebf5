import { getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import type { TableAtom, Variable } from '../planner/pattern.ts';
import type { Seek, Step } from '../planner/steps.ts';
import { type Domain, getDomain, getKeyColumn, isSameDomain } from '../storage/structures.ts';
import {
  type Consumer,
  type Frame,
  type PipelineContext,
  type Threshold,
  writeBindings,
  writeEncoding,
  writeRangeLoop,
} from './context.ts';
import { ExpressionCompiler } from './expressions.ts';
import type { Operand, Writer } from './writer.ts';

/** A column is copied in an index's order if it is read this often, in a table too large for the CPU's cache. */
const MIN_COPY_READS = 1000;
const MIN_COPY_ROWS = 30_000;

/** Generates the reads of one table atom through one index. */
class TableReader {
  readonly #writer: Writer;
  readonly #atom: TableAtom;
  readonly #order: readonly string[];
  /** The column whose code is the stored position, if there is one. */
  readonly keyColumn?: string;

  constructor(writer: Writer, atom: TableAtom, order: readonly string[]) {
    this.#writer = writer;
    this.#atom = atom;
    this.keyColumn = atom.source.undirected
      ? undefined
      : getKeyColumn(getTable(writer.tables.dataset, atom.source.table));
    this.#order = order.length === 1 && order[0] === this.keyColumn ? [] : order;
  }

  getDomain(column: string): Domain {
    return getDomain(this.#writer.tables.dataset, this.#atom.source.table, column);
  }

  getVariable(column: string): Variable {
    return this.#atom.variables.get(column) as Variable;
  }

  addCodes(column: string, order = this.#order): string {
    return this.#writer.tables.addStructure({ kind: 'codes', source: this.#atom.source, order, column });
  }

  addOffsets(column: string): string {
    return this.#writer.tables.addStructure({ kind: 'offsets', source: this.#atom.source, column });
  }

  /** Binds the columns of the row at a position of the index, except `matchedColumns`, which the index has tested. */
  writeRow(
    frame: Frame,
    getPosition: () => string,
    matchedColumns: readonly string[],
    nonNullColumn: string | undefined,
    consume: Consumer,
  ): void {
    const writer = this.#writer;
    const { source, variables } = this.#atom;
    const table = getTable(writer.tables.dataset, source.table);
    const key = this.keyColumn === undefined ? undefined : variables.get(this.keyColumn)?.name;
    const determinants = key === undefined ? [] : [key, ...(frame.scope.get(key)?.determinants ?? [])];
    const read = (column: string): string => {
      const order = this.#order;
      const position = getPosition();
      if (order.length === 0)
        return column === this.keyColumn ? position : `${this.addCodes(column)}[${position}]`;
      const isHot = writer.calls >= MIN_COPY_READS && table.rowCount >= MIN_COPY_ROWS;
      if (isHot || column === this.keyColumn || column === order[1])
        return `${this.addCodes(column)}[${position}]`;
      return `${this.addCodes(column, [])}[${writer.tables.addStructure({ kind: 'positions', source, order })}[${position}]]`;
    };
    const bindings = [...variables]
      .filter(([column]) => !matchedColumns.includes(column))
      .map(([column, variable]): [Variable, Operand] => [
        variable,
        {
          read: () => read(column),
          domain: this.getDomain(column),
          isNullable: column !== nonNullColumn && getStoredColumn(table, column).statistics.nullCount > 0,
          determinants: variable.name === key ? undefined : determinants,
        },
      ]);
    writeBindings(writer, frame, bindings, consume);
  }
}

export function writeLookup(
  { writer }: PipelineContext,
  atom: TableAtom,
  outerFrame: Frame,
  consume: Consumer,
): void {
  const reader = new TableReader(writer, atom, []);
  const keyColumn = reader.keyColumn as string;
  const key = reader.getVariable(keyColumn);
  // A lookup by a validated reference generates no code unless one of the row's columns is read.
  const operand = outerFrame.scope.get(key.name) as Operand;
  const domain = reader.getDomain(keyColumn);
  if (!operand.isNullable && isSameDomain(operand.domain, domain)) {
    reader.writeRow(outerFrame, operand.read, [keyColumn], undefined, consume);
    return;
  }
  const code = writer.declare(writer.convert(operand, domain));
  const scope = new Map(outerFrame.scope).set(key.name, {
    ...operand,
    read: () => code,
    domain,
    isNullable: false,
    hoist: undefined,
  });
  writer.writeIf(`${code} >= 0`, () =>
    reader.writeRow({ ...outerFrame, scope }, () => code, [keyColumn], undefined, consume),
  );
}

export function writeSeek(
  context: PipelineContext,
  step: Step & Seek,
  outerFrame: Frame,
  consume: Consumer,
  threshold?: Threshold,
): void {
  const { writer } = context;
  const { atom, keys, sortColumn, bounds } = step;
  const reader = new TableReader(writer, atom, sortColumn === undefined ? keys : [...keys, sortColumn]);
  const writeRow = (frame: Frame, position: string): void => {
    writer.calls = step.iterations;
    reader.writeRow(frame, () => position, keys, bounds.length > 0 ? sortColumn : undefined, consume);
  };
  const encodeKey = (frame: Frame, index: number, next: (frame: Frame, code: string) => void): void =>
    writeEncoding(
      writer,
      frame,
      reader.getVariable(keys[index]),
      reader.getDomain(keys[index]),
      (encodedFrame, code) => next(encodedFrame, writer.declare(code)),
    );

  const writeRange = (frame: Frame, [start, end]: readonly string[]): void => {
    if (!step.topKDirection) {
      writeRangeLoop(context, step, start, end, (position) => writeRow(frame, position));
      return;
    }
    const position = writer.createName('p');
    const column = sortColumn as string;
    const read = (): string =>
      column === reader.keyColumn && keys.length === 0 ? position : `${reader.addCodes(column)}[${position}]`;
    const admits = (threshold as Threshold).formatAdmissionTest({
      read,
      domain: reader.getDomain(column),
      isNullable: false,
    });
    const header =
      step.topKDirection === 'ascending'
        ? `for (let ${position} = ${start}; ${position} < ${end} && ${admits}; ${position}++)`
        : `for (let ${position} = ${end} - 1; ${position} >= ${start} && ${admits}; ${position}--)`;
    writer.writeBlock(header, () => {
      writer.write('run.tick(1);');
      writeRow(frame, position);
    });
  };

  const declareCodeBounds = (): string[] => {
    const expressions = new ExpressionCompiler(writer, outerFrame.scope);
    const ranges = bounds.map(({ operator, right }) =>
      expressions.declareCodeRange(reader.getDomain(sortColumn as string), operator, right),
    );
    const start = writer.declareOnce(`Math.max(${ranges.map(([first]) => first)})`);
    return [start, writer.declareOnce(`Math.max(${start}, Math.min(${ranges.map(([, last]) => last)}))`)];
  };

  if (keys.length === 0) {
    const table = getTable(writer.tables.dataset, atom.source.table);
    const { undirected } = atom.source;
    if (bounds.length === 0)
      writeRange(outerFrame, [
        '0',
        undirected ? `${reader.addCodes(undirected[0], [])}.length` : `${table.rowCount}`,
      ]);
    else if (sortColumn === reader.keyColumn) writeRange(outerFrame, declareCodeBounds());
    else
      writeRange(
        outerFrame,
        declareCodeBounds().map((code) =>
          writer.declareOnce(`${reader.addOffsets(sortColumn as string)}[${code} + 1]`),
        ),
      );
    return;
  }
  encodeKey(outerFrame, 0, (frame, code) => {
    const offsets = reader.addOffsets(keys[0]);
    if (keys.length === 1) {
      const [start, end] = [1, 2].map((shift) => writer.declare(`${offsets}[${code} + ${shift}]`));
      if (bounds.length === 0) return writeRange(frame, [start, end]);
      const [lowCode, highCode] = declareCodeBounds();
      const codes = reader.addCodes(sortColumn as string);
      const search = (from: string, bound: string): string =>
        writer.declare(`findLowerBound(${codes}, ${from}, ${end}, ${bound})`);
      const isNullable =
        getStoredColumn(getTable(writer.tables.dataset, atom.source.table), sortColumn as string).statistics
          .nullCount > 0;
      const first =
        !isNullable && bounds.every(({ operator }) => operator.startsWith('<'))
          ? start
          : search(start, lowCode);
      return writeRange(frame, [first, search(first, highCode)]);
    }
    encodeKey(frame, 1, (innerFrame, secondCode) => {
      const codes = reader.addCodes(keys[1]);
      const position = writer.createName('p');
      let first: string;
      let condition: string;
      if (step.usesMarks) {
        const bound = writer.getCodeBound({ domain: reader.getDomain(keys[1]) });
        const marks = writer.declareState(`new NeighborMarks(${codes}, ${offsets}, ${bound}, run)`);
        const seek = `${marks}.seek(${code});`;
        const key = innerFrame.scope.get(reader.getVariable(keys[0]).name) as Operand;
        if (key.read() !== code || !key.hoist?.(seek)) writer.write(seek);
        first = `${writer.declareOnce(`${marks}.positions`)}[${secondCode} + 1] - 1`;
        condition = `${position} >= 0 && ${position} < ${marks}.end`;
      } else {
        const end = writer.declare(`${offsets}[${code} + 2]`);
        first = `findLowerBound(${codes}, ${offsets}[${code} + 1], ${end}, ${secondCode})`;
        condition = `${position} < ${end}`;
      }
      const headerIndex = writer.lines.length;
      writer.writeBlock(
        `for (let ${position} = ${first}; ${condition} && ${codes}[${position}] === ${secondCode}; ${position}++)`,
        () => {
          writer.write('run.tick(1);');
          writeRow(innerFrame, position);
        },
      );
      const body = writer.lines.slice(headerIndex + 2, -1).filter(Boolean);
      // A test for any match needs no loop.
      if (step.usesMarks && body.length === 1 && body[0].includes('break'))
        writer.lines.fill('', headerIndex).splice(headerIndex, 1, `if (${first} >= 0) ${body[0]}`);
    });
  });
}
