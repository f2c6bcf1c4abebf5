import pg from 'pg';
import type { Resources } from '../../common/resources.ts';
import type { Endpoint } from '../server/connect.ts';

const CONNECT_TIMEOUT_MS = 30_000;
/** The most that PostgreSQL takes for a memory setting on every platform. */
const MAX_MEMORY_KILOBYTES = 2 ** 21 - 1;

type Login = Pick<Endpoint, 'address' | 'password'>;

/** Every cell arrives as the server's text. */
export function createClientConfig({ address, password }: Login, options?: string): pg.ClientConfig {
  const url = new URL(address);
  if (password) url.password = encodeURIComponent(password);
  if (options) url.searchParams.set('options', `${url.searchParams.get('options') ?? ''} ${options}`);
  return {
    connectionString: url.href,
    application_name: 'hifun-bench',
    types: { getTypeParser: () => (text: string) => text },
  };
}

/** Startup options for a session, so that it behaves alike on any server and changes none of its settings. */
export function formatSessionOptions(schema: string, { threads, memoryBytes }: Resources): string {
  const formatMemoryFraction = (fraction: number): string =>
    `${Math.min(Math.ceil((memoryBytes * fraction) / 1024), MAX_MEMORY_KILOBYTES)}kB`;
  const settings = {
    search_path: schema,
    client_encoding: 'UTF8',
    DateStyle: 'ISO',
    extra_float_digits: 3,
    standard_conforming_strings: 'on',
    work_mem: formatMemoryFraction(1 / 16 / threads),
    maintenance_work_mem: formatMemoryFraction(1 / 8),
    max_parallel_workers_per_gather: threads - 1,
    max_parallel_maintenance_workers: threads - 1,
    random_page_cost: 1.1,
    // JIT compilation takes longer than most of these queries, and a search's estimated cost would trigger it.
    jit: 'off',
  };
  return Object.entries(settings)
    .map(([name, value]) => `-c ${name}=${value}`)
    .join(' ');
}

export async function withClient<Result>(
  login: Login,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const client = new pg.Client({ ...createClientConfig(login), connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  ignoreIdleErrors(client);
  try {
    await client.connect();
    return await work(client);
  } finally {
    await client.end();
  }
}

/** An unhandled `error` event would end the process. The query that uses the lost connection still fails. */
export function ignoreIdleErrors(source: NodeJS.EventEmitter): void {
  source.on('error', () => {});
}
