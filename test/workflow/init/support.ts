import { initProject } from '../../../harness/ingest/init/init-project.ts';
import { createScratchDirectory } from '../../support/files.ts';

/** What `init` proposes for a directory, in a form that a test can compare whole. */
export async function summarizeInit(directory: string) {
  const project = await initProject(directory);
  const { tables, graphs } = project.dataset;
  return {
    ...project,
    directory,
    rowCounts: Object.fromEntries([...tables].map(([name, { rowCount }]) => [name, rowCount])),
    references: [...tables.values()]
      .flatMap(({ name, references }) =>
        references.map((reference) => `${name}.${reference.column} -> ${reference.targetTable}`),
      )
      .sort(),
    graphs: [...graphs.values()].map(({ vertexTable, labels, labelStatistics }) => ({
      vertices: tables.get(vertexTable)?.rowCount,
      ...Object.fromEntries(labels.map((label, index) => [label, labelStatistics[index].edgeCount])),
    })),
    getColumns: (table: string) => tables.get(table)?.schema.map(({ name, type }) => `${name}:${type.kind}`),
  };
}

export const initFiles = (files: Record<string, string | Uint8Array>) =>
  summarizeInit(createScratchDirectory(files));

export function createCsv(header: string, rowCount: number, getRow: (id: number) => unknown) {
  return `${[header, ...Array.from({ length: rowCount }, (_, index) => getRow(index + 1))].join('\n')}\n`;
}
