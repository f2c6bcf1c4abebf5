import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureCachedStore } from '../../../catalog/cached-store.ts';
import { type Dataset, type Graph, getStoredColumn, getTable } from '../../../catalog/dataset.ts';
import type { Resources } from '../../../common/resources.ts';
import { ROW_ID } from '../../../plan/nodes.ts';
import {
  allocateShared,
  type Codes,
  computeOffsets,
  computeTranslation,
  concatCodes,
  createSequence,
  findReversibleRows,
  gatherCodes,
  isSequence,
  sortByCodes,
  viewCodes,
} from './arrays.ts';
import type { Arrays, StoreBuilder } from './build.ts';
import { buildEdgeLists } from './build-edges.ts';
import { type DictionaryData, openDictionary } from './dictionary.ts';
import { type LabelEdges, readEdges } from './edge-lists.ts';
import { readArray } from './read-array.ts';
import { describeEdgeSegment, getColumnSegmentName, getSegmentDirectory } from './segments.ts';
import {
  type Domain,
  getDomain,
  getKeyColumn,
  type IndexOrder,
  type RowSource,
  type Structure,
} from './structures.ts';

export type StructureData = Codes | DictionaryData;

/** Sorting fewer rows is faster than a round trip through the cache directory. */
const MIN_CACHED_INDEX_ROWS = 200_000;

/** A dataset's columns and indexes: built on first use, cached on disk, and loaded lazily. Calls must not overlap. */
export class Store {
  readonly dataset: Dataset;
  /** The total size of what is loaded. */
  loadedBytes = 0;
  /** Aborts a build. */
  signal?: AbortSignal;
  readonly #resources: Resources;
  readonly #loaded = new Map<string, object>();
  #countedBuffers = new WeakSet<object>();
  #builder?: StoreBuilder;

  constructor(dataset: Dataset, resources: Resources) {
    this.dataset = dataset;
    this.#resources = resources;
  }

  /** The structure, if an earlier `load` asked for it. */
  getLoaded(structure: Structure): StructureData | undefined {
    return this.#loaded.get(JSON.stringify(structure)) as StructureData | undefined;
  }

  async load(structure: Structure): Promise<StructureData> {
    const data = await this.#loadStructure(structure);
    this.#loaded.set(JSON.stringify(structure), data);
    return data;
  }

  #loadStructure(structure: Structure): Promise<StructureData> {
    switch (structure.kind) {
      case 'dictionary':
        return this.#loadDictionary(structure.domain);
      case 'codes':
        return this.#loadCodes(structure, structure.column);
      case 'positions':
        return this.#loadPositions(structure);
      case 'offsets':
        return this.#loadOffsets(structure.source, structure.column);
      case 'translation':
        return this.#memoize(['translation', structure.from, structure.to], async () =>
          computeTranslation(
            openDictionary(await this.#loadDictionary(structure.from)),
            openDictionary(await this.#loadDictionary(structure.to)),
          ),
        );
    }
  }

