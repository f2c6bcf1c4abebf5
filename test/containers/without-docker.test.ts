import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { sha256 } from '../../harness/common/hash.ts';
import { resolveCachePath } from '../../harness/common/paths.ts';
import { resolveDaemonAddress } from '../../harness/docker/daemon.ts';
import { postgres } from '../../harness/engines/postgres/definition.ts';
import { resolveServerSettings } from '../../harness/engines/server/connect.ts';
import type { ServerDefinition } from '../../harness/engines/server/server.ts';
import { SPARK_SERVER } from '../../harness/engines/spark/server.ts';
import { createScratchDirectory } from '../support/files.ts';
import { parseJsonLines, runHifun } from '../support/hifun.ts';
import { createProject, MANIFEST, runProject } from '../workflow/project.ts';
import { withEnvironment } from './support.ts';

describe('finding Docker', () => {
  it('takes DOCKER_HOST, then DOCKER_CONTEXT, then the active context', async () => {
    const createContextFiles = (name: string) => ({
      [`contexts/meta/${sha256(name)}/meta.json`]: JSON.stringify({
        Endpoints: { docker: { Host: `unix:///${name}` } },
      }),
    });
    const DOCKER_CONFIG = createScratchDirectory({
      'config.json': '{"currentContext": "a"}',
      ...createContextFiles('a'),
      ...createContextFiles('b'),
    });
    assert.equal(await resolveDaemonAddress({ DOCKER_CONFIG }), 'unix:///a');
    assert.equal(await resolveDaemonAddress({ DOCKER_CONFIG, DOCKER_CONTEXT: 'b' }), 'unix:///b');
    assert.equal(
      await resolveDaemonAddress({ DOCKER_CONFIG, DOCKER_CONTEXT: 'b', DOCKER_HOST: 'unix:///c' }),
      'unix:///c',
    );
    assert.equal(await resolveDaemonAddress({ DOCKER_CONFIG: createScratchDirectory() }), undefined);
    await assert.rejects(
      resolveDaemonAddress({ DOCKER_CONFIG, DOCKER_CONTEXT: 'd' }),
      /context "d" does not exist/,
    );
  });

  it('says that no daemon answers, before any data is made', () =>
    withEnvironment({ DOCKER_HOST: `unix://${join(createScratchDirectory(), 'none')}` }, async () => {
      const pair = createProject(20, { 'tiny.yaml': `${MANIFEST}engines: { sql: postgres }` });
      await assert.rejects(runProject(pair), {
        code: 'no_docker',
        message: /no Docker daemon answers.*Install or start/,
      });
      const { stdout, exitCode } = await runHifun(['doctor', '--containers']);
      assert.match(stdout, /ok +duckdb.*missing +Docker +no Docker daemon answers/s);
      assert.equal(exitCode, 1);
    }));
});

describe('Ctrl-C while a dataset is generated', () => {
  it('ends a download that would never finish, and leaves none of it', async () => {
    const controller = new AbortController();
    const server = createServer((_, response) =>
      response.write('begun', () => controller.abort(new Error('enough'))),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/endless.tar`;
    const descriptor = JSON.stringify({ generator: { name: 'archive', url, sha256: '0'.repeat(64) } });
    const stalled = createProject(20, { 'my data/dataset.yaml': descriptor });
    await assert
      .rejects(runProject(stalled, { signal: controller.signal }), /enough/)
      .finally(() => server.close());
    assert.deepEqual(globSync('*.draft-*', { cwd: resolveCachePath('generated'), onlyFiles: false }), []);
  });
});

describe('a server that refuses the connection', () => {
  it('is asked once for a file of queries, each of which gets the error', async () => {
    let connections = 0;
    const server = createServer().on('connection', (socket) => {
      connections++;
      socket.destroy();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const HIFUN_POSTGRES_ADDRESS = `postgres://me@127.0.0.1:${(server.address() as AddressInfo).port}/db`;
    const args = ['queries.yaml', '--dataset', 'my data', '--engine', 'postgres', '--format', 'jsonl'];
    const { stdout, exitCode } = await withEnvironment({ HIFUN_POSTGRES_ADDRESS }, () =>
      runHifun(['query', ...args], { cwd: createProject().directory }),
    ).finally(() => server.close());
    assert.deepEqual(
      parseJsonLines(stdout).map(({ error }) => error.code),
      Array(3).fill('engine_failed'),
    );
    assert.deepEqual([connections, exitCode], [1, 1]);
  });
});

describe("a server's settings", () => {
  const server = postgres.server as ServerDefinition;

  it('hold no password, and the refusal does not repeat it', async () => {
    const assertRejectedWithoutPassword = (definition: ServerDefinition, settings: Record<string, unknown>) =>
      assert.rejects(
        resolveServerSettings(definition, settings),
        (error: Error) => !error.message.includes('hunter2'),
      );
    await assertRejectedWithoutPassword(server, { address: 'postgres://me:hunter2@127.0.0.1/db' });
    await assertRejectedWithoutPassword(server, { address: 'postgres://127.0.0.1/db?password=hunter2' });
    await assertRejectedWithoutPassword(server, { password: 'hunter2' });
    await assertRejectedWithoutPassword(SPARK_SERVER, { conf: { 'spark.authenticate.secret': 'hunter2' } });
    await assert.rejects(
      withEnvironment({ HIFUN_POSTGRES_ADDRESS: '127.0.0.1:5432' }, () => resolveServerSettings(server)),
      /HIFUN_POSTGRES_ADDRESS: address must be a URL such as postgres:\/\/HOST:PORT/,
    );
    const address = 'postgresql://me@127.0.0.1:5433/db?sslmode=require';
    assert.deepEqual(await resolveServerSettings(server, { address }), { address });
  });
});
