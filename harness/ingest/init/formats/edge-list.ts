import { join, posix } from 'node:path';
import { groupBy } from '../../../common/group-by.ts';
import { withTemporaryDirectory } from '../../../common/temporary-directory.ts';
import type { DuckDBSession } from '../../../duckdb/session.ts';
import { readFiles } from '../../readers/parts.ts';
import { type DescriptorBuilder, formatPaths, padColumnNames } from '../descriptor-builder.ts';
import { isBipartiteName, isEdgeName, isEndpointPair, splitWords } from '../names.ts';
import { getTableGroup } from '../table-groups.ts';
import { getExtension, getStem, hasTableExtension, NUMERIC_CELL, type TextSample } from '../text-sample.ts';
import { parseRowSample, type RowSample } from './row-sample.ts';

export const EDGE_LIST_EXTENSIONS = ['edges', 'edgelist', 'el', 'wel', 'e', 'mtx'];

/** Files that accompany an edge list, and also start with two integers. */
const ATTRIBUTE_FILE =
  /^(nodes?|vertex|vertices|labels?|feat(ure)?s?|attr(ibute)?s?|cmty|communit(y|ies)|circles|degrees?|scores?)$/;
const GRAPH_COMMENT = /\b((un)?directed|graph|edges?|network|FromNodeId)\b|^%\s*(a?sym|bip)\b/im;
/** The fraction of the smaller column's ids that the other must hold, where nothing else marks an edge list. */
const MIN_ENDPOINT_OVERLAP = 0.3;
/** Columns whose id ranges are in a lower ratio number different things, in a file of `MIN_RANGE_ROWS` or more. */
const MIN_RANGE_RATIO = 0.7;
const MIN_RANGE_ROWS = 100;
/** Two ends, a weight and a time. A wider file needs other evidence than its values. */
const MAX_UNMARKED_COLUMNS = 4;
const MEASUREMENT_FILE = /^(ratings?|points?|coords?|coordinates|pixels?|xy|matrix|samples?|measurements?)$/;
const OVERLAP_SAMPLE_ROWS = 2_000_000;
/** From this many rows, a first column that counts them is no chance. */
const MIN_NUMBERED_ROWS = 20;

/** The names of the first columns of each kind of file. */
const LEADING_NAMES = {
  edges: ['src', 'dst'],
  numberedEdges: ['id', 'src', 'dst'],
  bipartite: ['left_id', 'right_id'],
  attributes: ['id'],
  table: [],
} as const;
type FileKind = keyof typeof LEADING_NAMES;
type PairKind = Extract<FileKind, 'edges' | 'bipartite'>;

/**
 * Adds edge lists as SNAP, KONECT, Network Repository and Matrix Market write them, and the headerless files of
 * numbers beside them. Returns the other samples.
 */
export async function addEdgeLists(
  builder: DescriptorBuilder,
  samples: readonly TextSample[],
  session: DuckDBSession,
  directory: string,
): Promise<TextSample[]> {
  const remainingSamples: TextSample[] = [];
  for (const parts of groupBy(samples, ({ path }) => getTableGroup(path).id).values()) {
    const { path, lines } = parts.find((part) => part.lines.length > 0) ?? parts[0];
    const sample = parseRowSample({ path, lines });
    const kind =
      sample &&
      (await classifyFile(sample, path, () => classifyEnds(session, join(directory, path), sample)));
    if (sample && kind) addFile(builder, parts, sample, kind);
    else remainingSamples.push(...parts);
  }
  return remainingSamples;
}

