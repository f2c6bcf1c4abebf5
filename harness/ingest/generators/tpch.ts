import { join } from 'node:path';
import { execa } from 'execa';
import { getErrorMessage, HifunError, InputError } from '../../common/errors.ts';
import { getDefaultResources } from '../../common/resources.ts';
import { withSession } from '../../duckdb/session.ts';
import { formatParquetScan } from '../readers/scan-sql.ts';
import { describeProducer, OUTPUT_MOUNT, recordProducer, runInContainer } from './container-program.ts';
import type { Generator, GeneratorOptions } from './generator.ts';
import { MAX_SKEW } from './parameters.ts';
import { skewTpch, type TpchCounts } from './tpch-skew.ts';

const PROGRAM = 'tpchgen-cli';
const INSTALL_SUGGESTION = `Install it with \`pip install ${PROGRAM}==4.0.0\`.`;
const MIN_SCALE = 0.01;
const MAX_SCALE = 10_000;
const PARTS_PER_SUPPLIER = 20;

export const tpch: Generator = {
  version: 1,
  parameterNames: ['scale', 'seed', 'skew'],
  getProvenance: ({ scale, seed, skew }, directory) =>
    `Synthetic data derived from TPC-H, at scale factor ${scale}` +
    `${skew ? `, skewed by a Zipf law of exponent ${skew} with seed ${seed}` : ''}.${describeProducer(directory)}`,
  async generate(directory, { scale, seed, skew = 0 }, options): Promise<void> {
    const counts = computeRowCounts(scale);
    if (!(skew >= 0 && skew <= MAX_SKEW))
      throw new InputError('invalid', `the skew is ${skew}, and must be from 0 to ${MAX_SKEW}`);
    const { threads } = options.resources ?? getDefaultResources();
    const command = ['parquet', `--scale-factor=${scale}`, `--num-threads=${threads}`, '--quiet'];
    const verify = (): Promise<void> => verifyCounts(directory, counts);
    const producer =
      (await runFromPath(command, directory, verify, options)) ??
      (await runFromImage(command, directory, verify, options));
    await recordProducer(directory, producer);
    if (skew > 0) await skewTpch(directory, counts, { seed, skew }, options);
  },
};

function computeRowCounts(scale: number): TpchCounts {
  if (!(scale >= MIN_SCALE && scale <= MAX_SCALE))
    throw new InputError('invalid', `the scale is ${scale}, and must be from ${MIN_SCALE} to ${MAX_SCALE}`);
  const scaleRowCount = (rows: number): number => Math.trunc(rows * scale);
  const [supplier, part] = [scaleRowCount(10_000), scaleRowCount(200_000)];
  // The keys of a part's four suppliers differ by a stride (TPC-H 4.2.3), and three strides can wrap to the first.
  const stride = supplier / 3 - Math.trunc(supplier / 4);
  if (supplier % 3 === 0 && stride <= Math.min(PARTS_PER_SUPPLIER, (part - 1) / supplier)) {
    throw new InputError('invalid', `at scale ${scale}, TPC-H's own formula repeats keys of partsupp`, {
      suggestion: 'Use scale 0.01, 0.02, or any scale from 0.025 up.',
    });
  }
  return { supplier, part, customer: scaleRowCount(150_000), orders: scaleRowCount(1_500_000) };
}

/** Undefined if the program is not installed. */
async function runFromPath(
  command: readonly string[],
  directory: string,
  verify: () => Promise<void>,
  { signal }: GeneratorOptions,
): Promise<string | undefined> {
  const version = await execa(PROGRAM, ['--version'], { reject: false });
  if (version.code === 'ENOENT') return undefined;
  try {
    await execa(PROGRAM, [...command, `--output-dir=${directory}`], { cancelSignal: signal });
    await verify();
  } catch (cause) {
    signal?.throwIfAborted();
    const reason = `${version.stdout || PROGRAM} did not write its data: ${getErrorMessage(cause)}`;
    throw new HifunError('generator_failed', reason, { cause });
  }
  return version.stdout;
}

function runFromImage(
  command: readonly string[],
  directory: string,
  verify: () => Promise<void>,
  options: GeneratorOptions,
): Promise<string> {
  const program = { image: { name: 'tpch' }, command: [...command, `--output-dir=${OUTPUT_MOUNT}`], verify };
  return runInContainer(program, directory, options).catch((cause: unknown) => {
    if (!(cause instanceof HifunError) || cause.code !== 'no_docker') throw cause;
    const reason = `TPC-H needs ${PROGRAM} on PATH, or else Docker (${cause.reason})`;
    throw new HifunError('no_generator', reason, { suggestion: INSTALL_SUGGESTION, cause });
  });
}

function verifyCounts(directory: string, counts: TpchCounts): Promise<void> {
  const expected = { ...counts, region: 5, nation: 25, partsupp: 4 * counts.part, lineitem: counts.orders };
  return withSession(async (session) => {
    for (const [table, count] of Object.entries(expected)) {
      // Each order has exactly one row with line number 1.
      const [where, unit] = table === 'lineitem' ? ['WHERE l_linenumber = 1', 'orders'] : ['', 'rows'];
      const scan = formatParquetScan([join(directory, `${table}.parquet`)]);
      const [{ found: actualCount }] = await session.records(
        `SELECT count(*) AS found FROM ${scan} ${where}`,
      );
      if (actualCount !== count) throw new Error(`${table} has ${actualCount} ${unit}, expected ${count}`);
    }
  });
}
