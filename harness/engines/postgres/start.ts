import type { Image } from '../../docker/images.ts';
import type { StartContext } from '../server/server.ts';
import { withClient } from './connection.ts';

const PORT = 5432;

export async function startPostgres(image: Image, { containers, resources }: StartContext): Promise<string> {
  const { password } = containers;
  const formatMemoryFraction = (fraction: number): string =>
    `${Math.ceil((resources.memoryBytes * fraction) / 1024)}kB`;
  const settings = {
    shared_buffers: formatMemoryFraction(1 / 4),
    effective_cache_size: formatMemoryFraction(3 / 4),
    max_worker_processes: resources.threads + 8,
    max_parallel_workers: resources.threads,
    // The data is a copy that dies with the container.
    fsync: 'off',
    synchronous_commit: 'off',
    full_page_writes: 'off',
    wal_level: 'minimal',
    max_wal_senders: 0,
    // It would run in the middle of a timing, and the tables never change.
    autovacuum: 'off',
    // A server that lost a process, as for lack of memory, ends and is reported.
    restart_after_crash: 'off',
    client_connection_check_interval: '1s',
    log_min_error_statement: 'panic',
  };
  const container = await containers.start({
    name: 'postgres',
    image,
    command: ['postgres', ...Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])],
    env: { POSTGRES_PASSWORD: password, POSTGRES_INITDB_ARGS: '--locale=C --encoding=UTF8 --no-sync' },
    ports: [PORT],
    resources,
  });
  const address = `postgres://postgres@127.0.0.1:${await container.getHostPort(PORT)}/postgres`;
  await container.waitUntilReady(() =>
    withClient({ address, password }, (client) => client.query('SELECT 1')),
  );
  return address;
}
