import assert from 'node:assert/strict';
import fc from 'fast-check';
import { bindQuery, queriesOf } from '../../harness/frontend/query.ts';
import { Router } from '../../harness/router/router.ts';
import { assertAnswer } from '../engines/suite/answers.ts';
import { openFixture } from '../engines/suite/fixture.ts';
import { createQueryArbitrary } from '../engines/suite/random-queries.ts';

const ENGINES = ['duckdb', 'ladybug', 'adjacency'];

describe('composing fragments', () => {
  for (const oneOff of [true, false]) {
    it(`equals the reference under any assignment, ${oneOff ? 'on the files' : 'on the stores'}`, async () => {
      const dataset = await openFixture();
      const router = new Router(dataset, { engines: { sql: 'duckdb', graph: ENGINES.slice(1) }, oneOff });
      const exchangeTargets = new Set<string>();
      const choices = fc.array(fc.constantFrom(...ENGINES), { minLength: 8, maxLength: 8 });
      const property = fc.asyncProperty(
        createQueryArbitrary(dataset),
        fc.noBias(choices),
        async (content, engines) => {
          const [query] = await queriesOf(content);
          const expected = await router.runOn(query, 'reference');
          const routedAnswer = await router.run(query, {
            decide: (profile) => ({ assignment: profile.map((_, index) => engines[index % engines.length]) }),
          });
          assertAnswer(routedAnswer.batch, expected.batch, bindQuery(query, dataset));
          assert.equal(routedAnswer.ordered, expected.ordered);
          for (const { features } of routedAnswer.analysis.profile) {
            for (const [name, value] of Object.entries(features))
              assert.ok(value >= 0 && value < Infinity, `${name}: ${value}`);
          }
          for (const { engine, handedRows } of routedAnswer.parts)
            if (handedRows > 0) exchangeTargets.add(engine);
        },
      );
      try {
        const seed = Number(process.env.HIFUN_TEST_SEED ?? 1) + Number(oneOff);
        await fc.assert(property, {
          seed,
          numRuns: Number(process.env.HIFUN_TEST_QUERIES ?? 200),
          endOnFailure: true,
        });
      } finally {
        await router.close();
      }
      assert.deepEqual(
        [...exchangeTargets].sort(),
        ENGINES.toSorted(),
        'every engine received exchanged rows',
      );
    });
  }
});
