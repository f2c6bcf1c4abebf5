import { type Dataset, type Graph, getStoredColumn, getTable, type Table } from '../../catalog/dataset.ts';
import {
  type EdgeSource,
  getLabelDirections,
  type RecursiveSearch,
  type SqlDialect,
  STANDARD_SQL,
} from '../../codegen/sql/dialect.ts';
import {
  createAnd,
  createCall,
  createCase,
  createCast,
  createEquality,
  createInfix,
  createJoin,
  createName,
  createRelation,
  createSelect,
  createToken,
  createUnion,
  type SqlCte,
  type SqlExpression,
} from '../../codegen/sql/syntax.ts';
import { isExactNumber, withWideArithmetic } from '../../codegen/sql/wide-arithmetic.ts';
import { formatValue } from '../../common/value-text.ts';
import { createDecimalType, DOUBLE, getDecimalScale, STRING } from '../../common/values.ts';
import { canExceedRange, isExactQuotient, MAX_ROW_COUNT } from '../../frontend/binder/overflow.ts';
import type { SearchEstimate } from '../../optimizer/cardinality/search.ts';
import type { TraversalNode } from '../../plan/nodes.ts';
import { DUCKDB_FUNCTIONS } from './functions.ts';

/** Measured costs in milliseconds. Only their ratios matter. */
const COST = {
  hop: 1.1,
  scannedVertex: 0.000008,
  recursion: 2.8,
  recursiveStep: 0.45,
  hashedVertex: 0.00006,
};
/** Up to this many keys, DuckDB probes an index and does not scan. */
const MAX_INDEX_PROBE_KEYS = 50;
/** The statement grows with the square of the hops. */
const MAX_UNROLLED_HOPS = 32;

/** DuckDB over the cached Parquet files, each a view. */
export const DUCKDB_ON_FILES: SqlDialect = {
  ...STANDARD_SQL,
  functions: DUCKDB_FUNCTIONS,
  joinFence: createCall('random'),
  aggregate(func, operand, type, call): SqlExpression {
    const result = call(func, operand);
    // A sum of decimals is checked only against 128 bits, and an addition against 38 digits.
    const needsCheck =
      func === 'sum' && type.kind === 'decimal' && canExceedRange(10 ** type.precision * MAX_ROW_COUNT, type);
    return needsCheck ? createInfix(result, '+', 0) : result;
  },
  castToNearestDouble(operand, from): SqlExpression {
    const parsed = createCast(createCast(operand, STRING), DOUBLE);
    if (!isExactQuotient(0, from)) return parsed;
    const limit = formatValue(from.kind === 'integer' ? 2n ** 63n - 1n : Number.MAX_SAFE_INTEGER, from);
    const isExact = createAnd([
      createInfix(operand, '>=', createToken(`-${limit}`)),
      createInfix(operand, '<=', createToken(limit)),
    ]);
    return createCase([[isExact, createCast(operand, DOUBLE)]], parsed);
  },
  existenceJoins: { semi: 'SEMI JOIN', anti: 'ANTI JOIN' },
  recursion: { hasKeys: true, isBetter: isRecursionBetter, define: defineKeyedSearch },
};

/** DuckDB over its own store, which has a row for each vertex and label, with the neighbors as lists. */
export const DUCKDB_ON_STORE: SqlDialect = {
  ...DUCKDB_ON_FILES,
  findUndirectedTable: (dataset, table, columns) =>
    listUndirectedTables(dataset).find(
      (copy) =>
        copy.table.storedName === table && columns.includes(copy.source) && columns.includes(copy.target),
    )?.name,
  getEdgeSources: (node, graph) =>
    getLabelDirections(node, graph).map(([label, directions]): EdgeSource => {
      const lists = directions.map((direction) =>
        createName(direction === 'OUT' ? 'e.outgoing' : 'e.incoming'),
      );
      const neighbor = createCall(
        'unnest',
        lists.length > 1 ? createCall('list_concat', ...lists) : lists[0],
      );
      return {
        table: getNeighborTableName(graph, label),
        vertex: createName('e.vertex'),
        neighbor,
        where: [],
      };
    }),
};

