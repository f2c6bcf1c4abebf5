import { resolve } from 'node:path';
import { execa } from 'execa';
import type { FromSchema } from 'json-schema-to-ts';
import { median } from 'simple-statistics';
import { HifunError } from '../../../../common/errors.ts';
import { computeFileSha256 } from '../../../../common/hash.ts';
import { findPackageVersion } from '../../../../common/package-version.ts';
import { createSeededRandom } from '../../../../common/random.ts';
import { AJOSC_FILES, type AjoscFiles, createAjoscFeed } from '../../../../modes/continuous/ajosc-feed.ts';
import { followFeed } from '../../../../modes/continuous/follow.ts';
import type { RunRecord } from '../../../measure/record.ts';
import { createLogAxis, DESCRIPTION_ENCODING, PANEL_FACET } from '../../../report/charts.ts';
import { formatConjunctionList, formatNumber } from '../../../report/format.ts';
import type { Figure, Section } from '../../../report/section.ts';
import { formatTimeRatio } from '../../scoring/ties.ts';
import { createCountSetting, REPETITIONS_SETTING } from '../../settings/count-settings.ts';
import { reportProgress, type Study, type StudyContext } from '../../study.ts';
import { createFiveTableStream, createSelfJoinStream, type Stream, withAjoscFiles } from '../streams.ts';
import { loadDbIvm, runDbIvm } from './db-ivm.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    ajosc: {
      description: "The path of a binary of AJOSC's C++ original. Without it, that peer is left out.",
      type: 'string',
    },
    updates: createCountSetting('Updates in the five-table stream.', 500_000, 10_000_000),
    selfJoinUpdates: createCountSetting('Updates in each self-join stream.', 200_000, 10_000_000),
    window: createCountSetting('Rows that are live at once.', 50_000, 5_000_000),
    dbIvmBatches: {
      description: 'The batch sizes at which @tanstack/db-ivm runs, if it is installed. Its fastest counts.',
      type: 'array',
      items: { type: 'integer', minimum: 1 },
      maxItems: 10,
      uniqueItems: true,
      default: [1000],
    },
    repetitions: { ...REPETITIONS_SETTING, default: 5 },
    dbIvmRepetitions: createCountSetting('Of those runs, how many db-ivm takes part in. It is slow.', 1, 100),
  },
} as const;

type Settings = FromSchema<typeof SETTINGS>;

const PEER_TITLES = { ajosc: 'AJOSC (C++)', db_ivm: 'db-ivm' };

interface Timing {
  readonly peer?: keyof typeof PEER_TITLES;
  readonly system: string;
  readonly ms: number[];
}

interface StreamData {
  readonly stream: string;
  readonly updates: number;
  readonly matches: number;
  /** The first entry is `hifun watch`. */
  readonly timings: readonly Timing[];
}

/** Compares the update throughput of `hifun watch` with other incremental join systems. */
export const continuousPeersStudy: Study<Settings, StreamData[]> = {
  settings: SETTINGS,
  standalone: true,

  describePeers: async ({ ajosc }, baseDirectory) => [
    findPackageVersion('@tanstack/db-ivm'),
    ajosc && (await computeFileSha256(resolve(baseDirectory, ajosc)).catch(() => undefined)),
  ],

  async collect(context, settings): Promise<StreamData[]> {
    const { updates, selfJoinUpdates, window } = settings;
    const random = createSeededRandom(context.run.info.manifest.seed, 'continuous-peers');
    const streams = {
      'five tables': () => createFiveTableStream({ updates, window }, random),
      triangles: () => createSelfJoinStream({ updates: selfJoinUpdates, window }, random, true),
      paths: () => createSelfJoinStream({ updates: selfJoinUpdates, window }, random, false),
    };
    const data: StreamData[] = [];
    for (const [name, generate] of Object.entries(streams)) {
      const stream = generate();
      data.push(
        await withAjoscFiles(stream, (files) => measureStream(context, settings, name, stream, files)),
      );
    }
    return data;
  },

  present: createPeersSection,
};

async function measureStream(
  context: StudyContext,
  settings: Settings,
  name: string,
  stream: Stream,
  files: AjoscFiles,
): Promise<StreamData> {
  const library = await loadDbIvm();
  const timings = new Map<string, Timing>();
  const recordTiming = (system: string, ms: number, peer?: Timing['peer']): void => {
    timings.set(system, { system, peer, ms: [...(timings.get(system)?.ms ?? []), ms] });
  };
  let matches = 0;
  for (let run = 1; run <= settings.repetitions; run++) {
    await reportProgress(context, `${name}, run ${run}`);
    const watchResult = await followFeed(await createAjoscFeed(files));
    matches = watchResult.matches;
    recordTiming('hifun watch', watchResult.elapsedMs);
    if (settings.ajosc)
      recordTiming(PEER_TITLES.ajosc, await runAjosc(context, settings.ajosc, files, stream), 'ajosc');
    for (const batchSize of settings.dbIvmBatches) {
      if (!library || run > settings.dbIvmRepetitions) break;
      await reportProgress(context, `${name}, run ${run}, db-ivm`);
      const dbIvmResult = runDbIvm(library, stream, batchSize);
      if (dbIvmResult.matches !== matches) {
        throw new HifunError(
          'wrong_answer',
          `on ${name}, db-ivm gave ${dbIvmResult.matches} matches and watch gave ${matches}`,
        );
      }
      recordTiming(`${PEER_TITLES.db_ivm}, batches of ${batchSize}`, dbIvmResult.ms, 'db_ivm');
    }
  }
  return { stream: name, updates: stream.updates.length, matches, timings: [...timings.values()] };
}

