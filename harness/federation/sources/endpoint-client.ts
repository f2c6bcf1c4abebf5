import { getErrorMessage } from '../../common/errors.ts';
import type { RowStream } from '../streams.ts';
import {
  INTERNAL_PREFIX,
  isBlank,
  type JsonTerm,
  parseJsonBinding,
  parseNumber,
  type Row,
  type Term,
} from '../terms.ts';
import { type Dialect, STANDARD_DIALECT } from './dialect.ts';
import type { MemberHttpClient } from './member-http-client.ts';
import { ALL_HASHES, formatPartition, MAX_PARTITIONS, splitHashRange } from './partitions.ts';
import { formatExactColumns, restoreLiterals } from './restricted-sparql.ts';
import { type Session, SourceError } from './source.ts';

/** Virtuoso's blank node labels hold across responses. */
const STABLE_LABEL = 'nodeID://';
const TRUNCATION_ADVICE = "Narrow the query, or raise the endpoint's limit.";
const END_MARKER = `${INTERNAL_PREFIX}end`;

interface QueryResponse {
  readonly rows: Row[];
  readonly ms: number;
  /** The Server header. */
  readonly server: string | null;
}

/** A response that ended at the endpoint's row limit. */
export class RowLimitError extends SourceError {
  constructor(member: string, rowCount: number) {
    super(member, `cut its answer off after ${rowCount} rows`, 'truncated', TRUNCATION_ADVICE);
  }
}

let responseCount = 0;

/** The query for a pattern. Its last row is a marker, which an endpoint that cuts its answer off leaves out. */
export function formatSelectQuery(pattern: string, variables: readonly Term[], dialect: Dialect): string {
  const columns = [...variables, END_MARKER, ...(dialect.isRestricted ? formatExactColumns(variables) : [])];
  // Virtuoso answers the branches of a UNION in order, and sorting makes a lookup of strings 5 times slower.
  const order = dialect.isRestricted ? '' : ` ORDER BY ${END_MARKER}`;
  return `SELECT ${columns.join(' ')} { { ${pattern} } UNION { BIND(1 AS ${END_MARKER}) } }${order}`;
}

/** SPARQL protocol client for one endpoint. It detects truncated responses. */
export class EndpointClient {
  dialect = STANDARD_DIALECT;
  /** The number of rows after which a response was last cut off. */
  rowLimit?: number;
  readonly #httpClient: MemberHttpClient;
  readonly #stableScope = `r${responseCount++}_`;

  constructor(httpClient: MemberHttpClient) {
    this.#httpClient = httpClient;
  }

  /** All solutions of a pattern: in one response, or in hash partitions if they exceed the row limit. */
  async *selectAll(text: string, variables: readonly Term[], session: Session): RowStream {
    try {
      yield (await this.selectOnce(text, variables, session)).rows;
    } catch (error) {
      if (!(error instanceof RowLimitError)) throw error;
      yield* this.selectPartitioned(text, variables, session, error);
    }
  }

  /** Throws `truncation` where partitions cannot give the whole answer. */
  async *selectPartitioned(
    text: string,
    variables: readonly Term[],
    session: Session,
    truncation: Error,
  ): RowStream {
    const expectedCount = await this.#countRows(text, session);
    // The factor allows for skew in partition sizes.
    const partitionCount = Math.ceil((1.25 * expectedCount) / (this.rowLimit as number));
    if (!(partitionCount <= MAX_PARTITIONS)) throw truncation;
    const ranges = splitHashRange(ALL_HASHES, Math.max(2, partitionCount));
    let rowCount = 0;
    for (let range = ranges.pop(); range; range = ranges.pop()) {
      const { rows } = await this.selectOnce(
        formatPartition(text, variables, range),
        variables,
        session,
      ).catch((error: unknown) => {
        if (!(error instanceof RowLimitError) || range.end - range.start === 1) throw error;
        ranges.push(...splitHashRange(range, 2));
        return { rows: [] };
      });
      // One blank node would get two labels in two partitions.
      if (this.hasUnstableBlankNodes(rows)) throw truncation;
      rowCount += rows.length;
      yield rows;
    }
    if (rowCount !== expectedCount)
      throw this.#httpClient.createError(
        `gave ${rowCount} rows in partitions, but counts ${expectedCount}`,
        'truncated',
        TRUNCATION_ADVICE,
      );
  }

  /** All solutions of a pattern in one response, or a failure. */
  async selectOnce(pattern: string, variables: readonly Term[], session: Session): Promise<QueryResponse> {
    const answer = await this.sendQuery(formatSelectQuery(pattern, variables, this.dialect), session);
    const rows = this.dialect.isRestricted ? answer.rows.map(restoreLiterals) : answer.rows;
    const responseRowCount = rows.length;
    const end = rows.findLastIndex((row) => row[END_MARKER]);
    if (end < 0) throw this.#recordRowLimit(responseRowCount);
    rows.splice(end, 1);
    // From an endpoint that ignores the order, the marker proves nothing.
    if (end < rows.length && (await this.#countRows(pattern, session)) !== rows.length)
      throw this.#recordRowLimit(responseRowCount);
    return { ...answer, rows };
  }

  /** Whether `rows` hold a blank node whose label is valid for one response only. */
  hasUnstableBlankNodes(rows: readonly Row[]): boolean {
    const isUnstable = (term?: Term): boolean => isBlank(term) && !term?.startsWith(`_:${this.#stableScope}`);
    return rows.some((row) => Object.values(row).some(isUnstable));
  }

  async #countRows(pattern: string, session: Session): Promise<number> {
    const [row] = (await this.sendQuery(`SELECT (COUNT(*) AS ${END_MARKER}) { ${pattern} }`, session)).rows;
    return parseNumber(row?.[END_MARKER]);
  }

  async sendQuery(query: string, session: Session): Promise<QueryResponse> {
    const httpClient = this.#httpClient;
    const { text, headers, ms } = await httpClient.send(
      httpClient.address.href,
      'application/sparql-results+json',
      session,
      new URLSearchParams({ query }),
    );
    // Virtuoso answers 200 with what it has when its time or its row limit is reached.
    if (headers.get('x-sql-state') === 'S1TAT')
      throw httpClient.createError('cut its answer off at its time limit', 'truncated', TRUNCATION_ADVICE);
    const responseScope = `r${responseCount++}_`;
    let rows: Row[];
    try {
      const bindings: Record<string, JsonTerm>[] = JSON.parse(text).results.bindings;
      const hasStableLabels =
        this.dialect.isRestricted &&
        bindings.every((binding) =>
          Object.values(binding).every(
            ({ type, value }) => type !== 'bnode' || value.startsWith(STABLE_LABEL),
          ),
        );
      rows = bindings.map((binding) =>
        parseJsonBinding(binding, hasStableLabels ? this.#stableScope : responseScope),
      );
    } catch (error) {
      throw httpClient.createError(
        `gave no complete SPARQL JSON results (${headers.get('content-type')}): ${getErrorMessage(error)}`,
      );
    }
    if (rows.length > 1 && rows.length >= Number(headers.get('x-sparql-maxrows') ?? Infinity))
      throw this.#recordRowLimit(rows.length);
    return { rows, ms, server: headers.get('server') };
  }

  #recordRowLimit(rowCount: number): RowLimitError {
    this.rowLimit = Math.max(1, rowCount);
    return new RowLimitError(this.#httpClient.member, rowCount);
  }
}
