import type { Batch } from '../../common/batch.ts';
import { formatCsvField, formatCsvTextCell, isFormula } from '../../common/spreadsheet.ts';
import { formatJsonValue, toJsonValue } from '../../common/value-text.ts';
import type { Value, ValueType } from '../../common/values.ts';
import type { AnswerWriter } from './answer-writer.ts';
import { ByteWriter } from './byte-writer.ts';
import { print } from './print.ts';
import { splitBatches } from './split-batches.ts';

/** NULL is an empty field. Several answers are separated by an empty line. */
export function createCsvWriter(raw: boolean): AnswerWriter {
  let separator = '';
  return {
    async write({ schema, batches }): Promise<void> {
      let escapedCount = 0;
      const formatText = (text: string): string => {
        if (raw || !isFormula(text)) return formatCsvField(text);
        escapedCount++;
        return formatCsvTextCell(text);
      };
      // The header is flushed with the first rows, so that a query that fails prints nothing.
      const output = new ByteWriter();
      output.writeText(`${separator}${schema.map(({ name }) => formatText(name)).join(',')}\n`);
      for await (const batch of splitBatches(batches)) {
        writeLines(output, batch, formatText);
        await print(output.takeBytes());
      }
      await print(output.takeBytes());
      separator = '\n';
      if (escapedCount > 0) {
        console.error(
          `hifun: ${escapedCount} cells would be formulas in a spreadsheet, and start with ' here. --raw leaves them as they are.`,
        );
      }
    },
  };
}

function writeLines(output: ByteWriter, batch: Batch, formatText: (text: string) => string): void {
  const { schema, rowCount, vectors } = batch;
  for (let row = 0; row < rowCount; row++) {
    for (let column = 0; column < vectors.length; column++) {
      if (column > 0) output.writeCharacter(',');
      const value = vectors[column][row];
      if (typeof value === 'string') output.writeText(formatText(value));
      else if (Array.isArray(value))
        output.writeText(formatNestedCell(value, schema[column].type, formatText));
      else if (value !== null) output.writeValue(value, schema[column].type);
    }
    output.writeCharacter('\n');
  }
}

/** A list, map, node or path is JSON text. A column of mixed types can also hold scalars, which are written as usual. */
function formatNestedCell(value: Value, type: ValueType, formatText: (text: string) => string): string {
  const json = toJsonValue(value, type);
  if (json === null) return '';
  return typeof json === 'string' ? formatText(json) : formatCsvField(formatJsonValue(value, type));
}
