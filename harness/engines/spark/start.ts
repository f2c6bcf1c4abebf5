import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { InputError } from '../../common/errors.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import type { StartContext } from '../server/server.ts';
import {
  createAuthenticationProperties,
  createSparkContainerSpec,
  formatHeapSize,
  JAVA_OPTIONS,
  startCluster,
} from './cluster.ts';
import { DriverClient } from './driver-client.ts';
import type { SparkSettings } from './settings.ts';

const PORT = 8998;
const SUBMIT_SCRIPT =
  'printenv HIFUN_DRIVER >/tmp/driver.py; exec /opt/spark/bin/spark-submit /tmp/driver.py';

export async function startSpark({ containers, resources, settings }: StartContext): Promise<string> {
  const { workers, master, network = master && 'host', conf } = settings as SparkSettings;
  if (master ? workers : network)
    throw new InputError(
      'invalid',
      'the settings of spark may have either workers, or a master and its network',
    );
  const secret = process.env.HIFUN_SPARK_CLUSTER_SECRET;
  const properties = {
    'spark.master': master ?? `local[${resources.threads}]`,
    'spark.driver.memory': formatHeapSize(resources.memoryBytes),
    'spark.driver.extraJavaOptions': JAVA_OPTIONS,
    'spark.executor.extraJavaOptions': JAVA_OPTIONS,
    'spark.driver.maxResultSize': 0,
    // Each truncated plan would log a warning, which would hide the cause of a failure.
    'spark.log.level': 'ERROR',
    'spark.ui.enabled': false,
    'spark.sql.ui.retainedExecutions': 10,
    'spark.locality.wait': 0,
    'spark.serializer': 'org.apache.spark.serializer.KryoSerializer',
    'spark.sql.catalogImplementation': 'in-memory',
    // The workload's generated classes all stay compiled.
    'spark.sql.codegen.cache.maxEntries': 2000,
    // With no other process to lose, a late heartbeat can only mean that the machine was asleep.
    ...(!master && !workers && { 'spark.network.timeout': '7d' }),
    ...(workers && (await startCluster(containers, resources, workers))),
    ...(master && secret && createAuthenticationProperties(secret)),
    ...conf,
  };
  const { password } = containers;
  // On the host's network nothing is published, so the driver itself must keep to the loopback address.
  const isOnHost = network === 'host';
  const port = isOnHost ? await findFreePort() : PORT;
  const env = {
    HIFUN_DRIVER: await readFile(resolvePackagePath('containers', 'spark-driver.py'), 'utf8'),
    HIFUN_SPARK_LISTEN: `${isOnHost ? '127.0.0.1' : '0.0.0.0'}:${port}`,
    HIFUN_SPARK_PASSWORD: password,
  };
  const secrets = secret ? [secret] : [];
  const spec = { name: 'spark', env, secrets, network, resources, ports: isOnHost ? [] : [port] };
  const container = await containers.start(createSparkContainerSpec(properties, SUBMIT_SCRIPT, spec));
  const address = `http://127.0.0.1:${isOnHost ? port : await container.getHostPort(port)}`;
  const driver = new DriverClient({ address, password });
  await container.waitUntilReady(() => driver.sendRequest('probe', {})).finally(() => driver.close());
  return address;
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
