import { readFileSync } from 'node:fs';
import { bindQuery, readQueries } from '../../harness/frontend/query.ts';
import { type ConnectOptions, connect } from '../../harness/router/client.ts';
import { assertAnswer, createBatchFromLiterals } from '../engines/suite/answers.ts';
import { describeExternal, resolveExternalDataPath } from '../support/files.ts';

const ROUTINGS: Record<string, ConnectOptions> = {
  'the default strategy': {},
  'adjacency for all that it takes': { strategy: 'always_graph', engines: ['duckdb', 'adjacency'] },
  'ladybug for the traversals': { strategy: 'trivial_rule' },
};

for (const directory of ['awkward', 'original']) {
  describeExternal(`routing the ${directory} cases`, () => {
    const getCasePath = (name: string) => resolveExternalDataPath('cases', directory, name);
    for (const [name, options] of Object.entries(ROUTINGS)) {
      it(`gives every expected answer with ${name}`, async () => {
        const lines = readFileSync(getCasePath('expected.jsonl'), 'utf8').trim().split('\n');
        const expected = new Map(
          lines.map((line) => JSON.parse(line)).map((answer) => [answer.query_id, answer.rows]),
        );
        const client = await connect(getCasePath('dataset.yaml'), options);
        try {
          for (const query of await readQueries(getCasePath('queries.json'))) {
            const plan = bindQuery(query, client.dataset);
            const { batch } = await client.answer(query);
            assertAnswer(batch, createBatchFromLiterals(plan.schema, expected.get(query.id)), plan);
          }
        } finally {
          await client.close();
        }
      });
    }
  });
}
