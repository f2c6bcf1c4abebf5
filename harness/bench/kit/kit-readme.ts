import { sum } from 'simple-statistics';
import type { RunRecord } from '../measure/record.ts';
import { escapeMarkdown } from '../report/table-text.ts';
import { formatDuration } from '../workflow/progress.ts';
import type { Setting } from './allowed-settings.ts';
import { listUserDatasets } from './kit-data.ts';

/** Estimated time for installation, data generation and report rendering. */
const OVERHEAD_MS = 60_000;

export interface ReadmeOptions {
  readonly nodeRange: string;
  readonly hasData: boolean;
  /** Each with the authors' verdict. */
  readonly claims: readonly string[];
  /** The settings that a rerun accepts only from the reviewer. */
  readonly reviewerSettings: readonly Setting[];
  readonly isSameCode: boolean;
}

/** The kit's README.md: its requirements, expected duration and reproduction command. */
export function formatKitReadme({ info, queries }: RunRecord, options: ReadmeOptions): string {
  const { manifest, hardware, versions, images } = info;
  const loadMs = info.datasets.flatMap(({ loads }) => loads).reduce((total, load) => total + load.loadMs, 0);
  const totalMs = sum([
    ...queries.map(({ wallMs }) => wallMs),
    ...Object.values(info.studyMs),
    loadMs,
    OVERHEAD_MS,
  ]);
  const peakBytes = queries.reduce((peak, query) => Math.max(peak, query.peakMemoryBytes), 2 ** 30);
  const omittedDatasets = options.hasData ? [] : listUserDatasets(info);
  const datasetFlags = omittedDatasets
    .map(({ family }) => ` --dataset ${quoteShellWord(`${family}=PATH`)}`)
    .join('');
  const requirements = [
    `Node.js ${options.nodeRange} with npm, and access to the npm registry.`,
    `An otherwise idle machine with ${formatGibibytes(peakBytes)} of free memory.`,
    ...Object.entries(images).map(
      ([image, digest]) => `Docker, with the image ${formatInlineCode(image)} (${formatInlineCode(digest)}).`,
    ),
    ...omittedDatasets.map(
      ({ family }) =>
        `The dataset ${formatInlineCode(family)}, which this kit does not hold: put its place for PATH.`,
    ),
    ...(info.plugins ?? []).map(({ source, sha256, dependencies }) => {
      const packages = Object.entries(dependencies).map(([name, version]) =>
        formatInlineCode(`${name}@${version}`),
      );
      const packageList =
        packages.length > 0
          ? ` It imports ${packages.join(', ')}, which you install in the working directory.`
          : '';
      return `The flag \`--allow-plugins\`, which executes the plug-in ${formatInlineCode(source)} (hash ${formatInlineCode(sha256)}) with your rights. Read it first: it is in \`run/\`, unless it is an npm package to install.${packageList}`;
    }),
    ...options.reviewerSettings.map(
      ({ path, value }) =>
        `A decision on ${formatInlineCode(path.join('.'))}, which a kit may not set. The authors used ${formatInlineCode(JSON.stringify(value))}: pass that or your own value with ${formatInlineCode(`--set ${path.join('.')}=VALUE`)}.`,
    ),
    ...(info.omittedSettings ?? []).map(
      (path) =>
        `Optionally ${formatInlineCode(`--set ${path}=VALUE`)}. The authors set it, and their value is not recorded.`,
    ),
  ];
  const data = info.datasets.map(
    ({ name, provenance, fingerprint }) =>
      `${formatInlineCode(name)}, hash ${formatInlineCode(fingerprint)}. ${escapeMarkdown(provenance)}`,
  );
  return `# Reproduction kit: ${[manifest.name, manifest.description].filter(Boolean).map(escapeParagraph).join('\n\n')}

## Reproduce

With a hifun-bench that you installed yourself, which runs no program from this kit:

\`\`\`sh
hifun verify KIT --rerun${datasetFlags}
\`\`\`

Or with the authors' own harness, in this directory. **That runs their code and its dependencies' install scripts with
your rights,** so unless you trust them, use a container or a virtual machine that holds no secret.

\`\`\`sh
npm ci && npm run -s hifun -- verify . --rerun${datasetFlags}
\`\`\`

Either checks every file's hash, rebuilds the tables from the raw samples, regenerates the data and measures again.
Data and answers must match; timings are compared as ratios, and each claim is judged again. The exit status is 0 unless
data or answers differ, or a claim that held now fails. Without \`--rerun\` it only checks, in a few seconds.

**Expected time:** about ${formatDuration(totalMs)} on the authors' machine (${escapeMarkdown(hardware.cpu)}, ${hardware.cores} cores, ${formatGibibytes(hardware.memoryBytes)}, ${escapeMarkdown(hardware.os)}, Node.js ${versions.node}).

## Requirements

${formatBulletList(requirements)}

## Claims

${formatBulletList(options.claims.map(escapeParagraph)) || 'The manifest states none.'}

## Data

${formatBulletList(data) || 'The studies make their own.'}

## Contents

| Path | What it is |
|---|---|
| \`run/index.html\` | The report, with its \`figures/\` and \`tables/\` |
| \`run/run.json\`, \`run/manifest.yaml\` | The resolved manifest, seeds, versions, hardware, image digests and data hashes |
| \`run/inputs/\`, \`run/queries/\` | The templates, and the queries drawn from them${omittedDatasets.length > 0 ? '. Whatever holds a value of an absent dataset is a keyed digest, or is encrypted with a key that only that dataset gives' : ''} |
| \`run/samples/\`, \`run/models/\` | Every raw sample, and the trained models |
| \`harness/\`, \`package-lock.json\` | hifun-bench ${versions['hifun-bench']} and its locked dependencies${options.isSameCode ? '' : '. Its sources were edited after the run'} |
| \`docs/method.md\` | How it measures |
| \`kit.json\` | The SHA-256 of every file |
`;
}

function formatBulletList(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

function formatGibibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 30)} GiB`;
}

/** `text` starts a block, where a leading `#` would make it a heading. */
function escapeParagraph(text: string): string {
  return escapeMarkdown(text).replace(/^ ?#/, '\\#');
}

function formatInlineCode(text: string): string {
  return `\`${text.replaceAll('`', "'")}\``;
}

function quoteShellWord(text: string): string {
  return /^[\w=.@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
