import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createStore } from '../../harness/bench/studies/federation/endpoint-server.ts';
import { createScratchDirectory } from '../support/files.ts';
import { assertSameAnswer } from './differential.ts';
import {
  closeServers,
  createFederation,
  createFileSource,
  PREFIX,
  runQuery,
  startEndpoint,
  startFragmentsServer,
} from './members.ts';

const MAPPING = { 'map.ttl': `${PREFIX} :x <http://www.w3.org/2002/07/owl#sameAs> :y .` };

function createFileMember() {
  const path = join(createScratchDirectory(), 'data.ttl');
  const replaceData = (turtle: string) => writeFileSync(path, PREFIX + turtle);
  return { path, description: `fd:interface [ fd:endpointAddress "${path}" ]`, replaceData };
}

async function createEndpointMember() {
  const member = await startEndpoint('');
  const replaceData = (turtle: string) => Object.assign(member, { store: createStore(PREFIX + turtle) });
  return { description: member.description, replaceData };
}

const MEMBER_FACTORIES = {
  endpoint: createEndpointMember,
  file: createFileMember,
  async 'fragments server'() {
    const { description, load } = await startFragmentsServer('');
    return { description, replaceData: load };
  },
  async 'mapped endpoint'() {
    const member = await createEndpointMember();
    return { ...member, description: `${member.description} ; fd:vocabularyMappingsFile "map.ttl"` };
  },
};

describe('a member that changes while a client is open', () => {
  afterEach(closeServers);

  for (const [kind, createMember] of Object.entries(MEMBER_FACTORIES)) {
    it(`is seen at once: ${kind}`, async () => {
      const fixedData = ':a :name "A" ; :city :oslo .';
      const [changing, fixed] = [await createMember(), await startEndpoint(fixedData)];
      for (const query of [
        'SELECT * { ?s :name ?name }',
        'SELECT * { ?s :age ?age }',
        'SELECT * { ?s :name ?name ; :city ?city }',
        'SELECT * { ?s :name ?name OPTIONAL { ?s :age ?age } }',
        'SELECT (COUNT(*) AS ?n) { ?s :city ?city }',
      ]) {
        const federation = await createFederation({ changing, fixed }, {}, MAPPING);
        for (const data of ['', ':b :other 1 .', ':a :age 30 ; :city :rome . :b :name "B" .', '']) {
          changing.replaceData(data);
          await assertSameAnswer(federation, fixedData + data, query, data);
        }
      }
    });
  }

  it('is seen by SERVICE with a variable, and by explain', async () => {
    const changing = await createEndpointMember();
    const federation = await createFederation({ changing });
    const query = 'SELECT ?s { VALUES ?member { :changing } SERVICE ?member { ?s :age 30 } }';
    const countRequests = async () =>
      (await federation.explain(`${PREFIX}SELECT * { ?s :age ?a }`)).requests.length;
    assert.deepEqual([await runQuery(federation, query), await countRequests()], [[], 0]);
    changing.replaceData(':a :age 30 .');
    assert.deepEqual([await runQuery(federation, query), await countRequests()], [[':a'], 1]);
  });

  it('is read again after a failure', async () => {
    const changing = createFileMember();
    const federation = await createFederation({ changing });
    const query = 'SELECT ?s { ?s :age 30 }';
    await assert.rejects(runQuery(federation, query), { code: 'bad_rdf' });
    changing.replaceData(':a :age 30 .');
    assert.deepEqual(await runQuery(federation, query), [':a']);
    rmSync(changing.path);
    await assert.rejects(runQuery(federation, query), { code: 'bad_rdf' });
  });

  it('fails the query once it is down, though it had no match, unless SERVICE is SILENT', async () => {
    let isDown = false;
    const idle = await startEndpoint('', {
      intercept: (response) => isDown && response.writeHead(403).end(),
    });
    const federation = await createFederation({ idle, names: createFileSource(':a :name "A" .') });
    const [plain, silent] = [
      'SELECT ?s { ?s :name ?n }',
      'SELECT ?s { ?s :name ?n SERVICE SILENT :idle { ?s :age ?a } }',
    ];
    assert.deepEqual([await runQuery(federation, plain), await runQuery(federation, silent)], [[':a'], []]);
    isDown = true;
    assert.deepEqual(await runQuery(federation, silent), [':a']);
    await assert.rejects(runQuery(federation, plain), /HTTP 403/);
  });

  it('costs no further request where it gets one anyway', async () => {
    const [ages, names] = [await startEndpoint(':a :age 30 .'), await startEndpoint(':a :name "A" .')];
    const federation = await createFederation({ ages, names }, { join: 'hash' });
    for (const _ of [1, 2]) await runQuery(federation, 'SELECT * { ?s :age ?age ; :name ?name }');
    assert.deepEqual([ages.queries.length, names.queries.length], [3, 3]);
  });
});
