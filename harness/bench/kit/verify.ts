import { isDeepStrictEqual } from 'node:util';
import { resolvePackagePath } from '../../common/paths.ts';
import { type RunRecord, readRun } from '../measure/record.ts';
import { hashDirectory } from '../measure/run-directory.ts';
import { type ClaimResult, evaluateClaims } from '../studies/claims/evaluate.ts';
import { loadStudyPlugins, type PluginPermission } from '../studies/run-plugins.ts';
import { type Comparison, compareRecords } from '../workflow/compare/compare-runs.ts';
import { computeSourceDigest } from '../workflow/environment.ts';
import { failedQueries } from '../workflow/query-failures.ts';
import type { WorkflowOptions } from '../workflow/run-workflow.ts';
import { checkRebuild, type RebuildCheck } from './check-rebuild.ts';
import { type OpenKit, withKit } from './open-kit.ts';
import { rerunKit } from './rerun.ts';

type Verdicts = readonly ClaimResult[];

export interface VerifyOptions
  extends Omit<WorkflowOptions, 'profile' | 'fresh' | 'variant' | 'manifestId' | 'plugins'>,
    PluginPermission {
  /** Regenerates the data and measures again. */
  readonly rerun?: boolean;
}

export interface Verification extends RebuildCheck {
  readonly fileCount: number;
  /** The verdicts computed from the authors' samples. */
  readonly claims: Verdicts;
  readonly rerun?: { readonly folder: string; readonly comparison: Comparison; readonly claims: Verdicts };
  /** The reasons why the run is invalid or was not reproduced. Empty on success. */
  readonly failures: readonly string[];
}

/** Checks a kit or a run. Throws if it is corrupt. Its code is executed only with `allowPlugins`. */
export function verifyKit(path: string, options: VerifyOptions = {}): Promise<Verification> {
  return withKit(path, async (kit) => {
    const record = await loadStudyPlugins(await readRun(kit.runDirectory), options);
    const verification = {
      fileCount: kit.fileCount,
      ...(await checkRebuild(record, await isRenderedByThisCode(kit, record))),
      claims: await evaluateClaims(record),
      failures: failedQueries(record).map((line) => `in the authors' run, ${line}`),
    };
    if (!options.rerun) return verification;
    const outcome = await rerunKit(kit, record, options);
    if ('changedData' in outcome)
      return {
        ...verification,
        failures: [...verification.failures, formatChangedData(outcome.changedData)],
      };
    const rerunRecord = outcome.record;
    const comparison = await compareRecords(record, rerunRecord);
    const claims = await evaluateClaims(rerunRecord);
    const refutedClaims = claims.filter(
      ({ verdict }, index) => verdict === 'fails' && verification.claims[index].verdict === 'holds',
    );
    const failures = [
      ...verification.failures,
      ...comparison.changedData.map(formatChangedData),
      ...(comparison.unmatched > 0 ? [`${comparison.unmatched} queries are not in both runs`] : []),
      ...comparison.answers.wrong.map((query) => `another answer to ${query}`),
      ...failedQueries(rerunRecord).map((line) => `on this machine, ${line}`),
      ...refutedClaims.map(({ claim }) => `a claim fails here: ${claim}`),
    ];
    return { ...verification, rerun: { folder: rerunRecord.folder, comparison, claims }, failures };
  });
}

/** A kit's report is rendered by the harness in that kit, whichever version measured its run. */
async function isRenderedByThisCode({ harnessHashes }: OpenKit, { info }: RunRecord): Promise<boolean> {
  if (info.versions.code === computeSourceDigest()) return true;
  return isDeepStrictEqual(harnessHashes, await hashDirectory(resolvePackagePath('harness')));
}

function formatChangedData(dataset: string): string {
  return `the data of ${dataset} is not the authors'`;
}
