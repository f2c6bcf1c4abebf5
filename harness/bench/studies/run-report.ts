import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { withTemporaryDirectory } from '../../common/temporary-directory.ts';
import { type RunRecord, readRun } from '../measure/record.ts';
import { publishRun } from '../measure/run-directory.ts';
import { renderReportFiles, renderTextFiles } from '../report/files.ts';
import type { Report } from '../report/section.ts';
import { createClaimsSection, evaluateClaims } from './claims/evaluate.ts';
import { type PluginPermission, requireStudyPlugins } from './run-plugins.ts';
import { createReportSections } from './sections.ts';

export interface WrittenReport {
  /** The summary sentences at the top of the report. */
  readonly findings: readonly string[];
  /** Paths relative to the run directory. */
  readonly files: readonly string[];
}

async function buildReport(run: RunRecord): Promise<Report> {
  const { name, description, claims } = run.info.manifest;
  const sections = await createReportSections(run);
  const claimSections =
    claims.length > 0 ? [createClaimsSection(await evaluateClaims(run, sections), run.info)] : [];
  const findings = [...sections, ...claimSections].flatMap((section) => section.findings ?? []);
  return { title: name, description, findings, sections: [...claimSections, ...sections] };
}

/** The report's text files by relative path. They are byte-identical for identical samples. */
export async function renderReportTexts(run: RunRecord): Promise<Map<string, string>> {
  return renderTextFiles(await buildReport(run));
}

/** Writes the whole report into `temporaryDirectory`, which the caller publishes. */
export async function writeReport(run: RunRecord, temporaryDirectory: string): Promise<WrittenReport> {
  const report = await buildReport(run);
  const files = await renderReportFiles(report);
  for (const [path, content] of files) {
    await mkdir(dirname(join(temporaryDirectory, path)), { recursive: true });
    await writeFile(join(temporaryDirectory, path), content);
  }
  return { findings: report.findings, files: [...files.keys()] };
}

/** Rebuilds a run's report from its raw samples. `setAside` has the new names of files that were edited. */
export async function rebuildReport(
  directory: string,
  options: PluginPermission = {},
): Promise<WrittenReport & { setAside: readonly string[] }> {
  const run = await requireStudyPlugins(await readRun(directory), options);
  return withTemporaryDirectory(async (temporaryDirectory) => ({
    ...(await writeReport(run, temporaryDirectory)),
    setAside: await publishRun(directory, { report: temporaryDirectory }),
  }));
}
