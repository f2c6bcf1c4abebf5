import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { getErrorMessage, InputError } from '../../../common/errors.ts';
import { openFederation } from '../../../federation/federation.ts';
import type { PlannerOptions } from '../../../federation/planner/join-order.ts';
import { fromRdfJs, type RdfJsTerm, type Row } from '../../../federation/terms.ts';
import { DEFAULT_SYSTEM, PEER_INSTALL_HINT, PEER_SYSTEM } from './system-names.ts';

/** Runs `query` and calls `onRow` when rows arrive. Resolves to a getter, so that row conversion is not timed. */
export type Client = (query: string, onRow: () => void, signal: AbortSignal) => Promise<() => Row[]>;

export interface System {
  readonly name: string;
  /** Creates a client with empty caches. */
  connect(federationFile: string, urls: readonly string[]): Promise<Client>;
}

interface ComunicaEngine {
  invalidateHttpCache(): Promise<void>;
  queryBindings(
    query: string,
    context: object,
  ): Promise<NodeJS.EventEmitter & { destroy(error?: Error): void }>;
}

const PLANNER_VARIANTS: Readonly<Record<string, PlannerOptions>> = {
  [DEFAULT_SYSTEM]: {},
  greedy: { optimiser: 'greedy' },
  bind: { join: 'bind' },
  symmetric: { join: 'symmetric' },
  hash: { join: 'hash' },
};

export const HIFUN_SYSTEMS: readonly System[] = Object.entries(PLANNER_VARIANTS).map(([name, options]) => ({
  name,
  async connect(file): Promise<Client> {
    const federation = await openFederation(file, options);
    return async (query, onRow, signal) => {
      const chunks: (readonly Row[])[] = [];
      for await (const chunk of federation.query(query, signal).rows) {
        onRow();
        chunks.push(chunk);
      }
      return () => chunks.flat();
    };
  },
}));

/** Loads Comunica from `directory`. It is not a dependency because it installs about 500 packages. */
export function loadComunica(directory: string): System & { readonly version: string } {
  const require = createRequire(join(resolve(directory), 'index.js'));
  let engine: ComunicaEngine;
  try {
    engine = new (require('@comunica/query-sparql').QueryEngine)();
  } catch (cause) {
    throw new InputError(
      'no_peer',
      `Comunica does not load from ${directory}: ${getErrorMessage(cause).split('\n')[0]}`,
      { suggestion: `To use it, ${PEER_INSTALL_HINT}.`, cause },
    );
  }
  return {
    name: PEER_SYSTEM,
    version: require('@comunica/query-sparql/package.json').version,
    async connect(_, urls): Promise<Client> {
      await engine.invalidateHttpCache();
      return async (query, onRow, signal) => {
        const solutions: Iterable<[RdfJsTerm, RdfJsTerm]>[] = [];
        const stream = await engine.queryBindings(query, {
          sources: urls.map((value) => ({ type: 'sparql', value })),
        });
        await new Promise((onEnd, onError) => {
          signal.addEventListener('abort', () => stream.destroy(signal.reason));
          stream.on('error', onError).on('end', onEnd);
          stream.on('data', (bindings) => {
            onRow();
            solutions.push(bindings);
          });
        });
        return () =>
          solutions.map((bindings) =>
            Object.fromEntries([...bindings].map((pair) => pair.map((term) => fromRdfJs(term)))),
          );
      };
    },
  };
}
