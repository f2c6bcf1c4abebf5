import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Graph } from '../../harness/federation/sources/memory.ts';
import { readTriples } from '../../harness/federation/sources/rdf.ts';
import { collectRows } from '../../harness/federation/streams.ts';
import { fromJson, RDF, type Row, toJson } from '../../harness/federation/terms.ts';
import { describeExternal, resolveExternalDataPath } from '../support/files.ts';
import { closeServers, createFederation, formatRows, startEndpoint } from './members.ts';

const MF = 'http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#';
const QT = 'http://www.w3.org/2001/sw/DataAccess/tests/test-query#';
const RS = 'http://www.w3.org/2001/sw/DataAccess/tests/result-set#';

/** The tests outside the subset, with what each is refused for. */
const UNSUPPORTED_TESTS: Record<string, RegExp> = {
  'dawg-optional-complex-2': /GRAPH/,
  'dawg-optional-complex-3': /GRAPH/,
  'dawg-optional-complex-4': /GRAPH/,
};

const getPath = (term: string) => fileURLToPath(toJson(term).value);
const readText = (term: string) => readFileSync(getPath(term), 'utf8');

async function readExpectedRows(result: string): Promise<Row[]> {
  if (result.endsWith('.srx>')) {
    const solutions = [...readText(result).matchAll(/<result>(.*?)<\/result>/gs)];
    const binding = /<binding name=["'](\w+)["']>\s*<(\w+)(?: (datatype|xml:lang)="(.*?)")?>(.*?)<\/\2>/gs;
    return solutions.map(([, body]) =>
      Object.fromEntries(
        [...body.matchAll(binding)].map(([, name, type, key, detail, value]) => [
          `?${name}`,
          fromJson({ type, value, [key]: detail }),
        ]),
      ),
    );
  }
  const graph = new Graph(await readTriples(getPath(result)));
  return graph
    .find(['?set', `<${RS}solution>`, '?solution'])
    .map(([, , solution]) =>
      Object.fromEntries(
        graph
          .getObjects(solution, `<${RS}binding>`)
          .map((node) => [
            `?${toJson(graph.getObjects(node, `<${RS}variable>`)[0]).value}`,
            graph.getObjects(node, `<${RS}value>`)[0],
          ]),
      ),
    );
}

describeExternal('the W3C SPARQL tests', () => {
  afterEach(closeServers);

  for (const [directory, count] of Object.entries({
    basic: 27,
    'triple-match': 4,
    optional: 7,
    service: 7,
  })) {
    it(`passes the ${count} tests of ${directory}, or refuses those outside the subset`, async () => {
      const manifest = new Graph(
        await readTriples(resolveExternalDataPath('data', 'w3c-sparql', directory, 'manifest.ttl')),
      );
      const tests = manifest
        .find(['?test', `<${RDF}type>`, `<${MF}QueryEvaluationTest>`])
        .map(([test]) => test);
      assert.equal(tests.length, count);
      for (const test of tests) {
        const name = test.slice(test.indexOf('#') + 1, -1);
        const [action] = manifest.getObjects(test, `<${MF}action>`);
        const query = readText(manifest.getObjects(action, `<${QT}query>`)[0]);
        const members: Parameters<typeof createFederation>[0] = {};
        for (const node of manifest.getObjects(action, `<${QT}serviceData>`)) {
          members[toJson(manifest.getObjects(node, `<${QT}endpoint>`)[0]).value] = await startEndpoint(
            readText(manifest.getObjects(node, `<${QT}data>`)[0]),
          );
        }
        const [data] = manifest.getObjects(action, `<${QT}data>`);
        const locals = data ? [{ description: `fd:interface [ fd:endpointAddress ${data} ]` }] : [undefined];
        // Oxigraph stores numbers by value, so it cannot serve the tests of their spelling.
        if (data && !name.startsWith('term-')) locals.push((await startEndpoint(readText(data))) as never);
        for (const local of locals) {
          const federation = await createFederation(local ? { ...members, local } : members);
          if (name in UNSUPPORTED_TESTS) {
            assert.throws(() => federation.query(query), {
              code: 'unsupported',
              message: UNSUPPORTED_TESTS[name],
            });
            continue;
          }
          const { rows, variables } = federation.query(query);
          const expected = await readExpectedRows(manifest.getObjects(test, `<${MF}result>`)[0]);
          const allVariables = [
            ...new Set([...variables, ...expected.flatMap(Object.keys).map((variable) => variable.slice(1))]),
          ];
          assert.deepEqual(
            formatRows(await collectRows(rows), allVariables).sort(),
            formatRows(expected, allVariables).sort(),
            name,
          );
        }
      }
    });
  }
});
