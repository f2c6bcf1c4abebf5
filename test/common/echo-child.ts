// The child of child-process.test.ts.
import { serveParent } from '../../harness/common/serve-parent.ts';

serveParent((request) => {
  if (request === 'throw') throw new Error('injected failure');
  if (request === 'hang') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  return request;
});
