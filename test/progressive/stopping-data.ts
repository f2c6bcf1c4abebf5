import { join } from 'node:path';
import { openDataset } from '../../harness/ingest/open-dataset.ts';
import type { Snapshot } from '../../harness/modes/progressive/snapshot.ts';
import { createParquetDirectory } from './support.ts';

const SALE_COUNT = 120_000;

/**
 * Sales whose stored columns all look regular, with features that a small sample misses: 12 rows of the kind `bulk`,
 * 3 of the region `rare`, 2 with a NULL channel, 6 with a tiny divisor, 1 with NaN, and 12 of account 0, which has 2,000 payments
 * and a large factor. Shops have nearly equal totals, tiers clearly different ones, and brands follow a power law.
 */
export async function openStoppingDataset() {
  const directory = await createParquetDirectory(
    {
      sale: `SELECT n AS id, 90 + floor(draw(n, 1) * 21)::BIGINT AS amount, 90 + floor(draw(n, 2) * 21)::BIGINT AS cost,
          CASE WHEN n % 10000 = 7 THEN 'bulk' ELSE 'unit' END AS kind,
          CASE WHEN n % 40000 = 11 THEN 'rare' WHEN n % 2 = 0 THEN 'north' ELSE 'south' END AS region,
          CASE WHEN n % 60000 = 13 THEN NULL ELSE n % 3 END AS channel,
          CASE WHEN n % 20000 = 17 THEN 1e-5 ELSE 0.5 + draw(n, 3) END::DOUBLE AS divisor,
          CASE WHEN n % 10000 = 19 THEN 0 ELSE 1 + n % 50 END AS account,
          floor(draw(n, 4) * 6)::BIGINT AS shop, floor(draw(n, 5) ** 3 * 3)::BIGINT AS tier,
          floor(1 / draw(n, 6))::BIGINT AS brand, n // 4 AS basket, 1 AS quantity, (n % 2)::BIGINT AS side,
          CASE WHEN n = 23 THEN 'NaN'::DOUBLE ELSE draw(n, 7) END AS reading,
          TIMESTAMP '2020-01-01' + to_minutes(n * 13) AS sold_at
        FROM range(${SALE_COUNT}) t(n)`,
      account: `SELECT n AS account_id, CASE WHEN n = 0 THEN 8000 ELSE 1 END AS factor, n % 2 AS sector,
          CASE WHEN n = 0 THEN 'internal' WHEN n > 50 THEN 'dormant' ELSE 'active' END AS status FROM range(60) t(n)`,
      payment: 'SELECT CASE WHEN n < 2000 THEN 0 ELSE n - 1999 END AS payer FROM range(2050) t(n)',
      // No key is frequent enough to show in sampled statistics.
      refund: `SELECT CASE WHEN n < 150 THEN 19 ELSE n END AS refunded_id FROM range(${SALE_COUNT * 3}) t(n) WHERE n < 150 OR n % 20 = 0 OR n >= ${SALE_COUNT}`,
    },
    {
      'dataset.yaml': `name: stopping
tables:
  sale: { path: sale.parquet, primaryKey: id }
  account: { path: account.parquet, primaryKey: account_id }
  payment: { path: payment.parquet }
  refund: { path: refund.parquet }`,
    },
  );
  return openDataset(join(directory, 'dataset.yaml'));
}

/** The largest relative error of a cell; infinite if a row is missing, extra or, with `isOrdered`, out of order. */
export function computeActualError(snapshot: Snapshot, exact: Snapshot, isOrdered: boolean) {
  const isEstimated = snapshot.columns.map((name) => snapshot.estimated.includes(name));
  const encodeKey = (row) => JSON.stringify(row.filter((_, index) => !isEstimated[index]));
  const [actualRows, expectedRows] = [snapshot, exact].map(({ rows }) =>
    isOrdered ? rows : rows.toSorted((left, right) => encodeKey(left).localeCompare(encodeKey(right))),
  );
  if (actualRows.map(encodeKey).join() !== expectedRows.map(encodeKey).join())
    return Number.POSITIVE_INFINITY;
  const errors = actualRows.flatMap((row, rowIndex) =>
    row.map((cell, index) =>
      isEstimated[index] ? Math.abs(Number(cell) / Number(expectedRows[rowIndex][index]) - 1) : 0,
    ),
  );
  return Math.max(0, ...errors);
}