/** `dialect` for a second attempt after an overflow. Sums have no limit until their last row is added. */
export function withWideNumbers(dialect: SqlDialect): SqlDialect {
  const wide = withWideArithmetic(dialect, { integerType: 'HUGEINT' });
  return {
    ...wide,
    cast: (operand, from, to) =>
      to.kind === 'integer' ? createCast(operand, 'HUGEINT') : wide.cast(operand, from, to),
    aggregate(func, operand, type, call): SqlExpression {
      if ((func !== 'sum' && func !== 'avg') || !isExactNumber(type))
        return wide.aggregate(func, operand, type, call);
      const scale = getDecimalScale(type);
      const unscaled = createCast(createCall('replace', createCast(operand, STRING), '.', ''), 'BIGNUM');
      const digits = createCast(call('sum', unscaled), STRING);
      if (func === 'avg')
        return createInfix(
          createCast(createInfix(digits, '||', `e-${scale}`), DOUBLE),
          '/',
          call('count', operand),
        );
      if (type.kind === 'integer') return createCast(digits, 'HUGEINT');
      return createInfix(
        createCast(digits, createDecimalType(38, 0)),
        '*',
        createCast(`1e-${scale}`, createDecimalType(38, scale)),
      );
    },
  };
}

export interface UndirectedTable {
  readonly name: string;
  readonly table: Table;
  /** The stored names of the endpoints. */
  readonly source: string;
  readonly target: string;
}

/** The edge tables between vertices of one table. A reference is left out: it would copy the vertices twice. */
export function listUndirectedTables(dataset: Dataset): UndirectedTable[] {
  const copies = dataset.propertyGraph.edgeTables.flatMap((edges) => {
    const { vertexTable } = edges.source;
    if (vertexTable !== edges.target.vertexTable || vertexTable === edges.table) return [];
    const table = getTable(dataset, edges.table);
    const [source, target] = [edges.source, edges.target].map(
      ({ column }) => getStoredColumn(table, column).storedName,
    );
    return source === target
      ? []
      : [{ name: `_undirected ${table.storedName} ${source} ${target}`, table, source, target }];
  });
  return [...new Map(copies.map((copy) => [copy.name, copy])).values()];
}

export function getNeighborTableName(graph: Graph, label: number): string {
  return `_neighbors_${label}_${graph.storedName}`;
}

/**
 * A recursive CTE hashes every edge once and then has cheap steps. Unrolled hops read only the edges that they need.
 */
function isRecursionBetter(node: TraversalNode, { frontiers }: SearchEstimate, graph: Graph): boolean {
  if (node.maxHops > MAX_UNROLLED_HOPS) return true;
  let vertexCount = 0;
  for (const [label] of getLabelDirections(node, graph)) {
    const { edgeCount, degrees } = graph.labelStatistics[label];
    vertexCount += edgeCount && (degrees.BOTH.activeShare * edgeCount) / degrees.OUT.mean;
  }
  const scanCount = frontiers.slice(0, node.maxHops).filter((size) => size > MAX_INDEX_PROBE_KEYS).length;
  const unrolledCost = node.maxHops * COST.hop + scanCount * vertexCount * COST.scannedVertex;
  return (
    COST.recursion + vertexCount * COST.hashedVertex + (frontiers.length - 1) * COST.recursiveStep <
    unrolledCost
  );
}

function defineKeyedSearch({ name, starts, edges, maxHops }: RecursiveSearch): SqlCte[] {
  const distance = createName('f.distance');
  const steps = edges.map(({ table, vertex, neighbor, where }) => {
    const from = createJoin(
      createRelation(name, 'f'),
      'JOIN',
      createRelation(table, 'e'),
      createInfix(vertex, '=', createName('f.vertex')),
    );
    return createSelect({ vertex: neighbor, distance }, from, {
      where: [createInfix(distance, '<', maxHops), ...where],
    });
  });
  const visited = createRelation({ kind: 'recurring', name }, 's');
  const unvisited = createJoin(
    createRelation(createUnion(steps), 'f'),
    'ANTI JOIN',
    visited,
    createEquality('s.vertex', 'f.vertex'),
  );
  const query = createUnion([
    createSelect({ vertex: createName('s.vertex'), distance: 0 }, createRelation(starts, 's')),
    createSelect({ vertex: createName('f.vertex'), distance: createInfix(distance, '+', 1) }, unvisited, {
      distinct: true,
    }),
  ]);
  return [{ name, query, evaluation: 'recursive', key: ['vertex'] }];
}
