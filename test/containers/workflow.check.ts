import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { createProject, MANIFEST, readTextFile, runProject } from '../workflow/project.ts';
import { assertNoDockerResources, listDockerResources } from './support.ts';

describe('a workflow with a server', () => {
  it('keeps what was measured when the container is killed, goes on, records no password, and then needs no server', async () => {
    const tiny = createProject(21, {
      'tiny.yaml': `${MANIFEST}engines: { sql: postgres, graph: [adjacency] }`,
    });
    const slow = { set: ['protocol.repeatForMs=1500', 'protocol.maxRepetitions=1000'] };
    let password = '';
    const createProgressHandler = (pattern: RegExp, shouldKill: boolean) => async (message: string) => {
      if (!pattern.test(message)) return;
      const { docker, containers } = await listDockerResources();
      const container = docker.getContainer(containers[0].Id);
      if (shouldKill) await container.kill();
      else password = (await container.inspect()).Config.Env.join('\n').match(/PASSWORD=(\w+)/)?.[1] ?? '';
    };

    await assert.rejects(runProject(tiny, slow, createProgressHandler(/^1 of 3 queries/, true)), {
      code: 'container_failed',
      message: /the container postgres was killed\. Its log ends:.*ready to accept connections/s,
    });
    await assertNoDockerResources();

    const { measured, record } = await runProject(
      tiny,
      slow,
      createProgressHandler(/^loading the engines/, false),
    );
    await assertNoDockerResources();
    assert.match(measured ?? '', /^\d queries measured, [12] cached/);
    assert.equal(record.observations.length, 3);
    assert.doesNotMatch(readTextFile(tiny.out, 'samples', 'ring.jsonl'), /"failed"/);
    assert.match(record.info.images['hifun-local/postgres'], /^sha256:/);
    assert.match(readTextFile(tiny.out, 'logs', 'ring.postgres.log'), /ready to accept connections/);
    assert.equal(password.length, 48);
    const files = [tiny.out, process.env.HIFUN_CACHE].flatMap((cwd) =>
      globSync('**', { cwd, absolute: true }),
    );
    assert.ok(files.includes(join(tiny.out, 'run.json')));
    assert.deepEqual(
      files.filter((file) => readFileSync(file).includes(password)),
      [],
    );

    const rerun = await runProject(tiny, slow, (message) => assert.doesNotMatch(message, /^starting/));
    assert.equal(rerun.measured, 'cached');
    assert.deepEqual(rerun.record.info.images, record.info.images);
    assert.match(readTextFile(tiny.out, 'logs', 'ring.postgres.log'), /ready to accept connections/);
  });
});
