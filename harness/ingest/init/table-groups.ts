import { posix } from 'node:path';
import { getExtension, getStem } from './text-sample.ts';

/**
 * Part file names such as `part-00001-x.parquet`, `data_0.parquet` and `2024-01.csv`. The directory names the table.
 */
const PART = /^(part|data|chunk)[-_]?\d|^\d/;

export interface TableGroup {
  /** Equal for the files of one table. */
  readonly id: string;
  readonly name: string;
}

/** The part files of a directory form one table. Any other file is a table by itself. */
export function getTableGroup(path: string): TableGroup {
  const segments = path.split('/');
  const directories = segments.slice(0, -1).filter((segment) => !segment.includes('='));
  const isPart =
    segments.length > 1 && (PART.test(posix.basename(path)) || directories.length < segments.length - 1);
  if (!isPart) return { id: path, name: getStem(path) };
  const directory = directories.join('/');
  return { id: `${directory}/*.${getExtension(path)}`, name: getStem(directory) };
}
