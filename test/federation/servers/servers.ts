import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa, type ResultPromise } from 'execa';
import { createScratchDirectory } from '../../support/files.ts';
import { PREFIX } from '../members.ts';

const STARTUP_TIMEOUT_MS = 100_000;

async function findFreePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Resolves to a function that stops the process, once its output matches `readyPattern`. */
async function startProcess(command: string, args: string[], cwd: string, readyPattern: RegExp) {
  const child: ResultPromise = execa(command, args, { cwd, all: true, reject: false, killSignal: 'SIGKILL' });
  const timer = setTimeout(() => child.kill(), STARTUP_TIMEOUT_MS);
  let output = '';
  await new Promise((resolve, reject) => {
    child.all?.on('data', (chunk) => {
      output += chunk;
      if (readyPattern.test(output)) resolve(undefined);
    });
    child.then(({ message }) => reject(new Error(`${command} exited before it was ready: ${message}`)));
  }).finally(() => clearTimeout(timer));
  return async () => {
    child.kill();
    await child;
  };
}

/** Virtuoso with the row limit of its stock configuration, and its database in a temporary directory. */
export async function startVirtuoso() {
  const [sqlPort, httpPort] = await findFreePorts(2);
  const directory = createScratchDirectory({
    'virtuoso.ini': `[Database]
DatabaseFile = virtuoso.db
[Parameters]
ServerPort = 127.0.0.1:${sqlPort}
DisableUnixSocket = 1
DirsAllowed = .
NumberOfBuffers = 10000
[HTTPServer]
ServerPort = 127.0.0.1:${httpPort}
ServerThreads = 20
[SPARQL]
ResultSetMaxRows = 10000
`,
  });
  const stop = await startProcess('virtuoso-t', ['+foreground'], directory, /Server online at/);
  let graphCount = 0;
  async function loadGraph(graph: string, turtle: string) {
    const prefixes = PREFIX.replace(/PREFIX (\S+ \S+)/g, '@prefix $1 .');
    writeFileSync(join(directory, 'data.ttl'), prefixes + turtle);
    const statement = `DB.DBA.TTLP(file_to_string_output('data.ttl'), '', '${graph}');`;
    // A new database has the account dba, with that password.
    const { all } = await execa('isql-vt', [`127.0.0.1:${sqlPort}`, 'dba', 'dba', `exec=${statement}`], {
      all: true,
    });
    if (all.includes('*** Error')) throw new Error(`Virtuoso did not load the graph ${graph}: ${all}`);
  }
  /** A member whose default graph is the union of one new graph for each of `documents`. */
  async function createEndpoint(...documents: string[]) {
    const graphs = documents.map(() => `urn:graph:${graphCount++}`);
    for (const [index, graph] of graphs.entries()) await loadGraph(graph, documents[index]);
    const url = `http://127.0.0.1:${httpPort}/sparql?${graphs.map((graph) => `default-graph-uri=${graph}`).join('&')}`;
    return {
      description: `fd:interface [ fd:supportedProtocol fd:SPARQLProtocol ; fd:endpointAddress "${url}" ]`,
      insert: (turtle: string) => loadGraph(graphs[0], turtle),
    };
  }
  return { createEndpoint, stop };
}

export interface Datasource {
  /** TriG. */
  readonly text: string;
  /** The graph in which the server puts the default graph's triples. */
  readonly graph?: string;
}

/** @ldf/server with one datasource at each path. */
export async function startLdfServer(datasources: Record<string, Datasource>) {
  const [port] = await findFreePorts(1);
  const entries = Object.entries(datasources);
  const directory = createScratchDirectory(
    Object.fromEntries(entries.map(([name, { text }]) => [`${name}.trig`, PREFIX + text])),
  );
  const config = {
    '@context':
      'https://linkedsoftwaredependencies.org/bundles/npm/@ldf/server/^3.0.0/components/context.jsonld',
    '@id': 'urn:ldf-server:my',
    import: 'preset-qpf:config-defaults.json',
    datasources: entries.map(([name, { graph }]) => ({
      '@id': `urn:ldf-server:${name}`,
      '@type': graph ? 'TurtleDatasource' : 'TrigDatasource',
      datasourcePath: name,
      file: join(directory, `${name}.trig`),
      graph,
    })),
  };
  writeFileSync(join(directory, 'config.json'), JSON.stringify(config));
  const main = fileURLToPath(new URL('ldf-main.js', import.meta.url));
  const args = [
    main,
    process.env.HIFUN_LDF_DIRECTORY as string,
    join(directory, 'config.json'),
    String(port),
  ];
  const stop = await startProcess(process.execPath, args, process.cwd(), /Worker \d+ running/);
  return { origin: `http://127.0.0.1:${port}`, stop };
}
