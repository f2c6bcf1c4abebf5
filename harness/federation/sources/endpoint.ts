import { canonicalizeRows } from '../canonical.ts';
import { collectRows, type RowStream } from '../streams.ts';
import {
  INTERNAL_PREFIX,
  isBlank,
  isVariable,
  parseNumber,
  type Row,
  type Term,
  type Triple,
  unique,
} from '../terms.ts';
import { DIALECT_TEST, type Dialect, detectDialect } from './dialect.ts';
import { EndpointClient, RowLimitError } from './endpoint-client.ts';
import { createKeyBatch, groupCompatibleKeys } from './key-batch.ts';
import type { MemberHttpClient } from './member-http-client.ts';
import { createMemorySource } from './memory.ts';
import { isSendable, OBJECT_VARIABLE } from './restricted-sparql.ts';
import {
  canSend,
  formatPattern,
  isTooLarge,
  type PerformanceProfile,
  type Session,
  type Source,
  type Statistics,
  substituteVariables,
} from './source.ts';

/** Maximum matches that a probe reads. A count that reaches it is multiplied by the factor below. */
const SAMPLE_ROWS = 50_000;
const SAMPLE_EXTRAPOLATION_FACTOR = 20;
const INITIAL_BATCH_SIZE = 256;
const MAX_BATCH_SIZE = 2048;
/** Batches grow while their time minus latency is below this, and shrink above four times this. */
const TARGET_BATCH_MS = 200;
const PATTERN_INDEX = `${INTERNAL_PREFIX}part`;

/** A SPARQL 1.1 endpoint. */
export class EndpointSource implements Source {
  readonly kind = 'SPARQL endpoint';
  readonly name: string;
  readonly #httpClient: MemberHttpClient;
  readonly #client: EndpointClient;
  #batchSize = INITIAL_BATCH_SIZE;
  #maxBatchSize = MAX_BATCH_SIZE;
  #isDialectKnown = false;

  constructor(httpClient: MemberHttpClient) {
    this.name = httpClient.member;
    this.#httpClient = httpClient;
    this.#client = new EndpointClient(httpClient);
  }

  getProfile(): PerformanceProfile {
    const rowLimit = this.#client.rowLimit;
    return {
      latencyMs: this.#httpClient.latencyMs,
      keysPerRequest: this.#batchSize,
      rowsPerRequest: rowLimit ?? Infinity,
      rowLimit,
    };
  }

  getDialect(): Dialect {
    return this.#client.dialect;
  }

  /** One request, whose answer is one row, so that no row limit can cut it. A second follows if the dialect spells the patterns otherwise. */
  async probe(patterns: readonly Triple[], session: Session): Promise<Statistics[]> {
    const formatPatterns = (): string[] =>
      patterns.map((pattern) =>
        // Until the dialect is known, a literal that one of them cannot parse would fail the request.
        !this.#isDialectKnown && !isSendable(pattern[2])
          ? 'FILTER(false)'
          : formatPattern([this], this.#generalizePattern(pattern)),
      );
    const texts = formatPatterns();
    const parts = patterns.map((pattern, index) => {
      const counts = pattern.flatMap((term, position) =>
        isVariable(term)
          ? `(COUNT(DISTINCT ${term}) AS ?d${index}_${position}) (SUM(IF(isBlank(${term}), 1, 0)) AS ?b${index}_${position})`
          : [],
      );
      return `{ SELECT (COUNT(*) AS ?n${index}) ${counts.join(' ')} { SELECT * { ${texts[index]} } LIMIT ${SAMPLE_ROWS} } }`;
    });
    const {
      rows: [row = {}],
      server,
    } = await this.#client.sendQuery(`SELECT * { ${parts.join(' ')} ${DIALECT_TEST} }`, session);
    this.#client.dialect = detectDialect(row, server);
    this.#isDialectKnown = true;
    if (formatPatterns().some((text, index) => text !== texts[index])) return this.probe(patterns, session);
    return patterns.map((pattern, index) => {
      const rows = parseNumber(row[`?n${index}`]);
      if (Number.isNaN(rows)) throw this.#httpClient.createError('gave no count in answer to a probe');
      const factor = rows < SAMPLE_ROWS ? 1 : SAMPLE_EXTRAPOLATION_FACTOR;
      return {
        rows: rows * factor,
        distinct: pattern.map((_, position) => parseNumber(row[`?d${index}_${position}`]) * factor || 1),
        blank: pattern.map((_, position) => parseNumber(row[`?b${index}_${position}`]) > 0),
      };
    });
  }

  async *match(pattern: Triple, keys: readonly Row[] | undefined, session: Session): RowStream {
    const generalized = this.#generalizePattern(pattern);
    for await (const rows of this.select(
      formatPattern([this], generalized),
      unique(generalized.filter(isVariable)),
      keys,
      session,
    ))
      yield await this.#filterByObject(pattern, rows);
  }

  async *select(
    text: string,
    variables: readonly Term[],
    keys: readonly Row[] | undefined,
    session: Session,
  ): RowStream {
    if (!keys) return yield* this.#client.selectAll(text, variables, session);
    // A blank node comes from another document, and so matches nothing here.
    const sendableKeys = keys.filter((key) => !Object.values(key).some(isBlank));
    if (sendableKeys.length === 0) return;
    let blankResponseCount = 0;
    for await (const rows of this.#selectByKeys(text, variables, sendableKeys, session)) {
      if (this.#client.hasUnstableBlankNodes(rows) && ++blankResponseCount > 1)
        throw this.#httpClient.createError(
          `needs several responses for ${sendableKeys.length} join keys, and its blank node labels differ between responses`,
          'truncated',
          "Narrow the query, or raise the endpoint's limit.",
        );
      yield rows;
    }
  }

  async selectOnce(text: string, variables: readonly Term[], session: Session): Promise<Row[]> {
    return (await this.#client.selectOnce(text, variables, session)).rows;
  }

  snapshot(patterns: readonly Triple[]): Source {
    return createMemorySource(
      this.name,
      `${this.kind}, in one response with its other patterns that have blank nodes`,
      async (session) => {
        const generalized = patterns.map((pattern) => this.#generalizePattern(pattern));
        const text = generalized
          .map(
            (pattern, index) =>
              `{ { ${formatPattern([this], pattern)} } BIND(${index} AS ${PATTERN_INDEX}) }`,
          )
          .join(' UNION ');
        const rows = await collectRows(
          this.#client.selectAll(
            text,
            [...unique(generalized.flat().filter(isVariable)), PATTERN_INDEX],
            session,
          ),
        );
        const triples = patterns.map(async (pattern, index) => {
          const matches = await this.#filterByObject(
            pattern,
            rows.filter((row) => parseNumber(row[PATTERN_INDEX]) === index),
          );
          return matches.map((row) => substituteVariables(pattern, row));
        });
        return (await Promise.all(triples)).flat();
      },
    );
  }

  /** The pattern with a variable in place of an object that the endpoint cannot parse. */
  #generalizePattern([subject, predicate, object]: Triple): Triple {
    return [subject, predicate, canSend(this, object) ? object : OBJECT_VARIABLE];
  }

