import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { withSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import type { GeneratorOptions } from './generator.ts';
import { formatCentsAsDecimal, HASH32_MACRO, PERMUTATION_PRIME, SqlRandom } from './sql-random.ts';
import { writeTable } from './write-table.ts';

const RANDOM_RANGE = 2 ** 31;
const MAX_QUANTITY = 50;
const DISCOUNT_COUNT = 11;

export type TpchCounts = Readonly<Record<'supplier' | 'part' | 'customer' | 'orders', number>>;

/**
 * Resamples each order's customer, and each line's part, quantity and discount, from a Zipf distribution. Suppliers and
 * prices are recomputed by the formulas of TPC-H 4.2.3, so foreign keys and totals stay valid.
 */
export function skewTpch(
  directory: string,
  { supplier, part, customer }: TpchCounts,
  { seed, skew }: { readonly seed: number; readonly skew: number },
  { resources, onProgress }: GeneratorOptions,
): Promise<void> {
  const random = new SqlRandom(seed);
  const getTableFile = (table: string): string => join(directory, `${table}.parquet`);
  const formatScan = (table: string): string => formatParquetScan([getTableFile(table)]);
  /** Joins a Zipf-distributed `<name>.rank` from 1 to `count`. The weights are integers, so their sums are exact. */
  const formatZipfJoin = (name: string, count: number): string => `
    ASOF JOIN (
      SELECT rank, (sum(weight) OVER (ORDER BY rank) - weight) / sum(weight) OVER () * ${RANDOM_RANGE} AS low
      FROM (SELECT rank, ceil(${2 ** 50} / pow(rank, ${skew}))::BIGINT AS weight FROM range(1, ${count + 1}) AS _(rank))
    ) AS ${name} ON ${random.drawInteger(name, 1, RANDOM_RANGE)}::DOUBLE > ${name}.low`;
  const stride = `(${Math.trunc(supplier / 4)} + (partkey - 1) // ${supplier})`;
  // Every third customer has no order.
  const buyerCount = customer - Math.trunc(customer / 3);

  const linesSql = `
    SELECT id, orderkey, tax, 1 + part.rank * ${PERMUTATION_PRIME} % ${part} AS partkey,
      1 + (partkey + ${random.drawInteger('supplier', 0, 3)} * ${stride}) % ${supplier} AS suppkey,
      quantity.rank AS units, discount.rank - 1 AS percent,
      units * (90000 + partkey // 10 % 20001 + 100 * (partkey % 1000)) AS cents
    FROM (SELECT 8 * l_orderkey + l_linenumber AS id, l_orderkey AS orderkey, (l_tax * 100)::INTEGER AS tax FROM ${formatScan('lineitem')})
    ${formatZipfJoin('part', part)} ${formatZipfJoin('quantity', MAX_QUANTITY)} ${formatZipfJoin('discount', DISCOUNT_COUNT)}`;
  const formatMoney = (cents: string): string => `${formatCentsAsDecimal(cents)}::DECIMAL(15, 2)`;
  const selects = {
    lineitem: `
      SELECT plain.* REPLACE (partkey AS l_partkey, suppkey AS l_suppkey, ${formatMoney('units * 100')} AS l_quantity,
        ${formatMoney('cents')} AS l_extendedprice, ${formatMoney('percent')} AS l_discount)
      FROM ${formatScan('lineitem')} AS plain POSITIONAL JOIN lines`,
    orders: `
      SELECT plain.* REPLACE (1 + buyer + buyer // 2 AS o_custkey, ${formatMoney('total')} AS o_totalprice)
      FROM ${formatScan('orders')} AS plain POSITIONAL JOIN totals`,
  };
  const totalsSql = `
    SELECT total, customer.rank * ${PERMUTATION_PRIME} % ${buyerCount} AS buyer
    FROM (SELECT orderkey AS id, sum(cents * (100 - percent) // 100 * (100 + tax) // 100) AS total FROM lines GROUP BY 1)
    ${formatZipfJoin('customer', buyerCount)}`;
  return withSession(
    async (session) => {
      onProgress?.('Skewing orders and lineitem');
      await session.run(HASH32_MACRO);
      await session.run(`CREATE TABLE lines AS ${linesSql} ORDER BY id`);
      await session.run(`CREATE TABLE totals AS ${totalsSql} ORDER BY id`);
      for (const [table, select] of Object.entries(selects)) {
        await writeTable(session, directory, 'skewed', select);
        await rename(getTableFile('skewed'), getTableFile(table));
      }
    },
    { resources },
  );
}
