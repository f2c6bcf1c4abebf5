import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { HifunError } from '../../common/errors.ts';
import { sha256 } from '../../common/hash.ts';
import type { RunRecord } from '../measure/record.ts';
import { readFileList } from '../measure/run-directory.ts';
import { listSkippedStudies } from '../studies/run-plugins.ts';
import { renderReportTexts } from '../studies/run-report.ts';

const MAX_SHOWN_LENGTH = 60;
/** The report files to which every study contributes. */
const CROSS_STUDY_FILE = /^([^/]+|tables\/claims\.\w+)$/;

export interface RebuildCheck {
  readonly rebuiltCount: number;
  /** For a run by another version: a line for each CSV table whose figures this version computes differently. */
  readonly changedTables: readonly string[];
  /** For a run by another version: the Markdown, LaTeX and figure files that this version writes differently. */
  readonly unconfirmedFiles: readonly string[];
  /** The studies whose plug-in was not executed. The files that depend on them are in `unconfirmedFiles`. */
  readonly skippedStudies: readonly string[];
}

/**
 * Rebuilds the tables and figure specs from the samples. If `isSameCode`, throws unless they match the stored files.
 * Otherwise it returns the differences, since a version may correct the figures of an earlier one.
 */
export async function checkRebuild(record: RunRecord, isSameCode: boolean): Promise<RebuildCheck> {
  const { report = {} } = (await readFileList(record.folder)).parts;
  const texts = await renderReportTexts(record);
  const storedPaths = Object.keys(report).filter((path) => texts.has(path) || path.startsWith('tables/'));
  const isStrict = isSameCode || storedPaths.length === 0;
  const paths = isStrict ? [...new Set([...texts.keys(), ...storedPaths])] : storedPaths;
  const mismatchedPaths = paths.filter((path) => {
    const text = texts.get(path);
    return text === undefined || report[path] !== sha256(text);
  });
  const skippedStudies = listSkippedStudies(record);
  const isSkipped = (path: string): boolean =>
    skippedStudies.length > 0 && (!texts.has(path) || CROSS_STUDY_FILE.test(path));
  const differingPaths = mismatchedPaths.filter((path) => !isSkipped(path));
  if (isStrict && differingPaths.length > 0) {
    const reason = `${differingPaths.length} files differ when rebuilt from the samples, such as ${differingPaths[0]}`;
    throw new HifunError('not_rebuilt', reason);
  }
  const changedTables: string[] = [];
  for (const path of differingPaths.filter((path) => path.endsWith('.csv'))) {
    const change = describeChange(await readFile(join(record.folder, path), 'utf8'), texts.get(path));
    if (change) changedTables.push(`${path}: ${change}`);
  }
  const unconfirmedFiles = mismatchedPaths.filter((path) => isSkipped(path) || !path.endsWith('.csv'));
  const rebuiltCount = paths.length - changedTables.length - unconfirmedFiles.length;
  return { rebuiltCount, changedTables, unconfirmedFiles, skippedStudies };
}

/** Undefined if the CSV text `rebuilt` has the rows of `stored`, in the columns of `stored`. */
function describeChange(stored: string, rebuilt?: string): string | undefined {
  if (rebuilt === undefined) return 'this version has no such table for these samples';
  const [[header = [], ...rows], [newHeader, ...newRows]] = [stored, rebuilt].map(splitCsv);
  if (rows.length !== newRows.length) return `the row count was ${rows.length} and is ${newRows.length}`;
  const changes = header.flatMap((column, columnIndex) => {
    const values = newRows.map((row) => row[newHeader.indexOf(column)]);
    const rowIndex = rows.findIndex((row, index) => row[columnIndex] !== values[index]);
    if (rowIndex < 0) return [];
    const [name, before, after] = [rows[rowIndex][0], rows[rowIndex][columnIndex], values[rowIndex]].map(
      formatField,
    );
    return [`${formatField(column)} of ${name} was ${before} and is ${after}`];
  });
  return changes.join('; ') || undefined;
}

/** Replaces control characters, as the field is untrusted text that is printed to a terminal. */
function formatField(field?: string): string {
  return field ? field.replace(/\p{Cc}/gu, ' ').slice(0, MAX_SHOWN_LENGTH) : 'empty';
}

/** The fields of each line, still quoted. */
function splitCsv(text: string): string[][] {
  const lines = text.match(/(?:"[^"]*"|[^"\n])+/g) ?? [];
  return lines.map((line) => [...`${line},`.matchAll(/((?:"[^"]*"|[^",])*),/g)].map(([, field]) => field));
}
