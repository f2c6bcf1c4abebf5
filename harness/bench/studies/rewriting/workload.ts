import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Dataset } from '../../../catalog/dataset.ts';
import { ensureCachedDirectory } from '../../../common/cached-directory.ts';
import { getCodeDigest } from '../../../common/code-digest.ts';
import { computeCacheKey } from '../../../common/hash.ts';
import { resolveCachePath } from '../../../common/paths.ts';
import { formatCentsAsDecimal } from '../../../ingest/generators/sql-random.ts';
import { createSyntheticGenerator, formatIdRange } from '../../../ingest/generators/synthetic.ts';
import { openDataset } from '../../../ingest/open-dataset.ts';
import type { Rule } from '../../../modes/rewriting/rules.ts';
import type { StudyContext } from '../study.ts';

const GENERATOR_VERSION = 1;
const DIGIT_COLUMNS = ['day', 'hour', 'till', 'clerk', 'tender'];
const ATTRIBUTE_CARDINALITIES = { region: 4, kind: 8, owner: 12, size: 16, city: 32 };

const createScript = (queries: readonly string[]): string => `from sale\n${queries.join('\n')}`;

/** Five queries for each rule, which have only that rule's precondition in common. */
export const QUERY_SETS: Readonly<Record<Rule, string>> = {
  CGMRR: createScript(
    ['sum', 'min', 'max', 'count', 'avg'].map((operation) => `(branch, quantity, ${operation})`),
  ),
  CGRR: createScript(
    ['quantity, sum', 'price, min', 'weight, max', 'rebate, count', 'minutes, avg'].map(
      (pair) => `(branch, ${pair})`,
    ),
  ),
  CMORR: createScript(DIGIT_COLUMNS.map((key) => `(${key}, quantity, sum)`)),
  BRR: createScript(Object.keys(ATTRIBUTE_CARDINALITIES).map((key) => `(${key} ° branch, quantity, sum)`)),
};

const DESCRIPTOR = {
  name: 'sales',
  tables: {
    branch: { path: 'branch.parquet', primaryKey: 'id' },
    sale: { path: 'sale.parquet', references: { branch: 'branch.id' } },
  },
};

/**
 * Synthetic sales in random order at `keyCount` branches. DIGIT_COLUMNS together also have `keyCount` distinct
 * values.
 */
export async function openSalesDataset(
  { run, resources, onProgress }: StudyContext,
  rowCount: number,
  keyCount: number,
): Promise<Dataset> {
  const { seed } = run.info.manifest;
  const radix = Math.ceil(keyCount ** (1 / DIGIT_COLUMNS.length) - 1e-9);
  const generator = createSyntheticGenerator('sales', GENERATOR_VERSION, (random) => {
    const attributes = Object.entries(ATTRIBUTE_CARDINALITIES).map(
      ([name, count]) => `${random.drawInteger(name, 1, count)} AS ${name}`,
    );
    const digits = DIGIT_COLUMNS.map(
      (name, digitIndex) => `(branch - 1) // ${radix ** digitIndex} % ${radix} AS "${name}"`,
    );
    return {
      branch: `SELECT id, ${attributes.join(', ')} FROM ${formatIdRange(keyCount)}`,
      sale: `
        SELECT branch, ${digits.join(', ')}, ${random.drawInteger('quantity', 1, 100)} AS quantity,
          ${formatCentsAsDecimal(random.drawInteger('price', 99, 50_000))} AS price, ${random.drawInteger('weight', 1, 5000)} AS weight,
          CASE WHEN ${random.drawBoolean('has rebate', 30)} THEN ${random.drawInteger('rebate', 1, 20)} END AS rebate,
          ${random.drawInteger('minutes', 1, 60)} AS minutes
        FROM (SELECT id, ${random.drawInteger('branch', 1, keyCount)} AS branch FROM ${formatIdRange(rowCount)})`,
    };
  });
  const directory = await ensureCachedDirectory(
    resolveCachePath(
      'generated',
      `sales-${computeCacheKey([getCodeDigest(import.meta.url), rowCount, keyCount, seed])}`,
    ),
    async (temporaryDirectory) => {
      await generator.generate(temporaryDirectory, { scale: 1, seed }, { resources, onProgress });
      await writeFile(join(temporaryDirectory, 'dataset.json'), JSON.stringify(DESCRIPTOR));
    },
  );
  return openDataset(join(directory, 'dataset.json'), { resources, onProgress });
}
