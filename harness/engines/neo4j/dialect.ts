import type { CypherDialect } from '../../codegen/cypher/dialect.ts';
import type { ExchangeInput } from '../../codegen/cypher/statement.ts';
import {
  createCall,
  createOperation,
  createSubscript,
  createVariable,
  createWith,
  type Syntax,
} from '../../codegen/cypher/syntax.ts';
import { neo4jFunctions } from './functions.ts';
import { chooseSearchForm, createSearchRelationship, type SearchOptions } from './search-forms.ts';

export function createNeo4jDialect(searchOptions: SearchOptions): CypherDialect {
  return {
    ...neo4jFunctions,
    plansJoins: true,
    compileExchange(rows): ReturnType<CypherDialect['compileExchange']> {
      const { batch, storages, position, scope } = rows;
      const columns = batch.schema.map(({ name }, index) => [
        name,
        createSubscript(
          { kind: 'constantList', values: batch.vectors[index], storage: storages[index] },
          createVariable(position),
        ),
      ]);
      const unwind = { kind: 'unwind', list: compileRowPositions(rows), variable: position } as const;
      return {
        clauses: [unwind, createWith([...scope, position], Object.fromEntries(columns))],
        attached: false,
      };
    },
    listsKeys: () => true,
    followsReference: () => true,
    restartsAfter: () => false,
    matchesPaths: ({ minHops, maxHops = Number.POSITIVE_INFINITY }) => maxHops >= Math.max(minHops, 1),
    matchSearchHop: (search, pipeline, from, to) =>
      pipeline.matchRelationship(from, createSearchRelationship(search), to),
    chooseSearchForm: (search) => chooseSearchForm(search, searchOptions),
  };
}

/** Neo4j joins a list in a nested loop. A map from each key to its rows makes that a hash join. */
function compileRowPositions({ batch, keys }: ExchangeInput): Syntax {
  const hashedKeys = keys.filter(({ field }) => field.storage !== 'double');
  if (hashedKeys.length === 0) return createCall('range', 0, batch.rowCount - 1);
  const positions: Record<string, bigint[]> = {};
  for (let row = 0; row < batch.rowCount; row++) {
    // The `#` prefix makes a key such as __proto__ safe.
    const name = hashedKeys.map(({ index }) => `#${batch.vectors[index][row]}`).join('');
    positions[name] ??= [];
    positions[name].push(BigInt(row));
  }
  const nameParts = hashedKeys.flatMap(({ field }) => ['#', createCall('toString', field)]);
  return createSubscript({ kind: 'driverValue', value: positions }, createOperation('+', ...nameParts));
}
