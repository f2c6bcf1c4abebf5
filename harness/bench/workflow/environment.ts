import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { arch, availableParallelism, cpus, hostname, release, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { globSync } from 'tinyglobby';
import { $ } from 'zx/core';
import { getOrInsert } from '../../common/get-or-insert.ts';
import { computeCacheKey, sha256 } from '../../common/hash.ts';
import { findPackageVersion } from '../../common/package-version.ts';
import { resolvePackagePath } from '../../common/paths.ts';
import { DuckDBSession } from '../../duckdb/session.ts';
import type { LoadedPlugin } from '../../router/plugins/plugin.ts';
import { createPluginInfo } from '../measure/plugin-info.ts';
import type { Hardware } from '../measure/record.ts';
import { listEngineNames } from '../measure/schedules.ts';
import type { LoadedManifest } from './manifest/load-manifest.ts';

/** The layers that read data, and bind and optimize a query. */
const PLANNING_LAYERS = [
  'common',
  'duckdb',
  'plan',
  'catalog',
  'frontend',
  'ingest',
  'execution',
  'optimizer',
];

/** The source files that each step's cache key covers, as globs relative to the running code's root. */
export const CODE_DEPENDENCIES = {
  workload: {
    include: [
      ...PLANNING_LAYERS,
      'router',
      'bench/{measure,native,workload}/**',
      'bench/workflow/steps/{check,prepare}-step*',
    ],
    exclude: ['router/{strategies,models}/**'],
  },
  measuring: {
    include: [
      ...PLANNING_LAYERS,
      ...['docker', 'codegen', 'federation', 'engines', 'router', 'bench/measure'],
      'bench/workflow/steps/{measure-step,servers}*',
    ],
    exclude: ['ingest/init/**', 'router/{strategies,models}/**', 'router/{model,history}*'],
  },
  training: {
    include: ['common', 'learn', 'router', 'bench/measure', 'bench/workflow/steps/train-step*'],
    exclude: [],
  },
  studies: { include: ['**'], exclude: ['{bench/report,explorer,cli}/**'] },
  report: { include: ['**'], exclude: ['{explorer,cli}/**'] },
} as const;

export type CodePart = keyof typeof CODE_DEPENDENCIES;

/** Engines that run in the worker, so that their versions are known without starting them. */
export const EMBEDDED_ENGINES: ReadonlySet<string> = new Set(['duckdb', 'ladybug', 'adjacency']);

/** Code digests, versions and hardware. Read once, so that editing a source during a run changes no cache key. */
export interface Environment {
  readonly code: Readonly<Record<CodePart, string>>;
  readonly versions: Readonly<Record<string, string>>;
  readonly hardware: Hardware;
  /** Differs between any two machines, and whenever Node or an embedded engine is replaced. */
  readonly machineKey: string;
}

type PluginSetup = Pick<LoadedManifest, 'manifest' | 'registry'>;

/** The plug-ins that define an engine of the manifest. No other plug-in affects a measurement. */
export function selectEnginePlugins({ manifest, registry: { plugins } }: PluginSetup): LoadedPlugin[] {
  const names = listEngineNames(manifest.engines);
  return plugins.filter(({ engines }) => names.some((name) => Object.hasOwn(engines, name)));
}

export function readEnvironment(setup?: PluginSetup): Environment {
  const plugins = setup?.registry.plugins ?? [];
  const pluginsByPart: Record<CodePart, readonly LoadedPlugin[]> = {
    workload: [],
    measuring: setup ? selectEnginePlugins(setup) : [],
    training: plugins,
    studies: plugins,
    report: plugins,
  };
  const hashFiles = createFileHasher();
  const require = createRequire(import.meta.url);
  const codeDirectory = fileURLToPath(new URL('../..', import.meta.url));
  const runtime = [
    hashFiles(resolvePackagePath(), ['containers', 'harness/**/*.py'], []),
    getDependencyVersions(),
  ];
  // Some studies read shipped descriptors and queries that no manifest names.
  const studyInputs = hashFiles(resolvePackagePath('datasets'), ['*/*.{yaml,hifun}'], []);
  const code = Object.entries(CODE_DEPENDENCIES).map(([part, { include, exclude }]) => [
    part,
    computeCacheKey([
      hashFiles(codeDirectory, include, [...exclude, '**/*.d.ts']),
      runtime,
      part === 'studies' && studyInputs,
      pluginsByPart[part as CodePart].map(({ cacheKey }) => cacheKey),
    ]),
  ]);
  const hardware = {
    cpu: cpus()[0]?.model.trim() ?? 'unknown',
    cores: availableParallelism(),
    memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
    os: `${type()} ${release()}`,
    arch: arch(),
  };
  const commit =
    existsSync(resolvePackagePath('.git')) &&
    $.sync({
      cwd: resolvePackagePath(),
      nothrow: true,
      quiet: true,
    })`git rev-parse --verify -q HEAD`.valueOf();
  const embeddedVersions = [DuckDBSession.version, findPackageVersion('@ladybugdb/core')];
  return {
    code: Object.fromEntries(code),
    versions: {
      'hifun-bench': require(resolvePackagePath('package.json')).version,
      code: computeSourceDigest(hashFiles),
      ...(commit && { commit }),
      node: process.versions.node,
      ...Object.fromEntries(
        plugins.map(createPluginInfo).map(({ source, sha256 }) => [`plug-in ${source}`, sha256]),
      ),
    },
    hardware,
    machineKey: computeCacheKey([
      hostname(),
      hardware,
      process.versions.node,
      process.env.NODE_OPTIONS,
      embeddedVersions,
    ]),
  };
}

/** The installed version of each direct dependency, since package.json may specify only a range. */
function getDependencyVersions(): (string | undefined)[] {
  const { dependencies } = JSON.parse(readFileSync(resolvePackagePath('package.json'), 'utf8'));
  return Object.keys(dependencies).map((name) => findPackageVersion(name));
}

/** The same for a clone, an installed package and a kit of the same sources. */
export function computeSourceDigest(hashFiles = createFileHasher()): string {
  return hashFiles(resolvePackagePath('harness'), ['**'], []);
}

type FileHasher = (directory: string, patterns: readonly string[], ignore: readonly string[]) => string;

/** The returned function reads each file once, however many of its calls match that file. */
function createFileHasher(): FileHasher {
  const hashes = new Map<string, string>();
  const getHash = (path: string): string => getOrInsert(hashes, path, () => sha256(readFileSync(path)));
  return (directory, patterns, ignore) => {
    const files = globSync([...patterns], { cwd: directory, ignore: [...ignore] }).sort();
    return computeCacheKey(files.map((file) => [file, getHash(join(directory, file))]));
  };
}
