import assert from 'node:assert/strict';
import type { StatementLanguage } from '../../harness/explorer/messages.ts';
import { listCompletions } from '../../harness/explorer/page/completions.ts';

const createTable = (name: string, ...columns: string[]) => ({
  name,
  rowCount: 0,
  columns: columns.map((column) => ({ name: column, type: 'integer' })),
});

const SCHEMA = {
  tables: [createTable('person', 'id', 'first name'), createTable('sale', 'amount', 'order')],
  graphs: [],
  vertexLabels: [
    { name: 'Person', properties: ['id', 'first name'] },
    { name: 'City', properties: ['population'] },
  ],
  edgeTypes: [{ name: 'KNOWS', properties: ['since'] }],
  functions: { cypher: ['toLower'], sql: ['lower'] },
};

/** The texts that can be inserted at the `^` in `text`. */
function complete(language: StatementLanguage, text: string) {
  return listCompletions(SCHEMA, language, text.replace('^', ''), text.indexOf('^')).map(
    ({ label, apply }) => apply ?? label,
  );
}

describe("the editor's completions", () => {
  it('offer only the names that fit after a colon, a dot or FROM, quoted if necessary', () => {
    const cases: [StatementLanguage, string, string[]][] = [
      ['cypher', 'MATCH (p:^)', ['Person', 'City']],
      ['cypher', 'MATCH (p) WHERE p:^', ['Person', 'City']],
      ['cypher', 'MATCH (p)-[:A|^', ['KNOWS']],
      ['cypher', 'MATCH (p:Person)-[k:KNOWS]-(c:City) RETURN p.^', ['id', '`first name`']],
      ['cypher', 'MATCH (p:Person)-[k:KNOWS]-(c:City) RETURN k.^', ['since']],
      ['cypher', 'MATCH (c:City {^})', ['population']],
      ['sql', 'SELECT * FROM ^', ['person', 'sale']],
      ['sql', 'SELECT s.^ FROM person p JOIN sale AS s', ['amount', '"order"']],
      ['sql', 'SELECT person.^ FROM person, sale', ['id', '"first name"']],
    ];
    for (const [language, text, expected] of cases)
      assert.deepEqual(complete(language, text), expected, text);
  });

  it('offer keywords, functions and the names in scope elsewhere', () => {
    const cypherTexts = complete('cypher', 'MATCH (p:Person {id: ^');
    assert.ok(['p', 'toLower', 'RETURN'].every((text) => cypherTexts.includes(text)));
    const sqlTexts = complete('sql', 'SELECT ^ FROM sale');
    assert.ok(
      ['amount', 'lower', 'DISTINCT'].every((text) => sqlTexts.includes(text)) && !sqlTexts.includes('id'),
    );
  });
});
