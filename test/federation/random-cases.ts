import fc from 'fast-check';

const nodes = fc.constantFrom(':a', ':b', ':c', ':d');
const predicates = fc.constantFrom(':p', ':q', ':r');
const variables = fc.constantFrom('?x', '?y', '?z', '?w');
const createWeightedChoice = <Item>(common: fc.Arbitrary<Item>, rare: fc.Arbitrary<Item>) =>
  fc.oneof({ arbitrary: common, weight: 5 }, rare);

/** Random data splits, queries and planner options. `createLiteralConditions` gives further filters on a variable. */
export function createArbitraries(
  literals: fc.Arbitrary<string>,
  createLiteralConditions = (_variable: string): fc.Arbitrary<string>[] => [],
) {
  /** Each triple goes to one or two stores; one with a blank node goes to the store that owns the node. */
  const splits = fc
    .record({
      triples: fc.array(
        fc.tuple(
          createWeightedChoice(nodes, fc.constant('_:n')),
          predicates,
          createWeightedChoice(fc.oneof(nodes, nodes, literals), fc.constant('_:n')),
          fc.nat(2),
          fc.nat(9),
        ),
        { minLength: 15, maxLength: 35 },
      ),
      byPredicate: fc.constantFrom('', ':p', ':p:q', ':p:q:r'),
      ownerOfBlank: fc.nat(2),
    })
    .map(({ triples, byPredicate, ownerOfBlank }) =>
      [0, 1, 2].map((store) =>
        triples
          .filter(([subject, predicate, object, first, second]) => {
            if (subject === '_:n' || object === '_:n') return store === ownerOfBlank;
            if (byPredicate.includes(predicate)) return store === (predicate === ':r' ? 1 : 0);
            return store === first || store === second;
          })
          .map((triple) => `${triple.slice(0, 3).join(' ')} .`)
          .join('\n'),
      ),
    );

  const termConditions = fc
    .tuple(variables, variables, nodes)
    .chain(([one, other, node]) =>
      fc.constantFrom(
        `${one} != ${other}`,
        `!BOUND(${one})`,
        `isIRI(${one}) && ${other} != ${node}`,
        `${one} > 1 || isBlank(${other})`,
        `${one} NOT IN (${node}, 2)`,
        `!sameTerm(${one}, ${other})`,
      ),
    );
  const conditions = variables.chain((variable) =>
    fc.oneof(termConditions, ...createLiteralConditions(variable)),
  );
  const triple = fc
    .tuple(
      createWeightedChoice(variables, nodes),
      createWeightedChoice(predicates, fc.constant('?v')),
      createWeightedChoice(variables, fc.oneof(nodes, literals)),
    )
    .map((terms) => `${terms.join(' ')} .`);
  const { pattern } = fc.letrec<{ pattern: string }>((tie) => ({
    pattern: fc.oneof(
      { maxDepth: 3, depthSize: 'medium' },
      fc.array(triple, { minLength: 1, maxLength: 3 }).map((triples) => triples.join(' ')),
      fc
        .tuple(tie('pattern'), fc.constantFrom('', 'UNION', 'OPTIONAL'), tie('pattern'))
        .map(([left, word, right]) => `{ ${left} } ${word} { ${right} }`),
      fc
        .tuple(tie('pattern'), triple, conditions)
        .map(([left, right, condition]) => `{ ${left} } OPTIONAL { ${right} FILTER(${condition}) }`),
      fc.tuple(tie('pattern'), conditions).map(([inner, condition]) => `{ ${inner} } FILTER(${condition})`),
      fc
        .tuple(tie('pattern'), nodes, nodes)
        .map(
          ([inner, one, other]) =>
            `{ ${inner} } VALUES (?x ?y) { (${one} UNDEF) (UNDEF ${other}) (${other} ${one}) }`,
        ),
      fc
        .tuple(tie('pattern'), fc.constantFrom('', 'DISTINCT'))
        .map(([inner, word]) => `{ SELECT ${word} ?x ?y { ${inner} } }`),
    ),
  }));
  const queries = pattern.chain((body) =>
    fc.constantFrom(
      `SELECT ?x ?y ?z ?w { ${body} }`,
      `SELECT ?y { ${body} }`,
      `SELECT DISTINCT ?x ?z { ${body} }`,
      `SELECT ?x ?n { { ${body} } BIND(COALESCE(?y + 1, ?z) AS ?n) }`,
      `SELECT ?x (COUNT(*) AS ?n) (COUNT(DISTINCT ?y) AS ?m) { ${body} } GROUP BY ?x`,
      `SELECT ?x ?y { { ${body} } FILTER(isIRI(?x) && isIRI(?y)) } ORDER BY DESC(?y) ?x LIMIT 4 OFFSET 1`,
    ),
  );
  const options = fc.record({
    join: fc.constantFrom(undefined, 'bind', 'symmetric', 'hash'),
    optimiser: fc.constantFrom('dynamic', 'greedy'),
  });

  return { splits, queries, options };
}
