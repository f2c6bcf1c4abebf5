import type { Path } from '../../common/document.ts';

/** The allowed keys of each mapping, by its dotted path. `*` is any key or list index. */
export type AllowList = Readonly<Record<string, string>>;

const SPARK_KEYS = 'workers';
const WORKLOAD_KEYS = 'queriesPerTemplate only';
const RANDOM_QUERY_KEYS = 'cypher sql';
const GENERATOR_KEYS = 'scale seed skew';
const COST_MODEL_KEYS = 'trees depth rate caution';

/**
 * What a kit's manifest may set. Nothing here can name an address, a program, a server option or a download.
 * A `source` and the keys of `PATH_SETTINGS` are allowed only with a value that stays inside the kit.
 */
export const ALLOWED_MANIFEST_SETTINGS: AllowList = {
  '': 'name description seed',
  resources: 'threads memoryMb',
  workload: WORKLOAD_KEYS,
  'workload.random': RANDOM_QUERY_KEYS,
  protocol: `warmUps repetitions maxRepetitions repeatForMs timeoutMs loserFactor loserFloorMs cutOffFactor
    cutOffFloorMs routeOver tieShare referenceRows witnessRows noiseFactor remeasureShare`,
  'datasets.*': 'name source scales templates queries native',
  'datasets.*.parameterFiles': '*',
  'datasets.*.parameters': GENERATOR_KEYS,
  'datasets.*.workload': WORKLOAD_KEYS,
  'datasets.*.workload.random': RANDOM_QUERY_KEYS,
  engines: 'sql graph',
  'engines.settings.*': '',
  'engines.settings.ladybug': 'search handOver',
  'engines.settings.neo4j': 'search',
  'engines.settings.spark': SPARK_KEYS,
  'engines.settings.graphframes': SPARK_KEYS,
  'strategies.*': '',
  'strategies.threshold': 'degrees hops selectivities quantiles validationShare objective tuneOn',
  'strategies.logreg': 'l2 weighting',
  'strategies.learned_dt': 'depth minLeaf weighting',
  'strategies.learned_xgb': 'trees depth rate lambda minChildWeight maxBins weighting',
  'strategies.learned_cost': COST_MODEL_KEYS,
  'strategies.adaptive': 'window retrainEvery minObservations explorationBudget',
  'strategies.adaptive.start': COST_MODEL_KEYS,
  'studies.*': '',
  'studies.baselines': 'folds repeats control',
  'studies.cross-dataset': 'strategy fineTuneShare repeats',
  'studies.correctness': 'folds',
  'studies.scale': 'strategy folds',
  'studies.speed': 'strategy folds buildDataset buildScales',
  'studies.standard': 'workloads',
  'studies.handwritten': 'scale',
  'studies.features': 'strategy folds repeats maxInflation',
  'studies.explanations': 'strategy folds',
  'studies.federation': 'people delaysMs',
  'studies.online': 'shiftTo queries within goal repeats',
  'studies.continuous-peers': 'updates selfJoinUpdates window dbIvmBatches repetitions dbIvmRepetitions',
  'studies.continuous-drift': 'phaseUpdates window repetitions',
  'studies.continuous-batches': 'dataset table queries shares engine repetitions',
  'studies.continuous-memory': 'updates window',
  'studies.rewriting': 'rows keys',
  'studies.progressive-speed': 'dataset repetitions',
  'studies.progressive-peers': 'dataset repetitions peers',
  'studies.progressive-coverage': 'trials partitions',
  'studies.progressive-coverage.layouts.*': 'name dataset shuffle sortBy',
  'studies.progressive-scaling': 'dataset queries trials',
  'studies.progressive-partitions': 'dataset queries counts repetitions',
  'claims.*': 'title metric strategy headline below above times atLeast atMost',
};

