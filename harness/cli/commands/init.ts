import type { Command } from 'commander';
import type { Dataset, Graph, Table } from '../../catalog/dataset.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';

export function register(program: Command): void {
  program
    .command('init')
    .description(
      'write a descriptor, starter templates and a manifest for a directory of tables or graph files',
    )
    .argument('<dir>', 'the directory; nothing that you wrote in it is overwritten')
    .action(runInit);
}

async function runInit(directory: string): Promise<void> {
  const { initProject } = await import('../../index.ts');
  const { dataset, manifest, written, extended, kept, warnings } = await initProject(directory, {
    onProgress: console.error,
  });
  for (const note of [...dataset.origin.notes, ...warnings]) console.error(note);
  const lines = [
    ...[...dataset.tables.values()].filter(({ isInternal }) => !isInternal).flatMap(formatTable),
    ...formatGraphs(dataset),
    ...written.map((file) => `Wrote ${file}`),
    ...extended.map((file) => `Added the proposals to ${file}, and kept all that it held`),
    ...kept.map((file) => `Kept ${file}, which exists`),
    `Check them, then: hifun run ${JSON.stringify(manifest)}`,
  ];
  console.log(lines.join('\n'));
}

function formatTable({ name, rowCount, primaryKey, references }: Table): string[] {
  return [
    `table ${name}: ${formatCountWithNoun(rowCount, 'row')}, ${primaryKey.length > 0 ? `key ${primaryKey.join(', ')}` : 'no key'}`,
    ...references.map(
      ({ column, targetTable, targetColumn }) => `  ${column} -> ${targetTable}.${targetColumn}`,
    ),
  ];
}

function formatGraphs({ tables, graphs, propertyGraph, absent }: Dataset): string[] {
  const formatGraph = ({ name, vertexTable, labels, labelStatistics }: Graph): string[] => {
    const vertices = formatCountWithNoun(tables.get(vertexTable)?.rowCount ?? 0, 'vertex', 'vertices');
    const edges = formatCountWithNoun(
      labelStatistics.reduce((total, { edgeCount }) => total + edgeCount, 0),
      'edge',
    );
    const directionNote = labelStatistics.some(({ symmetric }) => symmetric)
      ? ', counting each direction'
      : '';
    return [
      `graph ${name} over ${vertexTable}: ${labels.join(', ')}`,
      `  ${vertices}, ${edges}${directionNote}`,
    ];
  };
  const absentGraphs = [...(absent?.values() ?? [])]
    .map(({ reason }) => reason)
    .filter((reason) => reason.startsWith('graph '));
  const lines = [...[...graphs.values()].flatMap(formatGraph), ...absentGraphs];
  const vertexLabels = new Set(propertyGraph.vertexTables.flatMap(({ labels }) => [...labels.keys()]));
  const edgeTypes = new Set(propertyGraph.edgeTables.map(({ type }) => type));
  if (vertexLabels.size > 0) lines.push(`labels for Cypher: ${[...vertexLabels].join(', ')}`);
  if (edgeTypes.size > 0) lines.push(`edge types for Cypher: ${[...edgeTypes].join(', ')}`);
  else if (graphs.size + absentGraphs.length === 0)
    lines.push('No edges were found. To compare traversals, add `graphs` to the descriptor.');
  return lines;
}
