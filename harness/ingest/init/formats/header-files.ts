import { posix } from 'node:path';
import { groupBy } from '../../../common/group-by.ts';
import { getStem, splitCells, type TextSample } from '../text-sample.ts';
import { type ImportHeader, isImportHeader, parseHeader } from './neo4j-header.ts';

/** Files that share one header, and so are one table. */
export interface HeaderGroup {
  readonly name: string;
  readonly header: ImportHeader;
  readonly isImportFormat: boolean;
  readonly headerFile: TextSample;
  readonly files: readonly TextSample[];
  /** Whether each of `files` starts with the header. */
  readonly hasInlineHeader: boolean;
}

const HEADER_WORD = /(^|[-_. ])(headers?|hdr)(?=$|[-_. ])|Headers?$/i;
const PART_SUFFIX = /(^|[-_. ]*)(part|chunk)[-_]?\d.*$|[-_. ]+(data|\d+([-_]\d+)*)$/i;

/**
 * Finds the files with a Neo4j import header, and the header files of any kind, each with the files that it
 * describes: `users-header.csv` with `users.csv`, `users-part1.csv`, `users_2.csv` or `users/part-0.csv`.
 */
export function groupByHeader(samples: readonly TextSample[]): HeaderGroup[] {
  const isHeaderFile = ({ path, lines }: TextSample): boolean =>
    lines.length === 1 && (HEADER_WORD.test(getStem(path)) || isImportHeader(lines[0]));
  const hasHeader = (sample: TextSample): boolean =>
    isHeaderFile(sample) || isImportHeader(sample.lines[0] ?? '');
  const headerSources = samples.filter(hasHeader);
  // A file that holds only a header comes first, where a file with a header and rows has the same name.
  const headerSourcesByName = groupBy(
    [
      ...headerSources.filter(isHeaderFile),
      ...headerSources.filter((headerSource) => !isHeaderFile(headerSource)),
    ],
    (headerSource) =>
      getTableName(headerSource.path, isHeaderFile(headerSource)).toLowerCase().replace(/s$/, ''),
  );
  const findHeaderSource = (sample: TextSample): TextSample | undefined => {
    const directory = posix.dirname(sample.path);
    const stem = getStem(sample.path);
    const names = [stem, removePartSuffix(stem) || posix.basename(directory), stem.replace(/\d+$/, '')];
    const candidates = names.flatMap(
      (name) => headerSourcesByName.get(name.toLowerCase().replace(/s$/, '')) ?? [],
    );
    const headerSource = candidates.find(({ path }) => posix.dirname(path) === directory) ?? candidates[0];
    if (!headerSource || isHeaderFile(headerSource)) return headerSource;
    return continuesFile(sample, headerSource) ? headerSource : undefined;
  };
  const parts = groupBy(
    samples.filter((sample) => !hasHeader(sample)),
    findHeaderSource,
  );
  const createGroup = (headerSource: TextSample, files: readonly TextSample[]): HeaderGroup => ({
    name:
      files.length === 1 && files[0] === headerSource
        ? getStem(headerSource.path)
        : getTableName(headerSource.path, isHeaderFile(headerSource)),
    header: parseHeader(headerSource.lines[0]),
    isImportFormat: isImportHeader(headerSource.lines[0]),
    headerFile: headerSource,
    files,
    hasInlineHeader: files[0] === headerSource,
  });
  const inlineHeaderGroups = groupBy(
    headerSources.filter(
      (headerSource) =>
        !isHeaderFile(headerSource) || (!parts.has(headerSource) && isImportHeader(headerSource.lines[0])),
    ),
    ({ path, lines }) => [posix.dirname(path), getTableName(path, false), lines[0]].join('\n'),
  );
  return [
    ...[...inlineHeaderGroups.values()].map((files) => createGroup(files[0], files)),
    ...[...parts].flatMap(([headerSource, files]) =>
      headerSource ? [createGroup(headerSource, files)] : [],
    ),
  ];
}

/** Neo4j reads a list of files as one, so a later part may rely on the header of the first. */
function continuesFile({ path, lines }: TextSample, headerSource: TextSample): boolean {
  const { fields, delimiter } = parseHeader(headerSource.lines[0]);
  const cells = splitCells(lines[0] ?? '', delimiter);
  return (
    posix.dirname(path) === posix.dirname(headerSource.path) &&
    cells.length === fields.length &&
    !cells.some((cell, index) => cell === fields[index].name)
  );
}

function removePartSuffix(stem: string): string {
  return /^(data|\d+)$/.test(stem) ? '' : stem.replace(PART_SUFFIX, '');
}

function getTableName(path: string, isHeaderFile: boolean): string {
  const stem = isHeaderFile
    ? getStem(path)
        .replace(HEADER_WORD, '')
        .replace(/^[-_. ]/, '')
    : removePartSuffix(getStem(path));
  return stem || posix.basename(posix.dirname(path)).replace(/^\.$/, 'data');
}