/** Returns AJOSC's self-reported time in ms, which excludes parsing. It starts timing and adapting after `-l` rows. */
async function runAjosc(
  { baseDirectory, signal }: StudyContext,
  binary: string,
  files: AjoscFiles,
  stream: Stream,
): Promise<number> {
  const args = [
    ...AJOSC_FILES.map((name) => files[name]),
    '-l',
    String(Math.max(1, stream.initialRows.length)),
  ];
  const { stdout, shortMessage } = await execa(resolve(baseDirectory, binary), args, {
    cancelSignal: signal,
    reject: false,
  });
  const seconds = Number(/time\(sec\): (\S+)/.exec(stdout ?? '')?.[1]);
  if (seconds > 0) return seconds * 1000;
  throw new HifunError('peer_failed', `AJOSC printed no time: ${shortMessage ?? stdout}`);
}

function createPeersSection(data: StreamData[], run: RunRecord, { window }: Settings): Section {
  const rows = data.flatMap(({ stream, updates, matches, timings }) =>
    timings.map(({ system, peer, ms }) => ({
      stream,
      system,
      peer,
      updates,
      runs: ms.length,
      matches: peer === 'ajosc' ? null : matches,
      updates_per_second: (1000 * updates) / median(ms),
      speedup: median(ms) / median(timings[0].ms),
    })),
  );
  const peerSpeedups = Object.entries(PEER_TITLES).map(([peer, title]) => ({
    peer,
    title,
    speedups: rows.filter((row) => row.peer === peer).map(({ speedup }) => speedup),
  }));
  const measuredPeers = peerSpeedups.filter(({ speedups }) => speedups.length > 0);
  const absentPeers = peerSpeedups.filter((peer) => !measuredPeers.includes(peer)).map(({ title }) => title);
  const speedupTexts = measuredPeers.map(
    ({ title, speedups }) =>
      `${formatTimeRatio(Math.min(...speedups), run.info.manifest.protocol.tieShare)} the rate of ${title}`,
  );
  return {
    title: 'Continuous joins beside other systems',
    findings: [
      `hifun watch applied ${formatNumber(rows[0].updates_per_second, 'integer')} updates a second to the five-table join.` +
        (speedupTexts.length > 0
          ? ` On every stream it had at least ${formatConjunctionList(speedupTexts)}.`
          : ''),
    ],
    notes: [
      `The streams are synthetic and skewed, over a window of ${formatNumber(window, 'integer')} rows. Each system runs on one thread, and visits every match. The time of hifun watch includes reading and parsing the file, and each update is its own batch; the peers' times start from parsed rows. AJOSC prints no count to check.`,
      ...(absentPeers.length > 0
        ? [`Not run: ${formatConjunctionList(absentPeers)}. docs/continuous.md says how to add a peer.`]
        : []),
    ],
    figures: [createThroughputFigure(rows)],
    tables: [
      {
        name: 'continuous-peers',
        caption: 'Median updates a second, and how many times faster hifun watch is.',
        columns: [
          { name: 'stream' },
          { name: 'system' },
          { name: 'updates', format: 'integer' },
          { name: 'runs', format: 'integer' },
          { name: 'matches', title: 'last count', format: 'integer' },
          { name: 'updates_per_second', title: 'updates/s', format: 'integer' },
          { name: 'speedup', title: 'watch is faster by', format: 'ratio' },
        ],
        rows,
      },
    ],
    headlines: [
      { name: 'continuous.updates_per_second', value: rows[0].updates_per_second, format: 'integer' },
      ...measuredPeers.map(({ peer, speedups }) => ({
        name: `continuous.over_${peer}`,
        value: Math.min(...speedups),
        format: 'ratio' as const,
      })),
    ],
  };
}

function createThroughputFigure(
  rows: readonly { stream: string; system: string; updates_per_second: number }[],
): Figure {
  const values = rows.map(({ stream, system, updates_per_second: rate }, order) => ({
    panel: stream,
    order,
    system,
    thousands: rate / 1000,
    description: `${system}; updates a second: ${formatNumber(rate, 'integer')}`,
  }));
  const axis = createLogAxis(values.map(({ thousands }) => thousands));
  const spec = {
    width: 170,
    mark: { type: 'point', filled: true, size: 50, opacity: 1 },
    encoding: {
      x: {
        field: 'thousands',
        type: 'quantitative',
        scale: { type: 'log', nice: false, padding: 10 },
        axis,
        title: 'Thousands of updates a second',
      },
      y: { field: 'system', type: 'nominal', sort: null, title: null },
      color: { field: 'system', type: 'nominal', sort: null, legend: null },
      ...DESCRIPTION_ENCODING,
    },
  };
  return {
    name: 'continuous-peers',
    caption: 'Updates a second on each stream.',
    spec: { data: { values }, facet: PANEL_FACET, columns: 1, spec } as Figure['spec'],
  };
}