function addFile(
  builder: DescriptorBuilder,
  parts: readonly TextSample[],
  sample: RowSample,
  kind: FileKind,
): void {
  const [{ path }] = parts;
  const { comments, columnCount, options, statedNames = [] } = sample;
  // Stated names stand if the ends are not the first two of them.
  const hasLaterEndpoints = statedNames.length > 2 && isEndpointPair(statedNames[1], statedNames[2]);
  const leadingNames = hasLaterEndpoints ? [] : LEADING_NAMES[kind];
  const names = [...leadingNames, ...statedNames.slice(leadingNames.length)];
  const columnNames = padColumnNames(
    new Set(names).size === names.length ? names : leadingNames,
    columnCount,
  );
  const table = builder.addTable(getTableGroup(path).name.replace(/[^\p{L}\p{N}]+/gu, '_'), {
    path: formatPaths(parts.map((part) => part.path)),
    format: hasTableExtension(path) ? undefined : 'csv',
    options: { ...options, columnNames: options.header ? undefined : columnNames },
  });
  if (kind === 'bipartite') {
    builder.declaredTables.add(table);
    builder.warnings.push(
      `${path} appears to be bipartite: its two columns hold different ids, so it is a table and no graph. If they hold the same ids, add a first line "# Directed graph" or "# Undirected graph"`,
    );
  } else if (kind === 'edges' || kind === 'numberedEdges') {
    const direction = findDirection(comments, path);
    if (!direction) builder.warnUnknownDirection(path);
    builder.edgeLists.set(table, { undirected: direction === 'undirected' });
  }
}

/** Undefined for a file that is left to the reader's own detection. */
async function classifyFile(
  sample: RowSample,
  path: string,
  classifyValues: () => Promise<PairKind | undefined>,
): Promise<FileKind | undefined> {
  const { comments, rows, columnCount, options, statedNames } = sample;
  const isRegular = rows.every(({ length }) => length === columnCount);
  const isAttributeFile = splitWords(getStem(path)).some((word) => ATTRIBUTE_FILE.test(word));
  const hasEdgeExtension = EDGE_LIST_EXTENSIONS.includes(getExtension(path));
  let pairKind: PairKind | undefined;
  if (columnCount >= 2 && hasEdgeExtension) pairKind = 'edges';
  else if (columnCount >= 2 && !isAttributeFile) pairKind = await classifyPairs(sample, path, classifyValues);
  if (pairKind) {
    const commentText = comments.join('\n');
    const hasBipartiteName = !/directed\b/i.test(commentText) && isBipartiteName(getStem(path));
    const isStatedBipartite = sample.isRectangular || /bipartite|^%\s*bip\b/im.test(commentText);
    if (pairKind === 'bipartite' || isStatedBipartite || hasBipartiteName) return 'bipartite';
    return !statedNames && isNumbered(rows) ? 'numberedEdges' : 'edges';
  }
  if (!isRegular) return undefined;
  if (options.header) {
    // DuckDB finds every delimiter but blanks, and no comment.
    const needsOptions = /^( |whitespace)$/.test(options.delimiter ?? '') || options.comment;
    return needsOptions && columnCount >= 2 && statedNames?.length === columnCount ? 'table' : undefined;
  }
  if (!rows.every(([cell]) => NUMERIC_CELL.test(cell))) return undefined;
  if (isAttributeFile) return 'attributes';
  // The reader asks whether a CSV file that starts with a number has a header.
  return (hasTableExtension(path) && !statedNames) || columnCount < 2 ? undefined : 'table';
}

async function classifyPairs(
  sample: RowSample,
  path: string,
  classifyValues: () => Promise<PairKind | undefined>,
): Promise<PairKind | undefined> {
  const { comments, rows, columnCount, options, statedNames } = sample;
  const { name } = getTableGroup(path);
  const endpoints = rows.map((row) => row.slice(0, 2));
  const isInteger = (cell: string): boolean => NUMERIC_CELL.test(cell) && Number.isInteger(Number(cell));
  const hasIntegerEndpoints = endpoints.flat().every(isInteger);
  const isRegular = rows.every(({ length }) => length === columnCount);
  const hasEndpointNames =
    statedNames?.some((first, index) => isEndpointPair(first, statedNames[index + 1] ?? '')) ?? false;
  if (options.header) return hasEndpointNames && comments.length > 0 ? 'edges' : undefined;
  if (!hasIntegerEndpoints && !isRegular) return undefined;
  const commentText = comments.join('\n');
  if (hasEndpointNames || /\b(un)?directed\b/i.test(commentText)) return 'edges';
  if (isEdgeName(name) || GRAPH_COMMENT.test(commentText)) {
    const sources = new Set(endpoints.map(([source]) => source));
    const hasPath = endpoints.some(([source, target]) => source !== target && sources.has(target));
    return hasIntegerEndpoints || hasPath ? 'edges' : undefined;
  }
  if (!hasIntegerEndpoints || !isRegular || statedNames || columnCount > MAX_UNMARKED_COLUMNS)
    return undefined;
  return splitWords(name).some((word) => MEASUREMENT_FILE.test(word)) ? undefined : classifyValues();
}

