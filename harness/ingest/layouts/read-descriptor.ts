import { basename } from 'node:path';
import { type Document, readDocument, validateDocument } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import { DESCRIPTOR_SCHEMA, type Descriptor } from '../descriptor.ts';
import type { FileFingerprints } from '../file-fingerprints.ts';
import { listDatabaseTables } from '../readers/database.ts';
import { getFileFormat } from '../readers/parts.ts';

const ARCHIVE_OR_WORKBOOK = /\.(xls[xmb]?|ods|zip|tar|tgz|gz|7z)$/i;

/** Reads the descriptor `file`. For a SQLite or DuckDB file, returns a descriptor of all its tables. */
export async function readDescriptor(
  file: string,
  fileFingerprints: FileFingerprints,
): Promise<Document<Descriptor>> {
  const location = { file };
  const isDataFile = getFileFormat(file) && !/\.json$/i.test(file);
  if (isDataFile || ARCHIVE_OR_WORKBOOK.test(file)) {
    const preparation = isDataFile ? 'Run' : 'Save a workbook as CSV, or unpack an archive. Then run';
    throw new InputError('invalid', 'this is a data file, and a dataset needs a descriptor', {
      place: location,
      suggestion: `${preparation} \`hifun init\` on its directory to write one.`,
    });
  }
  fileFingerprints.add(file);
  const tableNames = await listDatabaseTables(file);
  if (!tableNames) return validateDocument<Descriptor>(await readDocument(file), DESCRIPTOR_SCHEMA);
  if (tableNames.length === 0)
    throw new InputError('no_data', 'the database has no table', { place: location });
  const tables = Object.fromEntries(tableNames.map((name) => [name, { path: basename(file) }]));
  return { content: { tables }, getLocation: () => location };
}
