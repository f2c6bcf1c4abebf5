import { groupFragmentsByDecision } from '../../explorer/decision-groups.ts';
import type { RewriteExplanation } from '../../modes/rewriting/query-set.ts';
import type { OptimizerStep } from '../../optimizer/trace.ts';
import type { Explanation, StageExplanation } from '../../router/explain.ts';
import { FEATURES } from '../../router/profile.ts';
import { escapeControlCharacters, formatTextTable } from '../output/text-table.ts';
import { formatFederatedExplanation } from './federated-text.ts';

const formatRounded = (value: number): string =>
  String(Number(value.toPrecision(Math.abs(value) < 1000 ? 3 : 7)));

export function formatRewrite({
  rules,
  queryIds,
  applied,
  relativeCost,
  stages,
  rolledUpInProcess,
}: RewriteExplanation): string {
  const subject = `${queryIds.map(escapeControlCharacters).join(', ')} by ${rules.join(' and ')}`;
  const cost = `estimated at ${formatRounded(relativeCost)} times their cost one by one`;
  const title = applied
    ? `Rewritten: ${subject}, ${cost}`
    : `Not rewritten, for too little gain: ${subject}, ${cost}`;
  const rollupNote = rolledUpInProcess ? 'Its groups are rolled up in process.\n' : '';
  return `${title}\n${stages.map(formatStage).join('\n')}${rollupNote}\n`;
}

export function formatExplanation(
  explanation: Explanation,
  rewrite?: RewriteExplanation,
  plans: readonly OptimizerStep[] = [],
): string {
  const { fragments, stages } = explanation;
  const blocks = [
    formatHeadline(explanation),
    rewrite?.applied &&
      `It is rewritten by ${rewrite.rules.join(' and ')}, as shown above. Alone it would run as follows.\n`,
    ...plans.map(({ rule, lines }) => formatBlock(rule ? `After ${rule}` : 'Bound plan', lines)),
    formatTextTable(
      [{ title: 'Fragment' }, { title: 'Operations' }, { title: 'Reads' }, { title: 'Engine' }],
      fragments.map(({ id, operations, inputs, engine }) => [
        id,
        operations.join(', '),
        inputs.join(', '),
        engine,
      ]),
    ),
    formatNumberTable(
      'Feature',
      FEATURES,
      fragments.map(({ id, features }) => ({ title: id, values: features })),
    ),
    formatAttributions(explanation),
    ...explanation.sources.map(
      (source) => `Source ${escapeControlCharacters(source.name)}\n${formatFederatedExplanation(source)}`,
    ),
    ...stages.map(formatStage),
  ];
  return `${blocks.filter(Boolean).join('\n')}\n`;
}

function formatHeadline({
  queryId,
  strategy,
  predictedMs,
  predictedSqlMs,
  decisionMicroseconds,
}: Explanation): string {
  if (!strategy) return `${escapeControlCharacters(queryId)}: the engine is forced\n`;
  const cost = predictedMs
    ? `; predicted cost ${formatRounded(predictedMs)} ms, and ${formatRounded(predictedSqlMs ?? 0)} ms on the SQL engine alone`
    : '';
  return `${escapeControlCharacters(queryId)}: routed by ${strategy} in ${formatRounded(decisionMicroseconds)} µs${cost}\n`;
}

/** Formats the SHAP values by descending magnitude, omitting features that are zero in every fragment. */
function formatAttributions(explanation: Explanation): string {
  const [{ attribution }] = explanation.fragments;
  if (!attribution) return '';
  const columns = groupFragmentsByDecision(explanation).map((group): NumberColumn => {
    const { baseline = 0, contributions } = group[0].attribution ?? {};
    return { title: group.map(({ id }) => id).join('+'), values: { baseline, ...contributions } };
  });
  const getMaxMagnitude = (name: string): number =>
    Math.max(...columns.map(({ values }) => Math.abs(values[name] ?? 0)));
  const names = Object.keys(attribution.contributions)
    .filter((name) => getMaxMagnitude(name) > 0)
    .sort((left, right) => getMaxMagnitude(right) - getMaxMagnitude(left));
  return formatNumberTable(`SHAP values (${attribution.unit})`, ['baseline', ...names], columns);
}

interface NumberColumn {
  readonly title: string;
  readonly values: Readonly<Record<string, number>>;
}

function formatNumberTable(
  title: string,
  names: readonly string[],
  columns: readonly NumberColumn[],
): string {
  return formatTextTable(
    [{ title }, ...columns.map(({ title }) => ({ title, alignRight: true }))],
    names.map((name) => [name, ...columns.map(({ values }) => formatRounded(values[name] ?? 0))]),
  );
}

function formatStage({ engine, fragments, inputs, statements }: StageExplanation, index: number): string {
  const inputNote =
    inputs.length > 0 ? `, with the rows of step ${inputs.map((input) => input + 1).join(' and ')}` : '';
  const lines = statements.flatMap((statement) => statement.split('\n'));
  return formatBlock(`Step ${index + 1}: ${engine} runs ${fragments.join(', ')}${inputNote}`, lines);
}

function formatBlock(title: string, lines: readonly string[]): string {
  return `${title}\n${lines.map((line) => `  ${escapeControlCharacters(line)}\n`).join('')}`;
}
