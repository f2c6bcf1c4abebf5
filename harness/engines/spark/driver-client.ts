import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { HifunError } from '../../common/errors.ts';
import type { Endpoint } from '../server/connect.ts';
import type { TextCell } from '../server/text-cells.ts';

export type Counters = Record<'sparkStages' | 'shuffleBytes', number>;

/** What a job computes: one statement, or a search over `vertices` (id, start) and `edges` (src, dst). */
export type JobSpec = Statement | Pregel;

export interface Statement {
  readonly sql: string;
  /** The value of `:rows`. */
  readonly argument?: string;
}

export interface Pregel {
  readonly pregel: { readonly vertices: string; readonly edges: string; readonly maxHops: number };
}

type Job = JobSpec & { readonly session: string; readonly job: string };

/** The requests that containers/spark-driver.py serves, each with its reply. */
export interface Protocol {
  probe: [object, object];
  open: [{ session: string }, { version: string; graphFrames: string; master: string; cores: number }];
  prepare: [{ session: string; properties: object; statements: readonly string[] }, object];
  fetch: [Job & { row: string }, { rows: TextCell[][]; counters: Counters }];
  keep: [Job & { view: string }, { rowCount: number; counters: Counters }];
  drop: [{ session: string; views: readonly string[] }, object];
  cancel: [{ job: string }, object];
  close: [{ session: string }, object];
}

/** An error that Spark reported. Any other error is a connection error. */
export class SparkError extends HifunError {}

const HTTP_SERVER_ERROR = 500;
const HTTP_UNAUTHORIZED = 401;

/** It uses node:http, as `fetch` gives up on a reply after five minutes. */
export class DriverClient {
  readonly #login: Pick<Endpoint, 'address' | 'password'>;
  readonly #agent = new Agent({ keepAlive: true });

  constructor(login: Pick<Endpoint, 'address' | 'password'>) {
    this.#login = login;
  }

  async sendRequest<Name extends keyof Protocol>(
    name: Name,
    body: Protocol[Name][0],
  ): Promise<Protocol[Name][1]> {
    const { address, password = '' } = this.#login;
    const headers = { authorization: `Bearer ${password}` };
    const httpRequest = request(new URL(name, address), { method: 'POST', agent: this.#agent, headers });
    const [response] = (await once(httpRequest.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    httpRequest.on('error', () => {});
    const reply = await text(response);
    if (response.statusCode === 200) return JSON.parse(reply);
    if (response.statusCode === HTTP_SERVER_ERROR) throw new SparkError('engine_failed', `spark: ${reply}`);
    throw new Error(
      response.statusCode === HTTP_UNAUTHORIZED ? 'wrong password' : `HTTP status ${response.statusCode}`,
    );
  }

  close(): void {
    this.#agent.destroy();
  }
}
