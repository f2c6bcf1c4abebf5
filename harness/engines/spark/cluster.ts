import { resolveCachePath } from '../../common/paths.ts';
import type { Resources } from '../../common/resources.ts';
import type { Container } from '../../docker/container.ts';
import type { ContainerSpec } from '../../docker/container-spec.ts';
import type { ContainerGroup } from '../../docker/group.ts';
import { SPARK_IMAGE } from './settings.ts';

export type Properties = Readonly<Record<string, string | number | boolean>>;

/** For a master, and for a worker beside its executor. */
const DAEMON_BYTES = 512 * 2 ** 20;
const DAEMON_HEAP = '256m';
/** The rest of a container's memory is for the JVM's own code, threads and buffers. */
const HEAP_FRACTION = 0.65;
/** Spark refuses to start with under 450 MB, and the parallel collector keeps a ninth of the heap for itself. */
const MIN_HEAP_MB = 512;
/** GraphFrames asks for a full collection after every search. */
export const JAVA_OPTIONS = '-XX:+UseParallelGC -XX:+ExitOnOutOfMemoryError -XX:+DisableExplicitGC';

export function formatHeapSize(memoryBytes: number): string {
  return `${Math.max(MIN_HEAP_MB, Math.floor((memoryBytes * HEAP_FRACTION) / 2 ** 20))}m`;
}

export function createAuthenticationProperties(secret: string): Properties {
  return { 'spark.authenticate': true, 'spark.authenticate.secret': secret };
}

/** A container that runs `script` with `properties` as Spark's defaults, and sees the cache at its own path. */
export function createSparkContainerSpec(
  properties: Properties,
  script: string,
  spec: Omit<ContainerSpec, 'image'>,
): ContainerSpec {
  const lines = Object.entries(properties).map(
    ([name, value]) => `${name}=${String(value).replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}`,
  );
  return {
    ...spec,
    image: SPARK_IMAGE,
    // Hadoop needs a user with a name, and only root is sure to be able to read the files. It can write none.
    user: 'root',
    mounts: [{ source: resolveCachePath(), target: resolveCachePath() }],
    entrypoint: [
      'bash',
      '-ec',
      `printenv HIFUN_PROPERTIES >/tmp/spark-defaults.conf; unset HIFUN_PROPERTIES; ${script}`,
    ],
    env: {
      ...spec.env,
      SPARK_CONF_DIR: '/tmp',
      SPARK_DAEMON_MEMORY: DAEMON_HEAP,
      HIFUN_PROPERTIES: lines.join('\n'),
    },
  };
}

/** Starts a master and workers on the group's network, and returns the properties of an application on them. */
export async function startCluster(
  containers: ContainerGroup,
  { threads, memoryBytes }: Resources,
  workers: number,
): Promise<Properties> {
  const master = 'spark://spark-master:7077';
  const secret = createAuthenticationProperties(containers.password);
  const workerResources = {
    threads: Math.max(1, Math.floor(threads / workers)),
    memoryBytes: Math.floor(memoryBytes / workers),
  };
  const heap = formatHeapSize(workerResources.memoryBytes);
  const start = (
    name: string,
    program: string,
    resources: Resources,
    trailingArguments = '',
  ): Promise<Container> => {
    const script = `exec /opt/spark/bin/spark-class org.apache.spark.deploy.${program} --host ${name} ${trailingArguments}`;
    return containers.start(createSparkContainerSpec(secret, script, { name, resources }));
  };
  const waitForLogLine = (container: Container, line: string): Promise<void> =>
    container.waitUntilReady(async () => {
      if (!(await container.readLog()).includes(line)) throw new Error(`it has not logged "${line}"`);
    });

  const masterContainer = await start('spark-master', 'master.Master', {
    threads: 1,
    memoryBytes: DAEMON_BYTES,
  });
  await waitForLogLine(masterContainer, 'New state: ALIVE');
  const program = `worker.Worker --cores ${workerResources.threads} --memory ${heap}`;
  const limits = { ...workerResources, memoryBytes: workerResources.memoryBytes + DAEMON_BYTES };
  await Promise.all(
    Array.from({ length: workers }, async (_, index) =>
      waitForLogLine(
        await start(`spark-worker-${index + 1}`, program, limits, master),
        'Successfully registered',
      ),
    ),
  );
  return {
    ...secret,
    'spark.master': master,
    'spark.executor.memory': heap,
    'spark.cores.max': workerResources.threads * workers,
    // No timing starts before every executor is there.
    'spark.scheduler.minRegisteredResourcesRatio': 1,
    'spark.scheduler.maxRegisteredResourcesWaitingTime': '240s',
  };
}
