import assert from 'node:assert/strict';
import { decideWithExample } from '../plugins/support.ts';

describe('the scikit-learn example plug-in', () => {
  it('learns which engine is faster', async () => {
    const env = { PYTHON: process.env.HIFUN_OUTSIDE_PYTHON as string };
    assert.deepEqual(await decideWithExample('scikit-learn.mjs', 'random_forest', env), [
      'ladybug',
      'duckdb',
    ]);
  });
});
