import type { FederatedExplanation } from '../../federation/explain.ts';
import { escapeControlCharacters } from '../output/text-table.ts';

export function formatFederatedExplanation({
  logicalPlan,
  physicalPlan,
  cost,
  requests,
}: FederatedExplanation): string {
  const formatBlock = (title: string, lines: readonly string[]): string =>
    `${title}\n${lines.map((line) => `  ${escapeControlCharacters(line)}\n`).join('')}`;
  return [
    formatBlock('Logical plan', logicalPlan),
    formatBlock(`Physical plan (estimated cost ${cost.toFixed(1)} ms)`, physicalPlan),
    formatBlock(
      'Requests',
      requests.flatMap(({ id, member, kind, latencyMs, text }) => [
        `${id} to <${member}> (${kind}; latency ${latencyMs.toFixed(1)} ms)`,
        `  ${text}`,
      ]),
    ),
  ].join('\n');
}