/** Whether the first column counts the rows, as an edge's id does, and two columns of integers follow. */
function isNumbered(rows: readonly string[][]): boolean {
  const isCounter = (column: number): boolean =>
    rows.every((row, index) => Number(row[column]) === Number(rows[0][column]) + index);
  const hasIntegerPair = rows.every((row) => /^\d+ \d+$/.test(row.slice(1, 3).join(' ')));
  const targetCount = new Set(rows.map((row) => row[2])).size;
  return (
    rows.length >= MIN_NUMBERED_ROWS &&
    isCounter(0) &&
    !isCounter(1) &&
    hasIntegerPair &&
    2 * targetCount > rows.length
  );
}

/** Undefined if the first two columns share few ids, or if the second is an attribute of the first. */
async function classifyEnds(
  session: DuckDBSession,
  file: string,
  { options }: RowSample,
): Promise<PairKind | undefined> {
  const classify = async (scratchDirectory: string): Promise<PairKind | undefined> => {
    const fileSet = { format: 'csv', files: [file], options, names: [] } as const;
    const { from, columns } = await readFiles(session, fileSet, () => {}, scratchDirectory);
    const [counts] = await session.records<
      Record<'rows' | 'sources' | 'targets' | 'shared' | 'rangeRatio', number>
    >(
      `WITH edge AS MATERIALIZED (SELECT TRY_CAST(${columns[0].sql} AS DOUBLE) AS source,
         TRY_CAST(${columns[1].sql} AS DOUBLE) AS target FROM ${from} LIMIT ${OVERLAP_SAMPLE_ROWS})
       SELECT count(*) AS rows, count(DISTINCT source) AS sources, count(DISTINCT target) AS targets,
         least(max(source), max(target)) / greatest(max(source), max(target), 1) AS "rangeRatio",
         count(DISTINCT source) FILTER (source IN (SELECT target FROM edge)) AS shared FROM edge`,
    );
    const isAttribute = counts.sources === counts.rows && 2 * counts.targets < counts.sources;
    if (isAttribute || counts.shared < MIN_ENDPOINT_OVERLAP * Math.min(counts.sources, counts.targets))
      return undefined;
    // The ranges also differ in a tree, which has a unique column, and in the first rows of a sorted file.
    const isTree = Math.max(counts.sources, counts.targets) === counts.rows;
    const hasComparableRanges = !isTree && counts.rows >= MIN_RANGE_ROWS && counts.rows < OVERLAP_SAMPLE_ROWS;
    return hasComparableRanges && counts.rangeRatio < MIN_RANGE_RATIO ? 'bipartite' : 'edges';
  };
  // A damaged file counts as an edge list, so that it becomes a table whose reader reports the line.
  return withTemporaryDirectory(classify).catch(() => 'edges');
}

function findDirection(comments: readonly string[], path: string): 'directed' | 'undirected' | undefined {
  const text = `${comments.join('\n')}\n${posix.basename(path).replaceAll('_', ' ')}`;
  // The first statement counts: SNAP's later lines describe the data's origin.
  const [, keyword] =
    /\b(un-?directed|directed|ungraph|symmetric|general$|(?<=^%\s*)a?sym)\b/im.exec(text) ?? [];
  if (!keyword) return undefined;
  return /^(un|sym)/i.test(keyword) ? 'undirected' : 'directed';
}
