import { mkdir, mkdtemp, rm, statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { getErrorMessage, HifunError } from '../../common/errors.ts';
import { resolveCachePath } from '../../common/paths.ts';
import { ensurePrivateCache } from '../../common/private-cache.ts';
import { getDefaultResources } from '../../common/resources.ts';
import { connectDaemon, type Daemon } from '../../docker/daemon.ts';
import { findImageDigest, getImageReference, type Image, usesLocalImages } from '../../docker/images.ts';
import { listManagedResources } from '../../docker/ownership.ts';
import { resolveServerSettings } from '../../engines/server/connect.ts';
import { getEnvironmentVariableName, type ServerDefinition } from '../../engines/server/server.ts';
import { LDBC_IMAGE } from '../../ingest/generators/ldbc.ts';
import type { Registry } from '../../router/registry.ts';

export interface Finding {
  /** What is `missing` only stops the containers; what is `broken` stops the default run. */
  readonly status: 'ok' | 'note' | 'missing' | 'broken';
  readonly subject: string;
  readonly detail: string;
}

const MIN_NODE_VERSION = '20.19';
const LOW_DISK_SPACE_BYTES = 2 * 2 ** 30;
const REINSTALL_SUGGESTION = 'Install again with `npm ci`, without --omit=optional.';

export async function runDiagnostics(registry: Registry): Promise<Finding[]> {
  const isNodeSupported = process.versions.node.localeCompare(MIN_NODE_VERSION, 'en', { numeric: true }) >= 0;
  return [
    isNodeSupported
      ? { status: 'ok', subject: 'Node.js', detail: process.versions.node }
      : {
          status: 'broken',
          subject: 'Node.js',
          detail: `${process.versions.node}. Install ${MIN_NODE_VERSION} or later.`,
        },
    await runCheck(
      'duckdb',
      REINSTALL_SUGGESTION,
      async () => (await import('../../duckdb/session.ts')).DuckDBSession.version,
    ),
    await runCheck('ladybug', REINSTALL_SUGGESTION, checkLadybug),
    ...registry.plugins.map(({ file }): Finding => ({ status: 'ok', subject: 'plug-in', detail: file })),
    await checkCache(),
    await checkTpchGenerator(),
    ...(await checkDocker(registry)),
  ];
}

async function runCheck(subject: string, suggestion: string, check: () => Promise<string>): Promise<Finding> {
  try {
    return { status: 'ok', subject, detail: await check() };
  } catch (error) {
    const hasSuggestion = error instanceof HifunError && error.suggestion !== undefined;
    return {
      status: 'broken',
      subject,
      detail: hasSuggestion ? error.message : `${getErrorMessage(error).split('\n')[0]}. ${suggestion}`,
    };
  }
}

/** Opens a database as a run does, since that can fail where loading the library does not. Returns the version. */
async function checkLadybug(): Promise<string> {
  const { Database, LADYBUG_VERSION } = await import('../../engines/ladybug/database.ts');
  await (await Database.create(':memory:', getDefaultResources())).close();
  return LADYBUG_VERSION;
}

async function checkCache(): Promise<Finding> {
  let freeBytes = Number.POSITIVE_INFINITY;
  const suggestion = 'HIFUN_CACHE names another directory.';
  const finding = await runCheck('cache', suggestion, async () => {
    ensurePrivateCache();
    await mkdir(resolveCachePath(), { recursive: true });
    await rm(await mkdtemp(join(resolveCachePath(), 'doctor-')), { recursive: true });
    const { bavail, bsize } = await statfs(resolveCachePath());
    freeBytes = bavail * bsize;
    return `${resolveCachePath()}, ${formatGigabytes(freeBytes)} free`;
  });
  if (freeBytes >= LOW_DISK_SPACE_BYTES) return finding;
  return { ...finding, status: 'note', detail: `${finding.detail}, which is little. ${suggestion}` };
}

async function checkTpchGenerator(): Promise<Finding> {
  const subject = 'tpchgen-cli';
  const { failed, stdout } = await execa(subject, ['--version'], { reject: false });
  const detail = 'is not on PATH, so TPC-H needs Docker. `pip install tpchgen-cli` installs it.';
  return failed ? { status: 'note', subject, detail } : { status: 'ok', subject, detail: stdout };
}

async function checkDocker({ engines }: Registry): Promise<Finding[]> {
  const servers = new Set(Object.values(engines).flatMap(({ server }) => server ?? []));
  let daemon: Daemon;
  try {
    daemon = await connectDaemon();
  } catch (error) {
    const requirementNote = `Only ${[...servers].map(({ name }) => name).join(', ')} and the official generators need it.`;
    return [{ status: 'missing', subject: 'Docker', detail: `${getErrorMessage(error)} ${requirementNote}` }];
  }
  const { docker, version, cores, memoryBytes } = daemon;
  const findings: Finding[] = [
    {
      status: 'ok',
      subject: 'Docker',
      detail: `${version}, ${cores} cores, ${formatGigabytes(memoryBytes)}`,
    },
  ];
  const defaults = getDefaultResources();
  if (cores < defaults.threads || memoryBytes < 2 * defaults.memoryBytes) {
    const detail = `Docker has too little for two servers of ${defaults.threads} threads and ${formatGigabytes(defaults.memoryBytes)}. Give it more, or lower the manifest's resources.`;
    findings.push({ status: 'note', subject: 'resources', detail });
  }
  for (const server of servers) findings.push(await checkServer(server, daemon));
  findings.push(await checkImage(LDBC_IMAGE, daemon));
  const orphanCount = (await listManagedResources(docker)).filter(({ owner }) => owner === 'gone').length;
  const detail = `${orphanCount} containers and networks of killed runs. \`hifun clean\` removes them.`;
  return orphanCount > 0 ? [...findings, { status: 'note', subject: 'leftovers', detail }] : findings;
}

async function checkServer(server: ServerDefinition, daemon: Daemon): Promise<Finding> {
  const subject = server.name;
  try {
    const { address } = await resolveServerSettings(server);
    if (!address) return checkImage(server.image, daemon);
    return {
      status: 'note',
      subject,
      detail: `${getEnvironmentVariableName(subject, 'ADDRESS')} points at ${address}`,
    };
  } catch (error) {
    return { status: 'missing', subject, detail: getErrorMessage(error) };
  }
}

async function checkImage(image: Image, { docker }: Daemon): Promise<Finding> {
  const subject = image.name;
  const reference = await getImageReference(image);
  if (await findImageDigest(docker, reference)) return { status: 'ok', subject, detail: reference };
  if (usesLocalImages())
    return { status: 'missing', subject, detail: `${reference}. Build it with containers/build-local.` };
  const detail = `${reference} will be ${image.official ? 'pulled' : 'built'} on first use`;
  return { status: 'note', subject, detail };
}

function formatGigabytes(bytes: number): string {
  return `${(bytes / 2 ** 30).toFixed(1)} GB`;
}
