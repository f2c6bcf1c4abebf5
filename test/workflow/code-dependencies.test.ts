import assert from 'node:assert/strict';
import { globSync } from 'tinyglobby';
import { CODE_DEPENDENCIES } from '../../harness/bench/workflow/environment.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';

describe("the code in a step's cache key", () => {
  it('is named by patterns that all match a file, so that moving code cannot drop it from the key', () => {
    const patterns = Object.values(CODE_DEPENDENCIES).flatMap(({ include, exclude }) => [
      ...include,
      ...exclude,
    ]);
    const cwd = resolvePackagePath('harness');
    assert.deepEqual(
      patterns.filter((pattern) => globSync(pattern, { cwd }).length === 0),
      [],
    );
  });
});
