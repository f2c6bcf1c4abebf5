import { posix } from 'node:path';
import type { TableDescriptor } from '../../descriptor.ts';
import { type DescriptorBuilder, padColumnNames } from '../descriptor-builder.ts';
import {
  findWhitespaceDelimiter,
  getExtension,
  removeCompression,
  splitCells,
  type TextSample,
} from '../text-sample.ts';

/** The settings of one graph, without the prefix `graph.NAME.`. */
type GraphProperties = ReadonlyMap<string, string>;

/** Adds each pair of a `.v` and an `.e` file as a graph, and returns the other samples. */
export function addGraphalyticsFiles(
  builder: DescriptorBuilder,
  samples: readonly TextSample[],
): TextSample[] {
  const byPath = new Map(samples.map((sample) => [removeCompression(sample.path), sample]));
  const propertiesByEdgeFile = readProperties(samples);
  const usedSamples = new Set<TextSample>();
  for (const [path, edges] of byPath) {
    if (getExtension(path) !== 'e') continue;
    const properties: GraphProperties = propertiesByEdgeFile.get(posix.basename(path)) ?? new Map();
    const stem = posix.parse(path).name;
    const vertexFile = posix.basename(properties.get('vertex-file') ?? `${stem}.v`);
    const vertices = byPath.get(posix.join(posix.dirname(path), vertexFile));
    if (!vertices && properties.size === 0) continue;
    addGraph(builder, stem, edges, vertices, properties);
    usedSamples.add(edges).add(vertices ?? edges);
  }
  return samples.filter((sample) => !usedSamples.has(sample));
}

/** By the name of the edge file. One `.properties` file may describe several graphs, in any directory. */
function readProperties(samples: readonly TextSample[]): Map<string, GraphProperties> {
  const graphs = new Map<string, Map<string, string>>();
  const settingPattern =
    /^\s*graph\.(\S+?)\.(vertex-file|edge-file|directed|(?:vertex|edge)-properties\.names)\s*[=:](.*)$/;
  for (const { lines } of samples.filter(({ path }) => getExtension(path) === 'properties')) {
    for (const [, graph, key, value] of lines.map((line) => settingPattern.exec(line) ?? [])) {
      if (graph) graphs.set(graph, (graphs.get(graph) ?? new Map()).set(key, value.trim()));
    }
  }
  return new Map(
    [...graphs].map(([graph, properties]) => [
      posix.basename(properties.get('edge-file') ?? `${graph}.e`),
      properties,
    ]),
  );
}

function addGraph(
  builder: DescriptorBuilder,
  stem: string,
  edges: TextSample,
  vertices: TextSample | undefined,
  properties: GraphProperties,
): void {
  const getPropertyNames = (kind: string): string[] | undefined =>
    properties.get(`${kind}-properties.names`)?.match(/[^,\s]+/g) ?? undefined;
  const name = stem.replace(/[^\p{L}\p{N}]+/gu, '_');
  const edgeTable = builder.addDeclaredTable(
    `${name}_edges`,
    describeFile(edges, ['src', 'dst'], getPropertyNames('edge') ?? ['weight']),
  );
  const vertexTable = vertices
    ? builder.addDeclaredTable(`${name}_vertices`, {
        ...describeFile(vertices, ['id'], getPropertyNames('vertex') ?? []),
        primaryKey: 'id',
      })
    : builder.addDerivedVertices(`${name}_vertices`, [
        [edgeTable, 'src'],
        [edgeTable, 'dst'],
      ]);
  for (const column of ['src', 'dst']) builder.addReference(edgeTable, column, vertexTable, 'id');
  const directed = properties.get('directed')?.toLowerCase();
  const undirected = directed ? directed === 'false' : /undirected/i.test(stem);
  if (!directed && !/directed/i.test(stem)) builder.warnUnknownDirection(edges.path);
  builder.addGraph(name, { table: vertexTable, key: 'id' }, [
    { table: edgeTable, from: 'src', to: 'dst', label: 'EDGE', undirected: undirected || undefined },
  ]);
}

function describeFile(
  { path, lines }: TextSample,
  idColumns: readonly string[],
  propertyNames: readonly string[],
): TableDescriptor {
  const columnCount = Math.max(splitCells(lines[0] ?? '', 'whitespace').length, idColumns.length);
  const columnNames = padColumnNames([...idColumns, ...propertyNames], columnCount);
  return {
    path,
    format: 'csv',
    options: { header: false, delimiter: findWhitespaceDelimiter(lines), columnNames },
  };
}
