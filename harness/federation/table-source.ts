import { type Batch, concatBatches, createBatchFromRows } from '../common/batch.ts';
import { createUnknownNameError, HifunError, InputError } from '../common/errors.ts';
import { estimateBatchBytes, type MemoryBudget } from '../common/memory-budget.ts';
import { parseValue } from '../common/value-text.ts';
import { type Column, formatTypeName, type Value } from '../common/values.ts';
import type { InputNode, RemoteSource } from '../plan/nodes.ts';
import type { FederatedExplanation } from './explain.ts';
import { type Federation, type FederationOptions, openFederation } from './federation.ts';
import { parseSparql, type SparqlQuery } from './parse.ts';
import { isBlank, type Term, toJson, XSD } from './terms.ts';

export interface TableSourceOptions extends FederationOptions {
  /** The federation of the sources that name none. */
  readonly file?: string;
}

type RemoteNode = InputNode & { readonly remote: RemoteSource };

const SPECIAL_DOUBLES = new Map([
  ['INF', Infinity],
  ['+INF', Infinity],
  ['-INF', -Infinity],
  ['NaN', Number.NaN],
]);

/** Reads the federated sources of a plan as tables. */
export class TableSources {
  readonly #options: TableSourceOptions;
  readonly #federations = new Map<string, Federation>();

  constructor(options: TableSourceOptions = {}) {
    this.#options = options;
  }

  /** Each chunk of rows is reserved as it arrives, so a source that exceeds `memoryBudget` stops early. */
  async read(node: RemoteNode, signal?: AbortSignal, memoryBudget?: MemoryBudget): Promise<Batch> {
    const { schema, remote } = node;
    const { federation, query } = await this.#prepare(node);
    const batches: Batch[] = [];
    for await (const rows of federation.query(query, signal).rows) {
      const cells = rows.map((row) =>
        schema.map((column) => parseCell(row[`?${column.name}`], column, remote)),
      );
      const batch = createBatchFromRows(schema, cells);
      memoryBudget?.reserve(`the federated source "${remote.name}"`, estimateBatchBytes(batch));
      batches.push(batch);
    }
    return concatBatches(schema, batches);
  }

  async explain(node: RemoteNode): Promise<FederatedExplanation> {
    const { federation, query } = await this.#prepare(node);
    return federation.explain(query);
  }

  async #prepare({ remote, schema }: RemoteNode): Promise<{ federation: Federation; query: SparqlQuery }> {
    const { sparql, place, federation: file = this.#options.file } = remote;
    const query = parseSparql(sparql, place);
    for (const { name } of schema)
      if (!query.variables.includes(name))
        throw createUnknownNameError('variable', name, query.variables, place);
    if (!file)
      throw new InputError('no_federation', 'it has no federation', {
        place,
        suggestion: 'Give it one, or pass --federation.',
      });
    const federation = this.#federations.get(file) ?? (await openFederation(file, this.#options));
    this.#federations.set(file, federation);
    return { federation, query };
  }
}

/** A term's lexical form, read exactly as the column's type. */
function parseCell(term: Term | undefined, { name, type }: Column, { place }: RemoteSource): Value {
  if (term === undefined) return null;
  if (type.kind === 'string' && isBlank(term)) return term;
  const { value, datatype } = toJson(term);
  if (type.kind === 'double' && SPECIAL_DOUBLES.has(value)) return SPECIAL_DOUBLES.get(value) as number;
  if (type.kind === 'boolean' && /^[01]$/.test(value)) return value === '1';
  const isDate = type.kind === 'date' && datatype === `${XSD}date`;
  const cell = isBlank(term)
    ? undefined
    : parseValue(isDate ? value.replace(/(Z|[+-]\d\d:\d\d)$/, '') : value, type);
  const bound =
    type.kind === 'integer' ? 2n ** 63n : type.kind === 'decimal' ? 10n ** BigInt(type.precision) : undefined;
  const minValue = bound && (type.kind === 'integer' ? -bound : 1n - bound);
  if (
    cell !== undefined &&
    !(bound && ((cell as bigint) >= bound || (cell as bigint) < (minValue as bigint)))
  )
    return cell;
  throw new HifunError(
    'bad_value',
    `?${name} is ${term.slice(0, 200)}, which is no ${formatTypeName(type)}`,
    {
      place,
    },
  );
}
