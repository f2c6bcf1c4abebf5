import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Dataset } from '../../catalog/dataset.ts';
import { CypherCompiler } from '../../codegen/cypher/compile.ts';
import { streamResult } from '../../codegen/cypher/run.ts';
import { defineCypherSupport } from '../../codegen/cypher/unsupported-reason.ts';
import type { Batch } from '../../common/batch.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { MemoryBudget } from '../../common/memory-budget.ts';
import type { Engine, EngineOptions } from '../engine.ts';
import { Database, LADYBUG_VERSION } from './database.ts';
import { createLadybugDialect } from './dialect.ts';
import { Driver } from './driver.ts';
import { ladybugFunctions } from './functions.ts';
import { ParquetBridge } from './parquet.ts';
import { createRunState } from './send.ts';
import { parseSettings } from './settings.ts';
import { ensureStore } from './store.ts';

export async function openLadybug(dataset: Dataset, options: EngineOptions): Promise<Engine> {
  const { resources } = options;
  const { memoryBytes } = resources;
  const settings = parseSettings(options);
  const { file, loopTypes } = await ensureStore(dataset, resources);
  const database = await Database.openReadOnly(file, resources);
  const bridge = await ParquetBridge.open(resources);
  const temporaryDirectory = await mkdtemp(join(tmpdir(), 'hifun-ladybug-'));
  const target = { dataset, loopTypes, dialect: createLadybugDialect(temporaryDirectory, settings) };
  const driver = new Driver(database, bridge, temporaryDirectory, { ...settings, memoryBytes });
  const { getUnsupportedReason } = defineCypherSupport(ladybugFunctions);
  return {
    version: LADYBUG_VERSION,
    async *execute(plan, context): AsyncGenerator<Batch> {
      const unsupportedReason = getUnsupportedReason(plan, dataset);
      if (unsupportedReason) throw new UnsupportedError(`ladybug cannot run this: ${unsupportedReason}`);
      const run = createRunState(context, memoryBytes);
      const memoryBudget = context.memoryBudget ?? new MemoryBudget(memoryBytes);
      const compiler = new CypherCompiler(plan, target, { ...context, memoryBudget });
      yield* streamResult(
        compiler,
        (statement, operator) => driver.execute(statement, { ...run, operator }),
        context.signal,
      );
      context.onMetrics?.({ ...run.metrics, handOverMs: run.metrics.handOverMs + compiler.handOverMs });
    },
    close: () => driver.close(),
  };
}
