import type { Batch } from '../common/batch.ts';
import type { RunContext } from '../engines/engine.ts';
import type { FederatedExplanation } from '../federation/explain.ts';
import type { TableSourceOptions, TableSources } from '../federation/table-source.ts';
import type { InputNode, PlanNode, RemoteSource } from '../plan/nodes.ts';
import { listNodes } from '../plan/walk.ts';

export type SourceExplanation = FederatedExplanation & { readonly name: string };

export function findRemoteNodes(plans: readonly PlanNode[]): (InputNode & { remote: RemoteSource })[] {
  const nodes = plans
    .flatMap(listNodes)
    .filter(
      (node): node is InputNode & { remote: RemoteSource } =>
        node.kind === 'input' && node.remote !== undefined,
    );
  return [...new Map(nodes.map((node) => [node.slot, node])).values()];
}

/** The rows that plans read from federations. The SPARQL machinery is loaded only when one does. */
export class RemoteInputs {
  readonly #options?: TableSourceOptions;
  #sources?: Promise<TableSources>;

  constructor(options?: TableSourceOptions) {
    this.#options = options;
  }

  /** Fetches each remote source once, concurrently, and returns the batches by slot. */
  async read(
    plans: readonly PlanNode[],
    { signal, timeoutMs, memoryBudget }: Partial<RunContext> = {},
  ): Promise<Map<string, Batch>> {
    const controller = new AbortController();
    const combinedSignal = AbortSignal.any(
      [controller.signal, signal ?? [], timeoutMs ? AbortSignal.timeout(Math.ceil(timeoutMs)) : []].flat(),
    );
    const reads = findRemoteNodes(plans).map(
      async (node) =>
        [node.slot, await (await this.#loadSources()).read(node, combinedSignal, memoryBudget)] as const,
    );
    return new Map(await Promise.all(reads).finally(() => controller.abort()));
  }

  explain(plan: PlanNode): Promise<SourceExplanation[]> {
    return Promise.all(
      findRemoteNodes([plan]).map(async (node) => ({
        name: node.remote.name,
        ...(await (await this.#loadSources()).explain(node)),
      })),
    );
  }

  #loadSources(): Promise<TableSources> {
    this.#sources ??= import('../federation/table-source.ts').then(
      ({ TableSources }) => new TableSources(this.#options),
    );
    return this.#sources;
  }
}
