import type { Settings } from '../../harness/bench/measure/manifest.ts';
import { DEFAULT_PROTOCOL } from '../../harness/bench/measure/protocol-settings.ts';
import { createRunRecord, type RunRecord } from '../../harness/bench/measure/record.ts';
import type { QueryMeasurement, Series } from '../../harness/bench/measure/samples.ts';
import type { Section } from '../../harness/bench/report/section.ts';
import { STUDIES } from '../../harness/bench/studies/registry.ts';
import type { StudyContext } from '../../harness/bench/studies/study.ts';
import { validateDocument } from '../../harness/common/document.ts';
import type { Observation, Timing } from '../../harness/router/observation.ts';
import { createSyntheticObservation, ENGINES } from '../router/observations.ts';

const SHA256 = 'ab'.repeat(32);

export interface SyntheticRunOptions {
  readonly strategies?: readonly string[];
  readonly studies?: Record<string, Settings>;
  readonly claims?: readonly Settings[];
  /** Changes the raw samples of each query. */
  readonly alter?: (query: QueryMeasurement) => QueryMeasurement;
}

/** Ten templates of a traversal and a join, with 1 to 4 hops. SQL takes 10 and 3 ms, and always wins the join. */
export function createHopWorkload(graphWins: (hops: number) => boolean, prefix = 't', slowdown = 1) {
  return Array.from({ length: 40 }, (_, index) => {
    const [template, hops] = [`${prefix}${Math.floor(index / 4)}`, 1 + (index % 4)];
    const traversal = {
      features: { has_traversal: 1, op_count_traversal: 1, max_hops: hops, avg_degree: 8, selectivity: 0.02 },
      sqlMs: 10 * slowdown,
      graphMs: (graphWins(hops) ? 2 : 30) * slowdown,
    };
    const join = { features: { op_count_join: 1 }, sqlMs: 3 * slowdown, graphMs: 12 * slowdown };
    return createSyntheticObservation(template, [traversal, join], `${template}-${hops}`);
  });
}

function createSeries({ ms, lowerBound }: Timing): Series {
  if (lowerBound) return { status: 'cut-off', samples: [{ phase: 'cold', ms, stopped: true }] };
  const measured = { phase: 'measured', ms } as const;
  const check = { verdict: 'exact', rowCount: 7, sha256: SHA256, differingColumns: [] } as const;
  return { status: 'ok', samples: [{ phase: 'cold', ms: 2 * ms }, measured, measured, measured], check };
}

function createMeasurement({
  queryId,
  template,
  shape,
  profile,
  fragments,
  plans,
}: Observation): QueryMeasurement {
  return {
    queryId,
    template,
    shape,
    profile,
    judge: {
      engines: ['reference'],
      checksum: { rowCount: 7, sha256: SHA256, exactSha256: SHA256, columns: [] },
    },
    plans: plans.map(({ assignments, parts, ...timing }) => {
      const series = createSeries(timing);
      return { ...series, assignments, samples: series.samples.map((sample) => ({ ...sample, parts })) };
    }),
    fragments: fragments.map(({ timings }) =>
      Object.fromEntries(Object.entries(timings).map(([engine, timing]) => [engine, createSeries(timing)])),
    ),
    calibrationMs: [1, 1],
    peakMemoryBytes: 300 * 2 ** 20,
    wallMs: 1,
  };
}

/** A run built from `workloads`, keyed by dataset name, with its studies collected. `NAME@2` is NAME at scale 2. */
export async function createSyntheticRun(
  workloads: Record<string, readonly Observation[]>,
  { strategies = [], studies = {}, claims = [], alter = (query) => query }: SyntheticRunOptions = {},
): Promise<RunRecord> {
  const datasets = Object.keys(workloads).map((name) => {
    const [, family = name, scale] = /^(.+)@([\d.]+)$/.exec(name) ?? [];
    const loads = ['duckdb', 'ladybug'].map((engine) => ({
      engine,
      version: '1',
      loadMs: 40,
      cached: false,
      memoryBytes: 2 ** 24,
    }));
    const sizes = { tableRows: { person: 5 }, graphEdges: { knows: 6 } };
    const datasetDetails = {
      provenance: `Made up as ${name}.`,
      fingerprint: SHA256,
      skipped: [],
      loads,
      ...sizes,
    };
    return { name, family, scale: scale ? Number(scale) : undefined, ...datasetDetails };
  });
  const configuredStudies = [];
  for (const [name, content] of Object.entries(studies)) {
    const study = await STUDIES[name]();
    const { content: settings } = await validateDocument<Settings>(
      { content: { ...content }, getLocation: () => ({}) },
      study.settings,
    );
    configuredStudies.push({ name, settings, study });
  }
  const resources = { threads: 1, memoryBytes: 2 ** 29 };
  const manifest = {
    name: 'made-up',
    description: '',
    seed: 1,
    engines: { ...ENGINES, settings: {} },
    resources,
    datasets: datasets.map(({ name, family }) => ({
      name,
      family,
      source: family,
      parameters: {},
      templates: [],
      queries: [],
      workload: {},
    })),
    protocol: DEFAULT_PROTOCOL,
    strategies: strategies.map((name) => ({ name, settings: {} })),
    studies: configuredStudies.map(({ name, settings }) => ({ name, settings })),
    claims,
  };
  const hardware = { cpu: 'Abacus', cores: 1, memoryBytes: 2 ** 30, os: 'None', arch: 'x64' };
  const header = { format: 'hifun-run', formatVersion: 1, measuredAt: '2000-01-01T00:00:00Z' } as const;
  const info = { ...header, manifest, versions: { node: '20' }, images: {}, hardware, datasets };
  const samples = Object.values(workloads).map((observations) =>
    observations.map(createMeasurement).map(alter),
  );
  const collected: Record<string, unknown> = {};
  const run = createRunRecord({ folder: '', info, collected }, samples);
  const context = { run, resources, onProgress: (_: string) => {} } as StudyContext;
  for (const { name, settings, study } of configuredStudies) {
    collected[name] = JSON.parse(JSON.stringify(await study.collect(context, settings)));
  }
  return run;
}

export function getTableRows(sections: readonly Section[], tableName: string) {
  const matchingTable = sections.flatMap(({ tables = [] }) => tables).find(({ name }) => name === tableName);
  if (!matchingTable) throw new Error(`No section has a table named ${tableName}`);
  return matchingTable.rows;
}
