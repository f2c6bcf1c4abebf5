import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'tinyglobby';
import { InputError } from '../../common/errors.ts';
import { getDefaultResources } from '../../common/resources.ts';
import { type Image, usesLocalImages } from '../../docker/images.ts';
import { listFiles } from '../layouts/find-files.ts';
import { detectLdbcLayout } from '../layouts/ldbc.ts';
import { describeProducer, recordProducer, runInContainer } from './container-program.ts';
import type { Generator } from './generator.ts';

const SCALE_FACTORS = [0.003, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000];
/** Constant, because it determines the partitioning of rows into files, and therefore their order. */
const PARALLELISM = 4;
/** The JVM heap as a fraction of the container's memory. The rest is for JVM overhead. */
const HEAP_FRACTION = 0.75;
const LOCAL_IMAGE_NOTICE = "which is not LDBC's generator but a stand-in that copies its published sample";

export const LDBC_IMAGE: Image = { name: 'ldbc', official: 'ldbc/datagen-standalone:0.5.1-2.12_spark3.2' };
export const ldbc = createDatagenGenerator(LDBC_IMAGE);

/** Runs `image`, which must accept the arguments of LDBC's Spark Datagen. */
export function createDatagenGenerator(image: Image): Generator {
  return {
    version: 1,
    parameterNames: ['scale'],
    getProvenance: ({ scale }, directory) =>
      `LDBC SNB data (Linked Data Benchmark Council), a synthetic social network: the initial snapshot at ` +
      `scale factor ${scale}.${describeProducer(directory)}`,
    async generate(directory, { scale }, options): Promise<void> {
      if (!SCALE_FACTORS.includes(scale)) {
        throw new InputError(
          'invalid',
          `the scale is ${scale}, and LDBC has only ${SCALE_FACTORS.join(', ')}`,
        );
      }
      const heapMb = Math.floor(
        ((options.resources ?? getDefaultResources()).memoryBytes * HEAP_FRACTION) / 2 ** 20,
      );
      const command = `--parallelism ${PARALLELISM} --memory ${heapMb}m -- --format parquet --scale-factor ${scale} --mode bi`;
      const program = {
        image,
        command: command.split(' '),
        // Without a network, the container has no name but localhost.
        env: {
          SPARK_LOCAL_IP: '127.0.0.1',
          SPARK_LOCAL_HOSTNAME: 'localhost',
        },
        verify: () => verifySnapshot(directory),
      };
      const producer = await runInContainer(program, directory, options);
      await recordProducer(directory, usesLocalImages() ? `${producer}, ${LOCAL_IMAGE_NOTICE}` : producer);
    },
  };
}

/** Datagen exits with 0 even if its Spark job fails, so this checks the `_SUCCESS` marker of each directory. */
async function verifySnapshot(directory: string): Promise<void> {
  // The raw output doubles the disk usage, and layout detection would use it if the snapshot were missing.
  await rm(join(directory, 'graphs', 'parquet', 'raw'), { recursive: true, force: true });
  const layout = detectLdbcLayout(directory, listFiles(directory));
  if (!layout) throw new Error('there is no initial snapshot');
  for (const reason of layout.absent.values()) throw new Error(reason);
  const globSnapshot = (pattern: string, onlyDirectories: boolean): Promise<string[]> =>
    glob(`graphs/*/bi/*/initial_snapshot/*/${pattern}`, {
      cwd: directory,
      onlyDirectories,
      expandDirectories: false,
    });
  const successMarkers = new Set(await globSnapshot('*/_SUCCESS', false));
  const unfinishedEntity = (await globSnapshot('*', true)).find(
    (entity) => !successMarkers.has(`${entity}_SUCCESS`),
  );
  if (unfinishedEntity) throw new Error(`Spark did not finish ${unfinishedEntity}`);
}
