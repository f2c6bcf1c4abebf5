import { dirname, join, relative, sep } from 'node:path';
import { findTableRoot } from '../../layouts/table-formats.ts';
import { findDatabaseReader, listDatabaseTables } from '../../readers/database.ts';
import { getFileFormat } from '../../readers/parts.ts';
import type { DescriptorBuilder } from '../descriptor-builder.ts';
import { getStem } from '../text-sample.ts';

/**
 * Adds the tables of SQLite and DuckDB files, and each Delta Lake or similar table by its directory, as a list of
 * its files would include the superseded ones. Returns the other paths.
 */
export async function addDatabases(
  builder: DescriptorBuilder,
  directory: string,
  paths: readonly string[],
): Promise<string[]> {
  const remainingPaths: string[] = [];
  const tableRoots = new Set<string>();
  const rootCache: Parameters<typeof findTableRoot>[1] = new Map();
  for (const path of paths) {
    const file = join(directory, path);
    const root = findTableRoot(dirname(file), rootCache);
    if (root) tableRoots.add(root.directory);
    // A file that cannot be opened, such as a broken link, is not known to be data.
    else if (getFileFormat(path) || !(await findDatabaseReader(file).catch(() => undefined)))
      remainingPaths.push(path);
    else {
      for (const table of (await listDatabaseTables(file)) ?? []) {
        const name = builder.addTable(table, { path });
        if (name !== table) builder.setTable(name, { path, table });
      }
    }
  }
  for (const root of tableRoots) {
    const isInside = root.startsWith(directory + sep);
    builder.addTable(getStem(root.replaceAll(sep, '/')), {
      path: `${isInside ? relative(directory, root).replaceAll(sep, '/') : '.'}/**/*.parquet`,
    });
  }
  return remainingPaths;
}
