import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { sha256 } from '../../harness/common/hash.ts';
import type { ContainerSpec } from '../../harness/docker/container-spec.ts';
import { connectDaemon } from '../../harness/docker/daemon.ts';
import { withContainers } from '../../harness/docker/group.ts';
import { ensureImage } from '../../harness/docker/images.ts';
import { createScratchDirectory } from '../support/files.ts';
import { runHifun } from '../support/hifun.ts';
import { createProject } from '../workflow/project.ts';
import {
  assertNoDockerResources,
  listDockerResources,
  SMALL_RESOURCES,
  waitUntilRunning,
  withEnvironment,
} from './support.ts';

const createShellSpec = (script: string, overrides: Partial<ContainerSpec> = {}): ContainerSpec => ({
  name: 'shell',
  image: { name: 'base' },
  command: ['bash', '-c', script],
  resources: SMALL_RESOURCES,
  ...overrides,
});

describe('a group of containers', () => {
  afterEach(() => assertNoDockerResources());

  it('limits them, publishes on the loopback address only, and keeps digests and logs without the password', async () => {
    const group = await withContainers(async (containers) => {
      const script = 'echo "out $SECRET hunter2"; echo err >&2; sleep 600';
      const server = await containers.start(
        createShellSpec(script, { ports: [80], env: { SECRET: containers.password }, secrets: ['hunter2'] }),
      );
      await server.waitUntilReady(async () => assert.match(await server.readLog(), /out.*err|err.*out/s));
      const { docker, containers: createdContainers } = await listDockerResources();
      const { HostConfig } = await docker.getContainer(createdContainers[0].Id).inspect();
      assert.deepEqual([HostConfig.Memory, HostConfig.NanoCpus], [SMALL_RESOURCES.memoryBytes, 1e9]);
      const published = createdContainers[0].Ports.map(({ IP, PublicPort }) => [IP, PublicPort]);
      assert.deepEqual(published, [['127.0.0.1', await server.getHostPort(80)]]);
      return containers;
    });
    assert.match(group.images.get('hifun-local/base') ?? '', /^sha256:[0-9a-f]{64}$/);
    assert.match(group.logs.get('shell') ?? '', /out <password> <password>\n/);
  });

  it('writes files as the calling user, who has a name there', async () => {
    const directory = createScratchDirectory();
    chmodSync(directory, 0o777);
    const { getuid } = process;
    process.getuid = () => 4321;
    const spec = createShellSpec('whoami && touch /out/made', {
      user: 'caller',
      mounts: [{ source: directory, target: '/out', writable: true }],
    });
    await withContainers((containers) => containers.run(spec)).finally(() =>
      Object.assign(process, { getuid }),
    );
    assert.equal(statSync(join(directory, 'made')).uid, 4321);
  });

  it("gives a failure's exit code and the log's last lines", () =>
    assert.rejects(
      withContainers((containers) => containers.run(createShellSpec('seq 100; exit 3'))),
      {
        code: 'container_failed',
        message: /^the container shell ended with exit code 3\. Its log ends:\n {2}86\n.*100$/s,
      },
    ));

  it('says when one ran out of memory', () =>
    assert.rejects(
      withContainers((containers) => containers.run(createShellSpec('echo eating; exec tail /dev/zero'))),
      { code: 'out_of_memory', message: /out of memory at its limit of 256 MB.*eating/s },
    ));

  it('stops waiting for a server that has ended, or that never answers', async () => {
    const waitForReady = (script: string, timeoutMs?: number) =>
      withContainers(async (containers) =>
        (await containers.start(createShellSpec(script))).waitUntilReady(
          () => Promise.reject(new Error('not yet')),
          timeoutMs,
        ),
      );
    await assert.rejects(waitForReady('echo bad setting; exit 1'), /exit code 1.*bad setting/s);
    await assert.rejects(waitForReady('sleep 600', 500), /gave no answer in 0.5 s \(not yet\)/);
  });

  it('stops a program when the signal aborts', async () => {
    const controller = new AbortController();
    const running = withContainers((containers) => containers.run(createShellSpec('sleep 600')), controller);
    await waitUntilRunning(process.pid);
    controller.abort(new Error('enough'));
    await assert.rejects(running, /enough/);
  });

  it('names a missing local image, and how to build it', () =>
    assert.rejects(
      withContainers((containers) => containers.run(createShellSpec('true', { image: { name: 'absent' } }))),
      { code: 'no_image', message: /hifun-local\/absent is missing.*build-local/ },
    ));
});