  loadEdges(graph: Graph, label: number): Promise<LabelEdges> {
    return this.#memoize(['edges', graph.name, label], async () => {
      const directory = await this.#ensureCached(describeEdgeSegment(graph, label).name, async () => {
        const positions = await this.#loadFilePositions(graph.vertexTable);
        const endpoints = await this.#build((builder) => builder.fetchEdges(graph, label));
        return buildEdgeLists(endpoints, positions, graph.labelStatistics[label].symmetric);
      });
      return readEdges(directory, graph, label, getTable(this.dataset, graph.vertexTable).rowCount);
    });
  }

  /** Closes the DuckDB session that a build opened, and with it frees its memory. */
  closeBuilder(): void {
    this.#builder?.session.close();
    this.#builder = undefined;
  }

  clear(): void {
    this.#loaded.clear();
    this.#countedBuffers = new WeakSet();
    this.loadedBytes = 0;
  }

  #loadDictionary(domain: Domain): Promise<DictionaryData> {
    return this.#memoize(['dictionary', domain], async (): Promise<DictionaryData> => {
      const table = getTable(this.dataset, domain.table);
      if (domain.column === ROW_ID) {
        const numbers = new Float64Array(new SharedArrayBuffer(8 * table.rowCount));
        numbers.set(createSequence(table.rowCount));
        return { encoding: 'number', numbers };
      }
      const directory = await this.#ensureCached(
        `dictionary-${getColumnSegmentName(this.dataset, domain.table, domain.column)}`,
        () => this.#build((builder) => builder.buildDictionary(domain)),
      );
      const { kind } = getStoredColumn(table, domain.column).type;
      if (existsSync(join(directory, 'numbers'))) {
        const numbers = new Float64Array(readArray(directory, 'numbers'));
        return { encoding: kind === 'boolean' ? kind : 'number', numbers };
      }
      return {
        encoding: kind === 'string' ? kind : 'bigint',
        bytes: new Uint8Array(readArray(directory, 'bytes')),
        offsets: new Uint32Array(readArray(directory, 'offsets')),
      };
    });
  }

  /** The stored position of each row of the table's file. */
  #loadFilePositions(tableName: string): Promise<Codes> {
    const table = getTable(this.dataset, tableName);
    const key = getKeyColumn(table);
    return this.#memoize(['file positions', tableName], async () =>
      key === ROW_ID ? createSequence(table.rowCount) : this.#loadCachedCodes(tableName, key),
    );
  }

  /** The key's codes are in file order, and any other column's in stored order. */
  async #loadCachedCodes(tableName: string, column: string): Promise<Codes> {
    const table = getTable(this.dataset, tableName);
    const name = `codes-${getColumnSegmentName(this.dataset, tableName, column)}`;
    const directory = await this.#ensureCached(name, async () => {
      const positions = column === getKeyColumn(table) ? undefined : await this.#loadFilePositions(tableName);
      const domain = getDomain(this.dataset, tableName, column);
      return {
        codes: await this.#build((builder) => builder.buildCodes(tableName, column, domain, positions)),
      };
    });
    return viewCodes(readArray(directory, 'codes'), table.rowCount);
  }

  #loadCodes({ source, order }: IndexOrder, column: string): Promise<Codes> {
    return this.#memoize(['codes', source, order, column], async () => {
      if (order.length === 0) return this.#readStoredCodes(source, column);
      const positions = await this.#loadPositions({ source, order });
      if (!source.undirected && column === getKeyColumn(getTable(this.dataset, source.table)))
        return positions;
      const codes = await this.#loadCodes({ source, order: [] }, column);
      return isSequence(positions) ? codes : gatherCodes(codes, positions);
    });
  }

  async #readStoredCodes({ table: tableName, undirected }: RowSource, column: string): Promise<Codes> {
    const table = getTable(this.dataset, tableName);
    if (undirected) {
      const load = (name: string): Promise<Codes> =>
        this.#loadCodes({ source: { table: tableName }, order: [] }, name);
      const rows = findReversibleRows(await load(undirected[0]), await load(undirected[1]));
      const opposite = undirected.includes(column) ? undirected[1 - undirected.indexOf(column)] : column;
      return concatCodes(await load(column), gatherCodes(await load(opposite), rows));
    }
    if (column === getKeyColumn(table)) return createSequence(table.rowCount);
    if (column !== ROW_ID) return this.#loadCachedCodes(tableName, column);
    const fileRows = allocateShared(table.rowCount);
    for (const [fileRow, position] of (await this.#loadFilePositions(tableName)).entries())
      fileRows[position] = fileRow;
    return fileRows;
  }

  #loadOffsets(source: RowSource, column: string): Promise<Int32Array> {
    return this.#memoize(['offsets', source, column], () =>
      this.#loadIndexArray('offsets', { source, order: [column] }, async () => {
        const codes = await this.#loadCodes({ source, order: [] }, column);
        const domain = getDomain(this.dataset, source.table, column);
        const domainTable = getTable(this.dataset, domain.table);
        let codeCount = getKeyColumn(domainTable) === domain.column ? domainTable.rowCount : 0;
        for (let row = 0; row < codes.length; row++) if (codes[row] >= codeCount) codeCount = codes[row] + 1;
        return computeOffsets(codes, codeCount);
      }),
    );
  }

  #loadPositions({ source, order }: IndexOrder): Promise<Int32Array> {
    return this.#memoize(['positions', source, order], () =>
      this.#loadIndexArray('positions', { source, order }, async () => {
        const [column, ...laterColumns] = order;
        const codes = await this.#loadCodes({ source, order: [] }, column);
        const offsets = await this.#loadOffsets(source, column);
        if (laterColumns.length === 0) return sortByCodes(codes, offsets);
        const positions = await this.#loadPositions({ source, order: laterColumns });
        return sortByCodes(gatherCodes(codes, positions), offsets, positions);
      }),
    );
  }

  async #loadIndexArray(
    kind: 'offsets' | 'positions',
    { source, order }: IndexOrder,
    compute: () => Promise<Int32Array>,
  ): Promise<Int32Array> {
    const table = getTable(this.dataset, source.table);
    if (table.rowCount < MIN_CACHED_INDEX_ROWS) return compute();
    const listIndexes = (columns: readonly string[] = []): number[] =>
      columns.map((column) => table.schema.findIndex(({ name }) => name === column));
    const name = `${kind}-${table.storedName}.${listIndexes(source.undirected)}.${listIndexes(order)}`;
    const directory = await this.#ensureCached(name, async () => ({ array: await compute() }));
    return new Int32Array(readArray(directory, 'array'));
  }

  #ensureCached(name: string, build: () => Promise<Arrays>): Promise<string> {
    return ensureCachedStore(this.dataset, getSegmentDirectory(name, this.dataset), async (directory) => {
      for (const [file, array] of Object.entries(await build()))
        await writeFile(join(directory, file), array);
    });
  }

  async #build<Result>(run: (builder: StoreBuilder) => Promise<Result>): Promise<Result> {
    // With everything cached, DuckDB is never loaded.
    this.#builder ??= await (await import('./build.ts')).StoreBuilder.open(this.dataset, this.#resources);
    const builder = this.#builder;
    return builder.session.runInterruptibly(this.signal, () => run(builder));
  }

  async #memoize<Data extends object>(
    keyParts: readonly unknown[],
    load: () => Promise<Data>,
  ): Promise<Data> {
    const key = JSON.stringify(keyParts);
    let data = this.#loaded.get(key) as Data | undefined;
    if (!data) {
      this.signal?.throwIfAborted();
      data = await load();
      this.#loaded.set(key, data);
      this.#countBytes(data);
    }
    return data;
  }

  #countBytes(data: unknown): void {
    if (!ArrayBuffer.isView(data)) {
      if (typeof data === 'object') for (const part of Object.values(data as object)) this.#countBytes(part);
    } else if (!this.#countedBuffers.has(data.buffer)) {
      this.#countedBuffers.add(data.buffer);
      this.loadedBytes += data.byteLength;
    }
  }
}
