import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { Hono } from 'hono';
import { glob } from 'tinyglobby';
import { readVersionedJson } from '../bench/measure/format.ts';
import type { RunInfo } from '../bench/measure/record.ts';
import { sha256 } from '../common/hash.ts';
import { type AccessToken, UNAUTHORIZED } from './access-token.ts';
import type { PastRun } from './messages.ts';

/** The report and what it links to. The samples, inputs and models beside them are not served. */
const REPORT_FILE = /^(index\.html|(report|macros)\.tex|(figures|tables)\/\w[\w.@-]*)$/;
/** `sandbox` gives a report an opaque origin and disables its scripts, since the run directory may be untrusted. */
const REPORT_POLICY =
  "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; font-src data:; img-src data:; frame-ancestors 'none'";
/** Files with other extensions are served as plain text. */
const HEADERS_BY_EXTENSION: Readonly<Record<string, Record<string, string>>> = {
  '.html': { 'content-type': 'text/html; charset=utf-8' },
  '.svg': { 'content-type': 'image/svg+xml' },
  '.png': { 'content-type': 'image/png' },
  // A browser's PDF viewer does not start in a sandbox.
  '.pdf': { 'content-type': 'application/pdf', 'content-disposition': 'attachment' },
};

interface DiscoveredRun extends Omit<PastRun, 'url'> {
  readonly id: string;
  readonly directory: string;
}

/**
 * `/api/runs` lists the runs in or below `roots`, the newest first, and `/runs/ID/SIGNATURE/` serves each one's report.
 * A report can leak its URL through a link, so the URL has a per-run signature instead of the access token.
 */
export function createPastRunRoutes(roots: readonly string[], token: AccessToken): Hono {
  return new Hono()
    .get('/api/runs', async (context) => {
      const runs = (await findRuns(roots)).sort((left, right) =>
        right.measuredAt.localeCompare(left.measuredAt),
      );
      return context.json(
        runs.map(
          ({ id, name, path, measuredAt }): PastRun => ({
            name,
            path,
            measuredAt,
            url: `/runs/${id}/${token.sign(id)}/index.html`,
          }),
        ),
      );
    })
    .get('/runs/:id/:signature/:file{.+}', async (context) => {
      const { id, signature, file } = context.req.param();
      if (!token.verifySignature(id, signature)) return context.text(UNAUTHORIZED.message, 403);
      const run = (await findRuns(roots)).find((candidate) => candidate.id === id);
      const bytes =
        run &&
        REPORT_FILE.test(file) &&
        (await readWithoutSymlinks(run.directory, file).catch(() => undefined));
      if (!bytes) return context.notFound();
      return context.body(new Uint8Array(bytes), 200, {
        'content-type': 'text/plain; charset=utf-8',
        ...HEADERS_BY_EXTENSION[extname(file)],
        'content-security-policy': REPORT_POLICY,
      });
    });
}

async function findRuns(roots: readonly string[]): Promise<DiscoveredRun[]> {
  const runsById = new Map<string, DiscoveredRun>();
  for (const root of roots) {
    const files = await glob('{,*/,*/*/,*/*/*/}run.json', { cwd: root, followSymbolicLinks: false });
    for (const file of files) {
      const directory = await realpath(join(root, dirname(file)));
      const info = await readVersionedJson<Partial<RunInfo>>(join(root, file), 'hifun-run').catch(
        () => undefined,
      );
      if (!info || !existsSync(join(directory, 'index.html'))) continue;
      const id = sha256(directory).slice(0, 12);
      runsById.set(id, {
        id,
        directory,
        name: String(info.manifest?.name),
        path: join(root, dirname(file)),
        measuredAt: String(info.measuredAt),
      });
    }
  }
  return [...runsById.values()];
}

/** Returns undefined if `file` resolves through a symbolic link, since a run may come from an untrusted archive. */
async function readWithoutSymlinks(directory: string, file: string): Promise<Buffer | undefined> {
  const path = join(directory, file);
  return (await realpath(path)) === path ? readFile(path) : undefined;
}
