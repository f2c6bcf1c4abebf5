import type { FromSchema } from 'json-schema-to-ts';
import { median } from 'simple-statistics';
import type { Batch } from '../../../../common/batch.ts';
import { formatCountWithNoun } from '../../../../common/format-count.ts';
import type { Row, Section, TableColumn } from '../../../report/section.ts';
import { formatTimeRatio } from '../../scoring/ties.ts';
import { createCountSetting } from '../../settings/count-settings.ts';
import { reportProgress, type Study } from '../../study.ts';
import { findMilestones } from '../accuracy.ts';
import {
  checkAnswer,
  DATASET_SETTING,
  fetchExpectedAnswer,
  MEGABYTE,
  measureTasks,
  openWorkload,
  type TaskMeasurement,
} from '../runs.ts';
import type { SpeedData } from '../speed/data.ts';
import { createMsColumn } from '../time-breakdown.ts';
import type { PeerRun } from './engines.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    dataset: DATASET_SETTING,
    repetitions: createCountSetting('Runs of each query in each system. The median counts.', 3, 100),
    peers: {
      description: 'The systems to time, where they are installed.',
      type: 'array',
      items: { type: 'string', enum: ['polars', 'postgres'] },
      uniqueItems: true,
      default: ['polars', 'postgres'],
    },
  },
} as const;

interface PeerData {
  readonly dataset: string;
  /** Empty if no peer is installed. */
  readonly queries: readonly { id: string; duckdbMs: number }[];
  /** `runs` has one for each query. */
  readonly peers: readonly { name: string; absence?: string; version?: string; runs?: PeerRun[] }[];
}

/** The exact answers of Polars and PostgreSQL, beside DuckDB's and the times of `progressive-speed`. */
export const progressivePeersStudy: Study<FromSchema<typeof SETTINGS>, PeerData> = {
  settings: SETTINGS,
  standalone: true,

  describePeers: async ({ peers }) =>
    peers.includes('polars') && (await import('./engines.ts')).findPolarsVersion(),

  async collect(context, { repetitions, ...settings }): Promise<PeerData> {
    const { name, dataset, cases } = await openWorkload(context, settings.dataset);
    const exact: TaskMeasurement[] = [];
    const expected: Batch[] = [];
    const peers: PeerData['peers'][number][] = [];
    for (const peerName of settings.peers) {
      await reportProgress(context, `opening ${peerName}`);
      const peer = await (await import('./engines.ts')).PEER_FACTORIES[peerName](context, dataset);
      if (typeof peer === 'string') {
        peers.push({ name: peerName, absence: peer });
        continue;
      }
      try {
        const runs: PeerRun[] = [];
        for (const [index, queryCase] of cases.entries()) {
          await reportProgress(context, `${queryCase.query.id} in ${peerName}`);
          const task = { dataset, content: queryCase.content, method: 'exact' } as const;
          exact[index] ??= (await measureTasks(context, [task], repetitions))[0];
          expected[index] ??= await fetchExpectedAnswer(context, dataset, queryCase.boundPlan);
          checkAnswer(queryCase, expected[index], exact[index].batch, 'the exact run');
          runs.push(await peer.run(queryCase, expected[index], repetitions));
        }
        peers.push({ name: peerName, version: peer.version, runs });
      } finally {
        await peer.close?.();
      }
    }
    const queries = exact.map(({ ms }, index) => ({ id: cases[index].query.id, duckdbMs: ms }));
    return { dataset: name, queries, peers };
  },

  present(data, run): Section {
    const speed = run.collected['progressive-speed'] as SpeedData | undefined;
    const rows = createPeerRows(data, speed?.dataset === data.dataset ? speed : undefined);
    const measuredPeers = data.peers.flatMap(({ name, version, runs }) =>
      runs ? [{ name, version, runs }] : [],
    );
    const findings = measuredPeers.map(({ name, version }) => {
      const timedRows = rows.filter((row) => typeof row[`${name}_ms`] === 'number');
      const formatRatioTo = (column: string, title: string): string[] => {
        const ratios = timedRows.map((row) => Number(row[`${name}_ms`]) / Number(row[column]));
        return ratios[0]
          ? [`${formatTimeRatio(median(ratios), run.info.manifest.protocol.tieShare)} ${title}`]
          : [];
      };
      const times = [
        ...formatRatioTo('duckdb_ms', 'as long as DuckDB'),
        ...formatRatioTo('first_ms', 'as long as the first snapshot'),
      ];
      const timingText = times.length > 0 ? `, and as a median took ${times.join(' and ')}` : '';
      return `On ${data.dataset}, ${name} ${version} answered ${formatCountWithNoun(timedRows.length, 'query', 'queries')} of ${rows.length}${timingText}.`;
    });
    const columns = [
      { name: 'query' },
      createMsColumn('first_ms', 'First snapshot'),
      createMsColumn('last_ms', 'Last snapshot'),
      createMsColumn('duckdb_ms', 'DuckDB'),
      ...measuredPeers.flatMap(({ name, runs }): TableColumn[] => [
        createMsColumn(`${name}_ms`, name),
        {
          name: `${name}_mb`,
          title: `${name} (MB)`,
          format: 'integer',
          csvOnly: !runs.some(({ peakBytes }) => peakBytes),
        },
      ]),
    ];
    return {
      title: 'Other exact engines',
      findings,
      notes: data.peers.map(({ name, absence }) =>
        absence
          ? `${name} was not measured: ${absence}.`
          : `${name} ran the same compiler's SQL; only a right answer has a time.`,
      ),
      tables:
        rows.length > 0
          ? [
              {
                name: 'progressive-peers',
                caption: 'Time to the exact answer in other engines.',
                columns,
                rows,
              },
            ]
          : [],
    };
  },
};

function createPeerRows({ queries, peers }: PeerData, speed?: SpeedData): Row[] {
  return queries.map(({ id, duckdbMs }, index) => {
    const progressive = speed?.queries[index].progressive;
    const cells = peers.flatMap(({ name, runs }) => {
      const { samplesMs, status, peakBytes } = runs?.[index] ?? {};
      return [
        [`${name}_ms`, samplesMs ? median([...samplesMs]) : status],
        [`${name}_mb`, peakBytes && peakBytes / MEGABYTE],
      ];
    });
    return {
      query: id,
      first_ms: progressive && findMilestones(progressive.points).first.ms,
      last_ms: progressive?.ms,
      duckdb_ms: duckdbMs,
      ...Object.fromEntries(cells),
    };
  });
}
