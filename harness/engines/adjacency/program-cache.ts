import { serialize } from 'node:v8';
import { LRUCache } from 'lru-cache';
import { type Dataset, getGraph, getTable } from '../../catalog/dataset.ts';
import { formatMegabytes, MemoryLimitError } from '../../common/memory-budget.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { isOrdered } from '../../plan/walk.ts';
import type { EngineOptions } from '../engine.ts';
import { compileProgram, type Program } from './compiler/program.ts';
import type { Placement } from './placement.ts';
import { planQuery, type QueryPlan } from './planner/planner.ts';
import { Sampler } from './planner/sampler.ts';
import { instantiate, type Pipeline } from './runtime/instantiate.ts';
import { type AdjacencyPair, BreadthFirstSearcher, getAdjacencyPairs } from './runtime/search.ts';
import { getMemoryBudget } from './storage/segments.ts';
import { Store, type StructureData } from './storage/store.ts';
import type { SharedModule } from './worker-pool.ts';

const MAX_CACHED_MODULES = 512;
const MAX_SAMPLING_ROUNDS = 3;

/** Compiled code with its structures. Plans that differ only in their constants share one, and so V8's optimized code. */
export interface LoadedModule extends SharedModule {
  readonly pipelines: readonly Pipeline[];
  isReleased: boolean;
}

interface Search {
  readonly searcher: BreadthFirstSearcher;
  readonly pairs: readonly AdjacencyPair[];
}

export interface LoadedProgram {
  readonly program: Program;
  readonly module: LoadedModule;
  /** By stage index. */
  readonly searches: Readonly<Record<number, Search>>;
  /** By stage index, for the pipelines that have run. */
  readonly placements: Placement[];
}

/** Compiles plans and loads what they read. When the store outgrows its budget, everything is dropped and reloaded on use. */
export class ProgramCache {
  /** The time spent building and loading structures. */
  loadMs = 0;
  readonly #store: Store;
  readonly #isOneOff: boolean;
  readonly #limitBytes: number;
  readonly #modules: LRUCache<string, LoadedModule>;
  readonly #searchers = new Map<string, BreadthFirstSearcher>();
  #programs = new WeakMap<PlanNode, LoadedProgram>();
  #moduleCount = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    dataset: Dataset,
    { resources, oneOff = false }: EngineOptions,
    onRelease: (moduleId: number) => void,
  ) {
    this.#store = new Store(dataset, resources);
    this.#isOneOff = oneOff;
    this.#limitBytes = getMemoryBudget(resources);
    const dispose = (module: LoadedModule): void => {
      module.isReleased = true;
      onRelease(module.id);
    };
    this.#modules = new LRUCache({ max: MAX_CACHED_MODULES, dispose });
  }

  get(plan: PlanNode): LoadedProgram | undefined {
    const loaded = this.#programs.get(plan);
    return loaded?.module.isReleased ? undefined : loaded;
  }

  load(plan: PlanNode, signal?: AbortSignal): Promise<LoadedProgram> {
    const loaded = this.#queue.then(async () => {
      const store = this.#store;
      store.signal = signal;
      try {
        const program = compileProgram(await this.#planQuery(plan), store.dataset, isOrdered(plan));
        let loadedProgram = await this.#loadProgram(program);
        if (store.loadedBytes > this.#limitBytes) {
          this.#clear();
          loadedProgram = await this.#loadProgram(program);
          this.#assertWithinBudget();
        }
        this.#programs.set(plan, loadedProgram);
        return loadedProgram;
      } finally {
        store.closeBuilder();
      }
    });
    this.#queue = loaded.catch(() => {});
    return loaded;
  }

  async close(): Promise<void> {
    await this.#queue;
    this.#clear();
  }

  /** Each round loads what the sampler lacked in the one before. A single query samples only what is already loaded. */
  async #planQuery(plan: PlanNode): Promise<QueryPlan> {
    const store = this.#store;
    for (let round = this.#isOneOff ? MAX_SAMPLING_ROUNDS : 0; ; round++) {
      const sampler = new Sampler(store.dataset, (structure) => store.getLoaded(structure));
      const queryPlan = planQuery(plan, store.dataset, sampler);
      if (round === MAX_SAMPLING_ROUNDS || sampler.missingStructures.length === 0) return queryPlan;
      const startTime = performance.now();
      for (const structure of sampler.missingStructures) await store.load(structure);
      this.loadMs += performance.now() - startTime;
    }
  }

  #assertWithinBudget(): void {
    const { loadedBytes } = this.#store;
    if (loadedBytes <= this.#limitBytes) return;
    this.#clear();
    throw new MemoryLimitError(
      `the columns and indexes that this plan reads take ${formatMegabytes(loadedBytes)} of adjacency's ${formatMegabytes(this.#limitBytes)}`,
    );
  }

  #clear(): void {
    this.#modules.clear();
    this.#searchers.clear();
    this.#programs = new WeakMap();
    this.#store.clear();
  }

  async #loadProgram(program: Program): Promise<LoadedProgram> {
    const startTime = performance.now();
    const store = this.#store;
    const key = serialize([program.module, program.structures]).toString('latin1');
    let module = this.#modules.get(key);
    if (!module) {
      const structures: StructureData[] = [];
      for (const structure of program.structures) structures.push(await store.load(structure));
      const pipelines = instantiate(program.module, structures);
      module = { id: this.#moduleCount++, module: program.module, structures, pipelines, isReleased: false };
      this.#modules.set(key, module);
    }
    const searches: Record<number, Search> = {};
    for (const [index, stage] of program.stages.entries()) {
      if (stage.kind !== 'search') continue;
      const graph = getGraph(store.dataset, stage.node.graph);
      const pairs: AdjacencyPair[] = [];
      for (const label of stage.node.labels)
        pairs.push(
          ...getAdjacencyPairs(
            await store.loadEdges(graph, graph.labels.indexOf(label)),
            stage.node.direction,
          ),
        );
      const searcher =
        this.#searchers.get(graph.name) ??
        new BreadthFirstSearcher(getTable(store.dataset, graph.vertexTable).rowCount);
      this.#searchers.set(graph.name, searcher);
      searches[index] = { searcher, pairs };
    }
    this.loadMs += performance.now() - startTime;
    return {
      program,
      module,
      searches,
      placements: [],
    };
  }
}
