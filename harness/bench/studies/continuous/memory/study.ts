import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { FromSchema } from 'json-schema-to-ts';
import { INTEGER, STRING, type Value } from '../../../../common/values.ts';
import { bindQuery, queriesOf } from '../../../../frontend/query.ts';
import { Watcher } from '../../../../modes/continuous/watcher.ts';
import { pruneColumns } from '../../../../optimizer/rules/column-pruning.ts';
import { pushFilters } from '../../../../optimizer/rules/predicate-pushdown.ts';
import { EMPTY_PROPERTY_GRAPH } from '../../../../plan/property-graph.ts';
import { formatNumber } from '../../../report/format.ts';
import type { Section } from '../../../report/section.ts';
import { createCountSetting } from '../../settings/count-settings.ts';
import { reportProgress, type Study } from '../../study.ts';
import { createLineChart } from '../line-chart.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    updates: createCountSetting('Updates in all.', 10_000_000, 1_000_000_000),
    window: createCountSetting('Rows that are live at once.', 50_000, 5_000_000),
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

interface MemorySample {
  readonly updates: number;
  readonly bytes: number;
}

const SAMPLE_COUNT = 20;
const BATCH_SIZE = 1000;
const VISIT_TABLE = {
  name: 'visit',
  schema: [
    { name: 'id', type: INTEGER },
    { name: 'session', type: STRING },
    { name: 'amount', type: INTEGER },
  ],
  key: ['id'],
  primaryKey: ['id'],
  references: [],
};
const QUERY = {
  query_id: 'sessions',
  operations: [
    {
      op_id: 'pairs',
      type: 'JOIN',
      source: 'visit',
      join: { right_source: 'visit', left_key: 'session', right_key: 'session', join_type: 'INNER' },
    },
    {
      op_id: 'sessions',
      type: 'AGGREGATE',
      source: 'pairs',
      aggregate: {
        group_by: ['session'],
        functions: ['MAX', 'SUM'].map((func) => ({ func, column: 'amount' })),
      },
    },
  ],
};

/** Checks that memory is bounded by the live rows, on a long stream that never repeats a key, string or group. */
export const continuousMemoryStudy: Study<Settings, MemorySample[]> = {
  settings: SETTINGS,
  standalone: true,

  async collect(context, { updates, window }): Promise<MemorySample[]> {
    setFlagsFromString('--expose-gc');
    const collectGarbage: () => void = runInNewContext('gc');
    const measureLiveBytes = (): number => {
      // The first collection only schedules the release of array buffers.
      collectGarbage();
      collectGarbage();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return heapUsed + arrayBuffers;
    };
    const catalog = {
      name: 'visits',
      tables: new Map([[VISIT_TABLE.name, VISIT_TABLE]]),
      graphs: new Map(),
      propertyGraph: EMPTY_PROPERTY_GRAPH,
      derived: new Map(),
      absent: new Map(),
    };
    const [query] = await queriesOf(QUERY);
    const watcher = new Watcher(catalog, [
      { id: query.id, plan: pruneColumns(pushFilters(bindQuery(query, catalog))) },
    ]);
    const table = watcher.circuit.getTable(VISIT_TABLE.name);
    const createRow = (id: number): Value[] => [2 ** 40 + id, `session ${Math.floor(id / 2)}`, -id];
    const initialBytes = measureLiveBytes();
    for (let id = 0; id < window; id++) table.insert(createRow(id));
    watcher.start();
    const samples: MemorySample[] = [];
    for (let updateCount = 0; updateCount < updates; ) {
      const nextSampleUpdateCount = (updates * (samples.length + 1)) / SAMPLE_COUNT;
      do {
        table.delete([2 ** 40 + updateCount / 2]);
        table.insert(createRow(window + updateCount / 2));
        updateCount += 2;
        if (updateCount % BATCH_SIZE === 0) await watcher.commit();
      } while (updateCount < nextSampleUpdateCount);
      samples.push({ updates: updateCount, bytes: measureLiveBytes() - initialBytes });
      await reportProgress(context, `${formatNumber(updateCount, 'integer')} updates`);
    }
    return samples;
  },

  present(samples, _, { window }): Section {
    const rows = samples.map(({ updates, bytes }) => ({ updates, megabytes: bytes / 2 ** 20 }));
    const getPeakMegabytes = (rowRange: typeof rows): number =>
      Math.max(...rowRange.map(({ megabytes }) => megabytes));
    const half = Math.ceil(rows.length / 2);
    const [firstHalfPeak, secondHalfPeak] = [
      getPeakMegabytes(rows.slice(0, half)),
      getPeakMegabytes(rows.slice(-half)),
    ];
    const total = formatNumber(rows.at(-1)?.updates, 'integer');
    return {
      title: 'Memory over a long stream',
      findings: [
        `Over ${total} updates to a window of ${formatNumber(window, 'integer')} rows, live memory peaked at ${formatNumber(firstHalfPeak, 'number')} MB in the first half and ${formatNumber(secondHalfPeak, 'number')} MB in the second.`,
      ],
      notes: [
        'The synthetic stream feeds a self-join under a maximum and a sum. Its keys, texts, amounts and groups never come back, so whatever is not released piles up. Memory is the heap and the typed arrays after a garbage collection, less what the process held before.',
      ],
      figures: [
        {
          name: 'continuous-memory',
          caption: 'Live memory as the window slides.',
          spec: createLineChart({
            points: rows.map(({ updates, megabytes }) => ({ x: updates / 1e6, y: megabytes })),
            xTitle: 'Millions of updates so far',
            yTitle: 'Megabytes',
          }),
        },
      ],
      tables: [
        {
          name: 'continuous-memory',
          caption: 'Live memory as the window slides.',
          columns: [
            { name: 'updates', format: 'integer' },
            { name: 'megabytes', format: 'number' },
          ],
          rows,
        },
      ],
      headlines: [
        { name: 'continuous.memory_growth', value: secondHalfPeak / firstHalfPeak - 1, format: 'percent' },
      ],
    };
  },
};
