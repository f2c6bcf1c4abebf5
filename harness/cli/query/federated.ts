import { parse } from 'node:path';
import { type Batch, createBatchFromRows } from '../../common/batch.ts';
import { readText } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import { BOOLEAN, STRING } from '../../common/values.ts';
import { type Federation, openFederation } from '../../federation/federation.ts';
import { parseSparql, type SparqlQuery } from '../../federation/parse.ts';
import { collectRows, type RowStream } from '../../federation/streams.ts';
import { isBlank, type Term, toJson, XSD } from '../../federation/terms.ts';
import { type FederationFlags, getFederationOptions } from '../federation-flags.ts';
import { createAnswerWriter } from '../output/create-writer.ts';
import { print } from '../output/print.ts';
import { printSparqlJson } from '../output/sparql-json.ts';
import type { QueryFlags } from './flags.ts';
import { forEachQuery } from './for-each-query.ts';

const NON_SPARQL_FLAGS = ['dataset', 'engine', 'strategy', 'model', 'engines', 'progressive'];

/** CSV holds bare values, as SPARQL specifies. Other formats keep each term's kind, datatype and language. */
const TERM_FORMATTERS: Readonly<Record<string, (term: Term) => string>> = {
  csv: (term) => (isBlank(term) ? term : toJson(term).value),
  table: (term) => term.replace(new RegExp(`"\\^\\^<${XSD}(\\w+)>$`), '"^^xsd:$1'),
  jsonl: (term) => term,
};

/** Opens the federation, and runs `work` on the file's query. Failures are reported by `forEachQuery`. */
export async function withSparql(
  file: string,
  flags: FederationFlags & { readonly format: string },
  work: (federation: Federation, query: SparqlQuery, id: string) => Promise<void>,
): Promise<void> {
  if (!flags.federation) throw new InputError('no_federation', 'a SPARQL query needs --federation');
  const unsupportedFlag = NON_SPARQL_FLAGS.find((name) => name in flags);
  if (unsupportedFlag)
    throw new InputError('invalid', `--${unsupportedFlag} does not apply to a SPARQL query`);
  const text = await readText(file);
  const federation = await openFederation(flags.federation, getFederationOptions(flags));
  const writer = flags.format === 'jsonl' ? await createAnswerWriter(flags) : {};
  await forEachQuery([{ id: parse(file).name }], writer, ({ id }) =>
    work(federation, parseSparql(text, { file }), id),
  );
}

export function printFederatedAnswer(file: string, flags: QueryFlags): Promise<void> {
  return withSparql(file, flags, async (federation, query, queryId) => {
    const startMs = performance.now();
    const { rows, elapsedMs } = flags.repeat
      ? await executeRepeatedly(federation, query, flags.repeat)
      : { rows: federation.query(query).rows, elapsedMs: undefined };
    const isAsk = query.form === 'ask';
    const isTrue = isAsk && (await collectRows(rows)).length > 0;
    if (flags.format === 'json') {
      return isAsk
        ? print(`{"head":{},"boolean":${isTrue}}\n`)
        : printSparqlJson({ variables: query.variables, rows });
    }
    const schema = isAsk
      ? [{ name: 'boolean', type: BOOLEAN }]
      : query.variables.map((name) => ({ name, type: STRING }));
    const formatTerm = TERM_FORMATTERS[flags.format];
    async function* generateBatches(): AsyncGenerator<Batch> {
      if (isAsk) return yield createBatchFromRows(schema, [[isTrue]]);
      for await (const chunk of rows) {
        const terms = chunk.map((row) => schema.map(({ name }) => row[`?${name}`]));
        yield createBatchFromRows(
          schema,
          terms.map((row) => row.map((term) => (term ? formatTerm(term) : null))),
        );
      }
    }
    const writer = await createAnswerWriter(flags);
    await writer.write({
      queryId,
      schema,
      batches: generateBatches(),
      elapsedMs: () => elapsedMs ?? performance.now() - startMs,
    });
  });
}

async function executeRepeatedly(
  federation: Federation,
  query: SparqlQuery,
  repeatCount: number,
): Promise<{ rows: RowStream; elapsedMs: number }> {
  const { createWarmMedianTimer } = await import('./batch.ts');
  const { last, elapsedMs } = await createWarmMedianTimer(repeatCount)(
    async () => {
      const startMs = performance.now();
      return { all: await collectRows(federation.query(query).rows), ms: performance.now() - startMs };
    },
    ({ ms }) => ms,
  );
  async function* streamRows(): RowStream {
    if (last.all.length > 0) yield last.all;
  }
  return { rows: streamRows(), elapsedMs };
}
