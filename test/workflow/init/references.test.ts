import assert from 'node:assert/strict';
import { DuckDBSession } from '../../../harness/duckdb/session.ts';
import { createCsv, initFiles } from './support.ts';

const createEntities = (rowCount: number) => createCsv('id,name', rowCount, (id) => `${id},name ${id}`);

describe("init's references", () => {
  it('infers no reference from a count, year, range or unknown id', async () => {
    const { references, graphs } = await initFiles({
      'users.csv': createEntities(100),
      'stays.csv': createCsv('id,start,end,user_age,num_users,store_id,from_year,to_year', 60, (id) => [
        id,
        id,
        id + 3,
        20 + (id % 40),
        id % 30,
        1 + (id % 4),
        1 + (id % 20),
        21 + (id % 20),
      ]),
      'sizes.csv': createCsv('width,height', 200, (id) => [1 + (id % 90), 1 + (id % 70)]),
      'tiers.csv': createCsv('from,to,fee', 3, (id) => [1000 * id, 1000 * (id + 1), id]),
    });
    assert.deepEqual([references, graphs], [[], []]);
  });

  it('infers no self-reference from the ids of a missing table', async () => {
    const posts = createCsv('id,author_id', 50, (id) => [id, 1 + (id % 20)]);
    assert.deepEqual((await initFiles({ 'posts.csv': posts })).references, []);
    const edges = createCsv('id,src,dst', 50, (id) => [id, 1 + (id % 5), 1 + (id % 7)]);
    assert.deepEqual((await initFiles({ 'edges.csv': edges })).graphs, [{ vertices: 7, EDGES: 35 }]);
  });

  it('resolves friends and followers to users, and infers no edges from other integer pairs', async () => {
    const { graphs } = await initFiles({
      'users.csv': createEntities(60),
      'posts.csv': createEntities(20),
      'friends.csv': createCsv('id,user_id,friend_id', 30, (id) => [id, id, 1 + (id % 20)]),
      'follows.csv': createCsv('src,dst', 20, (id) => [id, 21 - id]),
      'pairs.csv': 'a,b\n1,2\n2,1\n1,1\n',
    });
    assert.deepEqual(graphs, [{ vertices: 60, FOLLOWS: 20, FRIENDS: 30 }]);
  });

  it('follows the names where several tables hold the same ids', async () => {
    const { references } = await initFiles({
      'categories.csv': createCsv('id,parent_id', 30, (id) => [id, id > 3 ? id >> 2 : '']),
      'customers.csv': createEntities(30),
      'departments.csv': createEntities(30),
      'people.csv': createCsv('id,deptno,dept_id,ReportsTo', 30, (id) => [
        id,
        'x',
        1 + (id % 9),
        id >> 1 || '',
      ]),
      'products.csv': createCsv('ProductID,MainCategoryID,owner_id', 30, (id) => [
        id,
        1 + (id % 5),
        1 + (id % 6),
      ]),
    });
    assert.deepEqual(references, [
      'categories.parent_id -> categories',
      'people.ReportsTo -> people',
      'people.dept_id -> departments',
      'products.MainCategoryID -> categories',
    ]);
  });

  it('says that an id with repeated values is no key', async () => {
    const { references, warnings } = await initFiles({
      'tracks.csv': 'id\n1\n1\n2\n',
      'plays.csv': 'track_id\n1\n2\n',
    });
    assert.deepEqual(references, []);
    assert.match(warnings.join(), /tracks\.id has repeated values/);
  });

  it('says that two tables fit equally, and proposes neither', async () => {
    const { references, graphs, warnings } = await initFiles({
      'cats.csv': createEntities(20),
      'dogs.csv': createEntities(20),
      'fights.csv': createCsv('src,dst', 40, (id) => [1 + (id % 20), 1 + (id % 17)]),
      'toys.csv': createCsv('id,pet_id', 400, (id) => [1000 + id, 1 + (id % 20)]),
    });
    assert.deepEqual([references, graphs], [[], []]);
    assert.deepEqual(
      warnings.map((warning) => /^(\S+) fits cats\.id and dogs\.id equally well/.exec(warning)?.[1]),
      ['fights.src', 'fights.dst', 'toys.pet_id'],
    );
  });

  it('chooses the table that a column covers over a far larger one', async () => {
    const { graphs } = await initFiles({
      'towns.csv': createEntities(20),
      'shops.csv': createEntities(150),
      'roads.csv': createCsv('src,dst', 20, (id) => [id, 21 - id]),
    });
    assert.deepEqual(graphs, [{ vertices: 20, ROADS: 20 }]);
  });

  it('proposes no graph for endpoints that reference different tables', async () => {
    const { references, graphs } = await initFiles({
      'users.csv': createEntities(20),
      'movies.csv': createEntities(20),
      'links.csv': createCsv('user_id,movie_id', 20, (id) => [id, 21 - id]),
    });
    assert.deepEqual([references, graphs], [['links.movie_id -> movies', 'links.user_id -> users'], []]);
  });

  it('directs edges by their endpoint names, and resolves endpoints to an alternate key', async () => {
    const { dataset, graphs } = await initFiles({
      'airports.csv': 'id,iata\n1,OSL\n2,BGO\n3,TRD\n4,SVG\n',
      'flights.csv': 'destination,origin\nBGO,OSL\nTRD,OSL\n',
    });
    assert.deepEqual(graphs, [{ vertices: 4, FLIGHTS: 2 }]);
    assert.equal(dataset.graphs.get('airports_graph')?.labelStatistics[0].degrees.OUT.max, 2);
  });

  it('reads ids that were saved as floats, unless one has a fractional part', async () => {
    const edges = 'src,dst\n1,2.0\n2,3.0\n3,\n';
    for (const vertices of ['id,name\n1,a\n2,b\n3,c\n', 'id,name\n1.0,a\n2.0,b\n3.0,c\n'])
      assert.deepEqual((await initFiles({ 'v.csv': vertices, 'e.csv': edges })).graphs, [
        { vertices: 3, E: 2 },
      ]);
    assert.deepEqual(
      (await initFiles({ 'v.csv': createEntities(3), 'e.csv': 'src,dst\n1,2.5\n2,3\n' })).graphs,
      [],
    );
  });

  it('compares columns with keys a number of times that is linear in the number of tables', async () => {
    const countStatements = async (tableCount: number) => {
      const files = Array.from({ length: tableCount }, (_, index) => [
        `t${index}.csv`,
        createCsv(`id,t${Math.max(index - 1, 0)}_id,thing_id`, 5, (id) => [id, 1 + (id % 3), 1 + (id % 4)]),
      ]);
      const { fetch } = DuckDBSession.prototype;
      let statementCount = 0;
      DuckDBSession.prototype.fetch = function (statement) {
        if (String(statement).includes('"matchCount"')) statementCount++;
        return fetch.call(this, statement);
      };
      const { references } = await initFiles(Object.fromEntries(files)).finally(() => {
        DuckDBSession.prototype.fetch = fetch;
      });
      assert.ok(references.includes(`t${tableCount - 1}.t${tableCount - 2}_id -> t${tableCount - 2}`));
      return statementCount;
    };
    assert.ok((await countStatements(16)) <= 2 * (await countStatements(8)));
  });
});