describe('pulling an image', () => {
  const layer = Buffer.alloc(1024);
  const computeDigest = (content: string | Buffer) => `sha256:${sha256(content)}`;
  const createDescriptor = (type: string, content: string | Buffer) => ({
    mediaType: `application/vnd.docker.${type}`,
    size: content.length,
    digest: computeDigest(content),
  });
  const config = JSON.stringify({
    os: 'linux',
    rootfs: { type: 'layers', diff_ids: [computeDigest(layer)] },
  });
  const mediaType = 'application/vnd.docker.distribution.manifest.v2+json';
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType,
    config: createDescriptor('container.image.v1+json', config),
    layers: [createDescriptor('image.rootfs.diff.tar.gzip', gzipSync(layer))],
  });
  /** Holds one empty image. Under the name `broken`, it lacks the image's layer. */
  const registry = createServer(({ url = '' }, response) => {
    const blob = [config, gzipSync(layer)].find((content) => url.endsWith(computeDigest(content)));
    if (url.includes('/manifests/')) response.setHeader('content-type', mediaType).end(manifest);
    else response.writeHead(blob && url.includes('broken') ? 404 : 200).end(blob);
  });
  const pull = (name: string) =>
    withEnvironment({ HIFUN_IMAGES: 'official' }, async () => {
      const official = `127.0.0.1:${(registry.address() as AddressInfo).port}/${name}:1`;
      const { docker } = await connectDaemon();
      const pulled = await ensureImage(docker, { name, official });
      await docker.getImage(official).remove();
      return pulled.digest;
    });
  before(() => once(registry.listen(0, '127.0.0.1'), 'listening'));
  after(() => void registry.close());

  it('reports a failure that comes inside the stream', () =>
    assert.rejects(pull('broken'), {
      code: 'no_image',
      message: /cannot pull the image 127.0.0.1.*broken:1: .*unknown blob/,
    }));

  it("waits for its end, and gives the registry's digest", async () =>
    assert.equal(await pull('whole'), computeDigest(manifest)));
});

describe('the commands', () => {
  const startQuery = () => {
    const args = ['query', 'queries.yaml', '--dataset', 'my data/dataset.yaml', '--engine', 'postgres'];
    return runHifun([...args, '--repeat', '10000000'], { cwd: createProject().directory });
  };

  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    it(`leave no container after ${signal}`, async () => {
      const running = startQuery();
      await waitUntilRunning(running.pid);
      process.kill(running.pid as number, signal);
      assert.ok((await running).failed);
      await assertNoDockerResources(running.pid);
    });
  }

  it("clean what a killed run left, but neither a live run's containers nor a stranger's", async () => {
    const { docker } = await connectDaemon();
    const foreignContainer = await docker.createContainer({ Image: 'hifun-local/base', Cmd: ['true'] });
    const killed = startQuery();
    await waitUntilRunning(killed.pid);
    killed.kill('SIGKILL');
    await killed;
    await withContainers(async (containers) => {
      await containers.start(createShellSpec('sleep 600'));
      assert.match(
        (await runHifun(['doctor'])).stdout,
        /ok +Docker.*ok +postgres.*`hifun clean` removes them/s,
      );
      const { stdout } = await runHifun(['clean']);
      assert.match(stdout, /Removed the container hifun-\w+-postgres/);
      assert.match(stdout, /Kept the container hifun-\w+-shell: its run is still going/);
      assert.equal((await listDockerResources()).containers[0].State, 'running');
    });
    await assertNoDockerResources(killed.pid);
    await foreignContainer.remove();
  });
});
