import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { getErrorMessage, InputError } from '../common/errors.ts';
import { isDirectory } from '../ingest/layouts/find-files.ts';
import type { OpenOptions } from '../ingest/opened-dataset.ts';
import type { PolicyOptions } from '../router/policy.ts';
import { AccessToken } from './access-token.ts';
import { createApiRoutes } from './api.ts';
import { createAssetRoutes } from './assets.ts';
import { DatasetRegistry } from './datasets.ts';
import { createPastRunRoutes } from './past-runs.ts';
import { listRoutings } from './routings.ts';
import { requireSameOrigin } from './same-origin.ts';
import { JobRunner } from './worker/runner.ts';

const ADDRESS = '127.0.0.1';

export interface ExplorerOptions
  extends Omit<PolicyOptions, 'engine'>,
    Pick<OpenOptions, 'resources' | 'onProgress'> {
  /** Defaults to a free port. */
  readonly port?: number;
  /** Descriptors, shipped names or generators' output directories. By default, the shipped ones. */
  readonly datasets?: readonly string[];
  /** Directories that are searched for past runs. Defaults to reports/. */
  readonly runs?: readonly string[];
}

export interface Explorer {
  /** Holds the access token in its fragment, which a browser sends in no request line or Referer header. */
  readonly url: string;
  /** Cancels what is running, and stops the server and its worker. */
  close(): Promise<void>;
}

/** Serves the explorer page on the loopback interface. Access requires the token in the returned `url`. */
export async function startExplorer(options: ExplorerOptions = {}): Promise<Explorer> {
  const { port = 0, strategy, model, engines, plugins, resources, onProgress } = options;
  const missingDirectory = options.runs?.find((directory) => !isDirectory(directory));
  if (missingDirectory !== undefined)
    throw new InputError('unreadable', 'the runs directory does not exist', {
      place: { file: missingDirectory },
    });
  const routings = await listRoutings({ strategy, model, engines, plugins });
  const datasets = await DatasetRegistry.create(options.datasets ?? [], { resources, onProgress });
  const runner = new JobRunner(resources);
  const token = new AccessToken();
  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(requireSameOrigin)
    .route('/', await createAssetRoutes())
    .use('/api/*', token.requireBearer)
    .route('/', createPastRunRoutes(options.runs ?? ['reports'], token))
    .route('/api', createApiRoutes(datasets, routings, runner));
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, ADDRESS), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const reason = cause.code === 'EADDRINUSE' ? 'is in use' : `cannot be opened: ${getErrorMessage(cause)}`;
    throw new InputError('bad_port', `port ${port} ${reason}`, {
      suggestion: 'Choose another with --port.',
      cause,
    });
  });
  runner.warmUp();
  // Errors are ignored here: the page's own request retries and reports them.
  datasets.warmUp().catch(() => {});
  return {
    url: `http://${ADDRESS}:${(server.address() as AddressInfo).port}/#token=${token.value}`,
    async close(): Promise<void> {
      server.close();
      server.closeAllConnections();
      await runner.close();
    },
  };
}
