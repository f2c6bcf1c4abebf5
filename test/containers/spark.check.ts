import assert from 'node:assert/strict';

import { ContainerGroup, withContainers } from '../../harness/docker/group.ts';
import { JAVA_OPTIONS, startCluster } from '../../harness/engines/spark/cluster.ts';
import { DriverClient } from '../../harness/engines/spark/driver-client.ts';
import { SPARK_SERVER } from '../../harness/engines/spark/server.ts';
import { queriesOf } from '../../harness/frontend/query.ts';
import { Router } from '../../harness/router/router.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { aggregate, buildQuery, join, traverse } from '../engines/suite/build-query.ts';
import { defineEngineSuite } from '../engines/suite/engine-suite.ts';
import { EngineUnderTest } from '../engines/suite/engine-under-test.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { defineDialectEdgeCaseTests } from './dialect-edge-cases.ts';
import { assertNoDockerResources, withEnvironment } from './support.ts';

const resources = { threads: 2, memoryBytes: 2 ** 31 };
/** Over so short a life, Java's optimising compiler costs more than it saves. */
const fastStartupOptions = `${JAVA_OPTIONS} -XX:TieredStopAtLevel=1`;
const conf = {
  'spark.driver.extraJavaOptions': fastStartupOptions,
  'spark.executor.extraJavaOptions': fastStartupOptions,
};

/** Runs a traversal on graphframes and what follows it on spark, and checks the answer. */
async function runRoutedQuery(settings: Record<string, unknown>, check = async (_: Router) => {}) {
  const engines = { sql: 'spark', graph: ['graphframes'] };
  const router = new Router(await openFixture(), { engines, resources, settings: { spark: settings } });
  const traversal = traverse('social', {
    start_vertex_filter: 'id = 1',
    edge_label: 'KNOWS',
    direction: 'OUT',
    max_hops: 2,
  });
  const [query] = await queriesOf(
    buildQuery(aggregate(join(traversal, 'INNER', 'post', ['id', 'author']), ['id'], ['SUM', 'price'])),
  );
  try {
    await check(router);
    const answer = await router.run(query, { decide: () => ({ assignment: ['graphframes', 'spark'] }) });
    assertAnswer(answer.batch, (await router.runOn(query, 'reference')).batch, answer.analysis.plan);
    return answer;
  } finally {
    await router.close();
  }
}

describe('one Spark application', () => {
  const settings = { address: '' };
  let containers: ContainerGroup;
  before(async () => {
    containers = await ContainerGroup.open();
    const dataset = await openFixture();
    settings.address = await SPARK_SERVER.start({ containers, dataset, resources, settings: { conf } });
    process.env.HIFUN_SPARK_PASSWORD = containers.password;
  });
  after(() => {
    delete process.env.HIFUN_SPARK_PASSWORD;
    return containers?.close();
  });

  describe('spark', () =>
    defineDialectEdgeCaseTests(
      new EngineUnderTest('spark', openFixture, { resources, settings }),
      new EngineUnderTest('reference', openFixture),
    ));

  it('exchanges rows internally, and counts stages and shuffled bytes', async () => {
    const { parts, counters } = await runRoutedQuery(settings, async (router) => {
      (await router.engine('graphframes')).execute = () => assert.fail('the rows were fetched');
    });
    assert.deepEqual(
      parts.map(({ engine, handedRows }) => [engine, handedRows]),
      [
        ['graphframes', 0],
        ['spark', 3],
      ],
    );
    assert.ok(counters.sparkStages > 2 && counters.shuffleBytes > 0);
  });

  it('refuses a wrong password', async () => {
    const driver = new DriverClient({ ...settings, password: 'hunter2' });
    await assert.rejects(driver.sendRequest('probe', {}), /wrong password/);
    driver.close();
  });

  defineEngineSuite('graphframes', { resources, settings, randomQueries: 3, caseStride: 12 });
  defineEngineSuite('spark', { resources, settings, randomQueries: 10, caseStride: 4 });
});

describe('a Spark cluster', () => {
  // Its containers mount the cache, which must exist.
  before(openFixture);

  it('runs a routed query on an existing master with two workers', async () => {
    await withContainers(async (cluster) => {
      const { 'spark.master': master, ...properties } = await startCluster(cluster, resources, 2);
      const publicProperties = Object.entries(properties).filter(
        ([name]) => !name.startsWith('spark.authenticate'),
      );
      const settings = {
        master,
        network: cluster.network,
        conf: { ...Object.fromEntries(publicProperties), ...conf },
      };
      await withEnvironment({ HIFUN_SPARK_CLUSTER_SECRET: cluster.password }, () =>
        runRoutedQuery(settings, async (router) =>
          assert.match((await router.engine('spark')).version, /on a cluster with 2 cores/),
        ),
      );
    });
    await assertNoDockerResources();
  });
});
