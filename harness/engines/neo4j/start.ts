import type { Image } from '../../docker/images.ts';
import type { StartContext } from '../server/server.ts';
import { Connection } from './connection.ts';
import { prefixStoredNames } from './graph-rows.ts';
import { ensureImportFiles, IMPORT_MOUNT } from './import-files.ts';
import { mayUseGds, type Neo4jSettings } from './settings.ts';

const PORT = 7687;
const ENTRYPOINT = '/startup/docker-entrypoint.sh';
/** Without the variable, the image does not download the plugin for the tool as well. */
const ADMIN_COMMAND = `env -u NEO4J_PLUGINS ${ENTRYPOINT} neo4j-admin`;
/**
 * With NEO4J_AUTH, the image would give the password as an argument, which every user of the machine can list.
 * The importer works on a stopped database, so it runs before the server, if the script has arguments for it.
 */
const SCRIPT = `printenv HIFUN_PASSWORD >/tmp/password
unset HIFUN_PASSWORD
${ADMIN_COMMAND} dbms set-initial-password @/tmp/password
[ $# = 0 ] || ${ADMIN_COMMAND} database import full --report-file=/tmp/import.report "$@"
exec ${ENTRYPOINT} neo4j`;
const STARTUP_TIMEOUT_MS = 300_000;
/** Allows for an importer that reads only 5,000 rows a second. */
const IMPORT_MS_PER_ROW = 0.2;

export async function startNeo4j(image: Image, context: StartContext): Promise<string> {
  const { containers, dataset, resources } = context;
  const settings = context.settings as Neo4jSettings;
  const formatMemoryFraction = (fraction: number): string =>
    `${Math.ceil((resources.memoryBytes * fraction) / 2 ** 20)}m`;
  const files = await ensureImportFiles(prefixStoredNames(dataset), resources);
  const container = await containers.start({
    name: 'neo4j',
    image,
    entrypoint: ['bash', '-ec', SCRIPT, 'neo4j'],
    ...(files && {
      command: [
        settings.database,
        `--threads=${resources.threads}`,
        `--max-off-heap-memory=${formatMemoryFraction(0.5)}`,
        ...files.options,
      ],
      mounts: [{ source: files.directory, target: IMPORT_MOUNT }],
    }),
    env: {
      HIFUN_PASSWORD: containers.password,
      ...(mayUseGds(settings) && { NEO4J_PLUGINS: '["graph-data-science"]' }),
      NEO4J_initial_dbms_default__database: settings.database,
      NEO4J_server_memory_heap_max__size: formatMemoryFraction(0.4),
      NEO4J_server_memory_pagecache_size: formatMemoryFraction(0.35),
      NEO4J_server_jvm_additional: '-XX:+ExitOnOutOfMemoryError',
      // Each procedure is compiled at the start, and the plugin has hundreds.
      NEO4J_dbms_security_procedures_allowlist:
        'gds.version,gds.bfs.stream,gds.graph.project,gds.graph.exists,gds.graph.list,gds.graph.drop',
      NEO4J_server_http_enabled: 'false',
      NEO4J_dbms_usage__report_enabled: 'false',
      // The data is a copy that dies with the container.
      NEO4J_db_tx__log_preallocate: 'false',
      NEO4J_db_tx__log_rotation_retention__policy: 'keep_none',
    },
    ports: [PORT],
    resources,
  });
  const address = `bolt://127.0.0.1:${await container.getHostPort(PORT)}`;
  const connection = new Connection({ address, password: containers.password }, settings.database);
  const totalRowCount = [...dataset.tables.values()].reduce((sum, { rowCount }) => sum + rowCount, 0);
  try {
    await container.waitUntilReady(
      () => connection.queryValue('RETURN 1'),
      Math.ceil(STARTUP_TIMEOUT_MS + totalRowCount * IMPORT_MS_PER_ROW),
    );
    // The official image starts even if it could not download the plugin.
    if (mayUseGds(settings)) {
      await connection.queryValue('RETURN gds.version()').catch(async () => {
        throw await container.createError(
          'has no Graph Data Science; with the setting `search: cypher` it needs none',
        );
      });
    }
  } finally {
    await connection.close();
  }
  return address;
}