/** The manifest settings, apart from a dataset's `source`, whose value is a path, grouped by kind of file. */
export const PATH_SETTINGS = {
  dataset: ['studies.speed.buildDataset'],
  queries: [
    'datasets.*.templates.*',
    'datasets.*.queries.*',
    'datasets.*.parameterFiles.*.*',
    'studies.continuous-batches.queries',
  ],
  native: ['datasets.*.native.*'],
  program: ['studies.continuous-peers.ajosc', 'repositories'],
} as const;

/** What a descriptor in a kit may set. `path` must stay inside the kit, and `sql` sees only the other tables. */
export const ALLOWED_DESCRIPTOR_SETTINGS: AllowList = {
  '': 'name description provenance layout extends views',
  generator: `name ${GENERATOR_KEYS}`,
  'tables.*': 'description path sql table format primaryKey',
  'tables.*.columns': '*',
  'tables.*.references': '*',
  'tables.*.options': `delimiter quote escape comment encoding header skip nullValues keepEmptyStrings keepEmptyRows
    padShortRows unionByName decimalSeparator dateFormat timestampFormat columnNames footer keepTotals`,
  'graphs.*': 'description',
  'graphs.*.vertices': 'table key',
  'graphs.*.edges.*': 'table from to label labelColumn undirected dangling',
  propertyGraph: 'exclude',
  'propertyGraph.vertices.*': 'key label labelColumn properties',
  'propertyGraph.edges.*': 'type typeColumn table from to properties',
  ...Object.fromEntries(
    [
      'vertices.*.labelValues',
      'vertices.*.properties',
      'vertices.*.lists',
      'edges.*.properties',
      'edges.*.lists',
    ].map((path) => [`propertyGraph.${path}`, '*']),
  ),
  'propertyGraph.edges.*.from': 'column table',
  'propertyGraph.edges.*.to': 'column table',
};

export interface Setting {
  readonly path: Path;
  readonly value: unknown;
}

/** The outermost settings of `content` that `allowList` does not have. */
export function findRestrictedSettings(content: unknown, allowList: AllowList): Setting[] {
  const mappings = Object.entries(allowList).map(([path, keys]) => ({
    pattern: path.match(/[^.]+/g) ?? [],
    keys: keys.match(/\S+/g) ?? [],
  }));
  const leaves = mappings.flatMap(({ pattern, keys }) => keys.map((key) => [...pattern, key]));
  const visit = ({ path, value }: Setting): Setting[] => {
    if (typeof value === 'object' && mappings.some(({ pattern }) => isPrefix(path, pattern)))
      return listChildren({ path, value }).flatMap(visit);
    const isAllowed = leaves.some((leaf) => leaf.length === path.length && isPrefix(path, leaf));
    return isAllowed && isScalarOrList(value) ? [] : [{ path, value }];
  };
  return visit({ path: [], value: content });
}

/** The settings of `content` at a dotted path in which `*` is any key or list index. */
export function selectSettings(content: unknown, pattern: string): Setting[] {
  return pattern
    .split('.')
    .reduce<Setting[]>(
      (settings, key) =>
        settings.flatMap(listChildren).filter(({ path }) => key === '*' || path.at(-1) === key),
      [{ path: [], value: content }],
    );
}

/** Whether `pattern` starts with `path`. */
function isPrefix(path: Path, pattern: readonly string[]): boolean {
  return path.length <= pattern.length && path.every((key, index) => [key, '*'].includes(pattern[index]));
}

function isScalarOrList(value: unknown): boolean {
  return [value].flat().every((item) => typeof item !== 'object' || item === null);
}

/** Includes inherited keys: `__proto__` in a JSON file sets the prototype, whose keys a reader would see. */
function listChildren({ path, value }: Setting): Setting[] {
  const children: Setting[] = [];
  if (typeof value !== 'object') return children;
  for (const key in value) {
    const child = (value as Record<string, unknown>)[key];
    children.push({ path: [...path, Array.isArray(value) ? Number(key) : key], value: child });
  }
  return children;
}
