import { formatJsonValue } from '../../common/value-text.ts';
import { getColumnNames, type Value, type ValueType } from '../../common/values.ts';
import type { OutputPosition } from '../../modes/continuous/checkpoint.ts';
import type { OutputListener } from '../../modes/continuous/follow.ts';
import type { ChangeSink, LiveAnswer } from '../../modes/continuous/live-answer.ts';
import { print } from '../output/print.ts';
import type { OutputFile, OutputFileOptions } from './output-file.ts';

const CHUNK_LENGTH = 1 << 16;
const MAX_BUFFERED_CHUNKS = 32;
const LINE_START =
  /^{"query_id":("(?:[^"\\]|\\.)*"),"batch":\d+,(?:"diff":-?\d+,"row":{|"columns":\[)("(?:[^"\\]|\\.)*")/;

export interface ChangeWriterOptions extends Pick<OutputFileOptions, 'force' | 'onWait'> {
  readonly path?: string;
}

/** Writes JSON Lines to standard output, or to a file that a resumed run truncates to its checkpoint. */
export class ChangeWriter implements OutputListener {
  readonly #answers: readonly LiveAnswer[];
  readonly #options: ChangeWriterOptions;
  #file?: OutputFile;
  #pendingText = '';
  readonly #chunks: Buffer[] = [];

  constructor(answers: readonly LiveAnswer[], options: ChangeWriterOptions) {
    this.#answers = answers;
    this.#options = options;
  }

  async open(resumePosition?: OutputPosition & { readonly batch: number }): Promise<void> {
    const { path, ...options } = this.#options;
    if (path === undefined) {
      if (resumePosition) this.#write(`{"resumed_after_batch":${resumePosition.batch}}\n`);
      return;
    }
    const { OutputFile } = await import('./output-file.ts');
    const isOutputLine = createLineMatcher(this.#answers);
    this.#file = await OutputFile.open(path, { ...options, position: resumePosition, isOutputLine });
  }

  createChangeSink({ queryId, schema }: LiveAnswer, getBatchNumber: () => number): ChangeSink {
    const prefix = `{"query_id":${JSON.stringify(queryId)},"batch":`;
    const labels = schema.map(
      ({ name }, columnIndex) => `${columnIndex > 0 ? ',' : ''}${JSON.stringify(name)}:`,
    );
    return (cells, offset, diff) => {
      let line = `${prefix}${getBatchNumber()},"diff":${diff},"row":{`;
      for (let columnIndex = 0; columnIndex < labels.length; columnIndex++)
        line += labels[columnIndex] + formatCell(cells[offset + columnIndex], schema[columnIndex].type);
      this.#write(`${line}}}\n`);
    };
  }

  snapshot(answer: LiveAnswer, batch: number): void {
    const { queryId, schema } = answer;
    const columns = JSON.stringify(getColumnNames(schema));
    this.#write(`{"query_id":${JSON.stringify(queryId)},"batch":${batch},"columns":${columns},"rows":[`);
    let separator = '';
    answer.snapshot((row, multiplicity) => {
      const text = `[${schema.map(({ type }, columnIndex) => formatCell(row[columnIndex], type)).join()}]`;
      for (let copy = 0; copy < multiplicity; copy++, separator = ',') this.#write(separator + text);
    });
    this.#write(']}\n');
  }

  get isFull(): boolean {
    return this.#chunks.length >= MAX_BUFFERED_CHUNKS;
  }

  async flush(): Promise<void> {
    this.#encodePendingText();
    for (const chunk of this.#chunks.splice(0)) await (this.#file ? this.#file.append(chunk) : print(chunk));
  }

  async syncOutput(): Promise<OutputPosition | undefined> {
    return this.#file?.sync();
  }

  async close(): Promise<void> {
    await this.#file?.close();
  }

  #write(text: string): void {
    this.#pendingText += text;
    if (this.#pendingText.length >= CHUNK_LENGTH) this.#encodePendingText();
  }

  /** Moves the text into a Buffer outside the V8 heap, which a large initial result would exhaust. */
  #encodePendingText(): void {
    if (this.#pendingText !== '') this.#chunks.push(Buffer.from(this.#pendingText));
    this.#pendingText = '';
  }
}

/** Recognizes a change or a snapshot of one of `answers` by its query id and first column, in bytes read as Latin-1. */
function createLineMatcher(answers: readonly LiveAnswer[]): OutputFileOptions['isOutputLine'] {
  const encode = (text: string): string => Buffer.from(JSON.stringify(text)).toString('latin1');
  const expected = new Set(answers.map(({ queryId, schema }) => encode(queryId) + encode(schema[0].name)));
  return (linePrefix) => {
    const match = LINE_START.exec(linePrefix);
    return match !== null && expected.has(match[1] + match[2]);
  };
}

function formatCell(value: Value, type: ValueType): string {
  if (typeof value === 'number' && type.kind === 'string') return `"${value}"`;
  return formatJsonValue(value, type);
}
