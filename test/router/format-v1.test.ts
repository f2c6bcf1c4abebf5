import assert from 'node:assert/strict';
import { join } from 'node:path';
import { extract } from 'tar';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import { connect } from '../../harness/index.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createProject } from '../workflow/project.ts';

/** The models that 0.1.0 shipped. Never edit or regenerate them. */
const FIXTURE = resolvePackagePath('test', 'fixtures', 'models-v1.tar.gz');

const QUERY = {
  cypher: 'MATCH (:person {id: 1})-[:NEXT*1..2]->(near) RETURN DISTINCT near.age AS age ORDER BY age',
};

describe('a model of format version 1', () => {
  let modelDirectory: string;
  let descriptor: string;
  before(async () => {
    modelDirectory = createScratchDirectory();
    descriptor = join(createProject().directory, 'my data', 'dataset.yaml');
    await extract({ file: FIXTURE, cwd: modelDirectory });
  });

  for (const strategy of ['learned_cost', 'adaptive', 'learned_dt', 'learned_xgb', 'logreg', 'threshold']) {
    it(`routes a query with ${strategy}`, async () => {
      const client = await connect(descriptor, { model: join(modelDirectory, `${strategy}.json`) });
      const { rows } = await client.query(QUERY).finally(() => client.close());
      assert.deepEqual(rows, [[31], [42]]);
    });
  }
});