  /** The solutions of `pattern` among those of its generalization. */
  async #filterByObject([, , object]: Triple, rows: readonly Row[]): Promise<readonly Row[]> {
    if (canSend(this, object)) return rows;
    const valueVariables = new Map([[OBJECT_VARIABLE, this.#client.dialect.mergesIntegerTypes]]);
    const [expected, ...candidates] = await canonicalizeRows(
      [{ [OBJECT_VARIABLE]: object }, ...rows],
      valueVariables,
    );
    return candidates
      .filter((row) => row[OBJECT_VARIABLE] === expected[OBJECT_VARIABLE])
      .map(({ [OBJECT_VARIABLE]: _, ...row }) => row);
  }

  /** A batch that is too large for the endpoint, or whose answer is, is sent again in halves. */
  async *#selectByKeys(
    text: string,
    variables: readonly Term[],
    keys: readonly Row[],
    session: Session,
  ): RowStream {
    const groups = groupCompatibleKeys(keys, this.#client.dialect);
    if (groups.length > 1) {
      for (const group of groups) yield* this.#selectByKeys(text, variables, group, session);
      return;
    }
    const half = Math.ceil(keys.length / 2);
    const batch = createKeyBatch(keys, this.#client.dialect);
    const pattern = `${batch.valuesText} { ${text} }`;
    const selectedVariables = [...variables, ...batch.extraVariables];
    if (!batch.isOversized) {
      try {
        const { rows, ms } = await this.#client.selectOnce(pattern, selectedVariables, session);
        const processingMs = ms - this.#httpClient.latencyMs;
        if (processingMs > 4 * TARGET_BATCH_MS) this.#batchSize = Math.min(this.#batchSize, half);
        else if (processingMs < TARGET_BATCH_MS)
          this.#batchSize = Math.min(this.#maxBatchSize, Math.max(this.#batchSize, 2 * keys.length));
        return yield await batch.selectMatches(rows);
      } catch (error) {
        if (keys.length === 1 && error instanceof RowLimitError) {
          for await (const rows of this.#client.selectPartitioned(pattern, selectedVariables, session, error))
            yield await batch.selectMatches(rows);
          return;
        }
        if (!isTooLarge(error) || keys.length === 1) throw error;
      }
    }
    this.#maxBatchSize = Math.min(this.#maxBatchSize, half);
    this.#batchSize = Math.min(this.#batchSize, half);
    for (const part of [keys.slice(0, half), keys.slice(half)])
      yield* this.#selectByKeys(text, variables, part, session);
  }
}
