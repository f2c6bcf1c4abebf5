import assert from 'node:assert/strict';
import { ChildProcess } from '../../harness/common/child-process.ts';

const startChild = (signal?: AbortSignal) => new ChildProcess(import.meta.url, 'echo-child', { signal });

describe('a child process', () => {
  it('replies to each request, ignores SIGINT, and exits when stopped', async () => {
    const child = startChild();
    assert.deepEqual(await child.sendRequest({ id: 2n ** 70n }), { id: 2n ** 70n });
    child.process.kill('SIGINT');
    assert.equal(await child.sendRequest('second'), 'second');
    await child.stop(60_000);
    assert.equal(await child.exited, 'ended with exit code 0');
  });

  it('rejects a request with the exit code and standard error if it crashes', () =>
    assert.rejects(startChild().sendRequest('throw'), {
      code: 'worker_failed',
      message: /^the worker ended with exit code 1: .*injected failure/s,
    }));

  it('is killed if it does not stop within the timeout', async () => {
    const child = startChild();
    await child.sendRequest('ready');
    await child.process.sendMessage('hang');
    await child.stop(100);
    assert.match(await child.exited, /^was killed/);
  });

  it('rejects a pending request with the reason of an abort', async () => {
    const controller = new AbortController();
    const reply = startChild(controller.signal).sendRequest('hang');
    controller.abort(new Error('cancelled by the test'));
    await assert.rejects(reply, /cancelled by the test/);
  });
});
