import type { LbugValue } from '@ladybugdb/core';
import type { Dataset } from '../../catalog/dataset.ts';
import type { Batch } from '../../common/batch.ts';
import { UnsupportedError } from '../../common/errors.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { getDecimalScale, type Value, type ValueType } from '../../common/values.ts';
import type { EngineOptions } from '../engine.ts';
import type { NativeDatabase, NativeSetup } from '../native.ts';
import { createNativeBatch, Instant } from '../native-rows.ts';
import { Database } from './database.ts';
import { createRunState, sendStatement } from './send.ts';
import { StatementCache } from './statement-cache.ts';
import { ensureDatabase } from './store.ts';

const MS_PER_DAY = 86_400_000;

/** The database is a file, as the engine's store is, and is cached by its set-up. Calls of `query` must not overlap. */
export async function openNativeDatabase(
  dataset: Dataset,
  setup: NativeSetup,
  { resources }: EngineOptions,
): Promise<NativeDatabase> {
  if (setup.loadDataset) {
    throw new UnsupportedError(
      'a node of ladybug has one label, so it cannot load the property graph under its own names',
      {
        suggestion: 'Set `loadDataset: false`, and create and fill the tables in `setup`.',
      },
    );
  }
  const name = `native-ladybug-${computeCacheKey([setup])}`;
  const { file, facts: setupMs } = await ensureDatabase(dataset, name, resources, async (database) => {
    const startTime = performance.now();
    for (const script of [...setup.session, ...setup.scripts])
      await database.run(script).then(() => database.run('CHECKPOINT'));
    return performance.now() - startTime;
  });
  const database = await Database.openReadOnly(file, resources);
  await database.addSessionStatements(setup.session);
  const statements = new StatementCache(database, resources.memoryBytes);
  return {
    setupMs,
    async query(text, values, expectedSchema, limits): Promise<Batch> {
      // Ladybug rejects a parameter that the text does not use.
      const usedValues = [...values].filter(([key]) =>
        text.match(/(?<=\$)\w+/g)?.some((used) => used === key),
      );
      const parameters = Object.fromEntries(
        usedValues.map(([key, { value, type }]) => [key, toDriverValue(value, type)]),
      );
      const run = createRunState(limits, resources.memoryBytes);
      const results = [
        await sendStatement((timeoutMs) => statements.execute({ text, parameters }, true, timeoutMs), run),
      ]
        .flat()
        .reverse();
      try {
        const names = results[0].getColumnNamesSync();
        const rows = results[0]
          .getAllSync()
          .map((row) => names.map((column) => fromDriverValue(row[column])));
        return createNativeBatch(rows, expectedSchema);
      } finally {
        for (const result of results) result.close();
      }
    },
    close: () => database.close(),
  };
}

function toDriverValue(value: Value, type: ValueType): unknown {
  if (value === null) return null;
  const items = value as readonly Value[];
  switch (type.kind) {
    case 'date':
      return new Date(Number(value) * MS_PER_DAY);
    case 'timestamp':
      return new Date(Number(value) / 1000);
    case 'decimal':
      return Number(value) / 10 ** getDecimalScale(type);
    case 'list':
      return items.map((item) => toDriverValue(item, type.element));
    case 'struct':
      return Object.fromEntries(
        type.fields.map((field, index) => [field.name, toDriverValue(items[index], field.type)]),
      );
    default:
      return value;
  }
}

function fromDriverValue(cell: LbugValue): unknown {
  if (cell instanceof Date) return new Instant(BigInt(cell.getTime()) * 1000n);
  if (Array.isArray(cell)) return cell.map(fromDriverValue);
  if (typeof cell !== 'object' || cell === null) return cell;
  return Object.fromEntries(Object.entries(cell).map(([name, item]) => [name, fromDriverValue(item)]));
}
