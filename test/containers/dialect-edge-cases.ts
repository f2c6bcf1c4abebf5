import { buildPlan, map } from '../engines/suite/build-query.ts';
import type { EngineUnderTest } from '../engines/suite/engine-under-test.ts';

/** Expressions whose SQL semantics on a server differ from the query language's, beyond the shared cases. */
const DIALECT_EDGE_CASES: Record<string, Record<string, string>> = {
  strings: {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Spark would take it for a variable.
    escapes: "name || '\\'' \\\\ \\n \\u0041 ${x} $1 :rows ? {a} --'",
    like: "(name || '\\') LIKE '%\\'",
    literalOrder: "CASE WHEN id > 0 THEN 'a' ELSE 'b' END < 'B'",
    digitsOrder: "age::VARCHAR < '1'",
    upper: "upper(name || 'ßŉᾀǆ😀')",
    lower: "lower(name || 'İΑΣ ẞ')",
    far: 'substring(name, 2, 1073741824)',
  },
  numbers: {
    remainder: '(rating * 1e300) % 7e-3',
    floor: 'floor(rating * 1e30)',
    ceil: 'ceil(rating * 1e30)',
    round: 'round(rating * 0 + 0.41073741824999994e0)',
    huge: 'round(rating * 1e307, 5)',
    lengths: 'length(name) * length(name) * 4000000000',
    days: "(born - DATE '1000-01-01') * (born - DATE '1000-01-01')",
  },
};

export function defineDialectEdgeCaseTests(subject: EngineUnderTest, reference: EngineUnderTest) {
  for (const [topic, compute] of Object.entries(DIALECT_EDGE_CASES)) {
    it(`equals the reference on awkward ${topic}`, async () => {
      const plan = await buildPlan(
        map('person', { compute }).fields(...Object.keys(compute)),
        subject.dataset,
      );
      await subject.checkAnswer(subject.preparePlan(plan), await reference.runPlan(plan));
    });
  }
}
