import type { Batch } from '../../common/batch.ts';
import { formatJsonValue } from '../../common/value-text.ts';
import { getColumnNames } from '../../common/values.ts';
import { formatParameterValue } from '../../frontend/parameters/values.ts';
import type { AnswerWriter } from './answer-writer.ts';
import { ByteWriter } from './byte-writer.ts';
import { print } from './print.ts';
import { splitBatches } from './split-batches.ts';

const MAY_NEED_ESCAPES = /["\\\p{Cc}\p{Cs}]/u;

/** Whether standard output ends inside an answer's `rows`. If the query fails then, `fail` completes that line. */
let isLineOpen = false;

export const jsonlWriter: AnswerWriter = {
  async write({ queryId, parameters, schema, batches, elapsedMs, getExecution, sharing }): Promise<void> {
    // The line starts only with the first rows, so that a query that fails earlier leaves no partial line.
    const parametersField = parameters ? `"parameters":${formatParameterValue(parameters)},` : '';
    const prefix = `{"query_id":${JSON.stringify(queryId)},${parametersField}"columns":${JSON.stringify(getColumnNames(schema))},"rows":[`;
    const output = new ByteWriter();
    for await (const batch of splitBatches(batches)) {
      output.writeText(isLineOpen ? ',' : prefix);
      writeRows(output, batch);
      await print(output.takeBytes());
      isLineOpen = true;
    }
    const sharingFields = sharing && {
      rules: sharing.rules,
      query_ids: sharing.queryIds,
      elapsed_ms: Number(sharing.elapsedMs.toFixed(4)),
    };
    const rewrittenField = sharingFields ? `,"rewritten":${JSON.stringify(sharingFields)}` : '';
    const execution = getExecution?.();
    const fallbackFields = execution?.fallbacks ? `,${JSON.stringify(execution).slice(1, -1)}` : '';
    await print(
      `${isLineOpen ? '' : prefix}],"elapsed_ms":${Number(elapsedMs().toFixed(4))}${rewrittenField}${fallbackFields}}\n`,
    );
    isLineOpen = false;
  },
  fail(queryId, { code, message }): Promise<void> {
    const prefix = isLineOpen ? ']' : `{"query_id":${JSON.stringify(queryId)}`;
    isLineOpen = false;
    return print(`${prefix},"error":${JSON.stringify({ code, message })}}\n`);
  },
};

/** The JSON of `jsonRowsOf(batch)`, without its outer brackets. A decimal keeps its scale. */
export function writeRows(output: ByteWriter, { schema, rowCount, vectors }: Batch): void {
  for (let row = 0; row < rowCount; row++) {
    if (row > 0) output.writeCharacter(',');
    output.writeCharacter('[');
    for (let column = 0; column < vectors.length; column++) {
      if (column > 0) output.writeCharacter(',');
      const value = vectors[column][row];
      const { type } = schema[column];
      const isPlainText =
        typeof value === 'string'
          ? !MAY_NEED_ESCAPES.test(value)
          : type.kind === 'timestamp' || type.kind === 'date';
      if (value === null) output.writeText('null');
      else if (isPlainText) {
        output.writeCharacter('"');
        output.writeValue(value, type);
        output.writeCharacter('"');
      } else if (type.kind === 'integer' && typeof value === 'number') output.writeValue(value, type);
      else output.writeText(formatJsonValue(value, type));
    }
    output.writeCharacter(']');
  }
}
