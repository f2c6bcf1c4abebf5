import { readFile } from 'node:fs/promises';
import { getErrorMessage, InputError } from '../../common/errors.ts';

/** The newest version of each format. Raise one when an older release would misread what is written. */
const FORMAT_VERSIONS = { 'hifun-run': 1, 'hifun-files': 1, 'hifun-kit': 2 } as const;

export type Format = keyof typeof FORMAT_VERSIONS;

export function createFormatHeader<Name extends Format>(
  format: Name,
): { format: Name; formatVersion: number } {
  return { format, formatVersion: FORMAT_VERSIONS[format] };
}

/** Reads a JSON file and validates its format header. Error messages refer to the file as `displayName`. */
export async function readVersionedJson<Content>(
  file: string,
  format: Format,
  displayName = file,
): Promise<Content> {
  const location = { file: displayName };
  let content: { format?: unknown; formatVersion?: unknown } | null;
  try {
    content = JSON.parse(await readFile(file, 'utf8'));
  } catch (cause) {
    const isMissing = ['ENOENT', 'ENOTDIR'].includes((cause as NodeJS.ErrnoException).code ?? '');
    const reason = isMissing
      ? `no such file, so this is not a ${format}`
      : `damaged: ${getErrorMessage(cause)}`;
    throw new InputError('unreadable', reason, { place: location, cause });
  }
  if (content?.format !== format || typeof content.formatVersion !== 'number') {
    throw new InputError('wrong_format', `not a ${format} file`, { place: location });
  }
  if (content.formatVersion > FORMAT_VERSIONS[format]) {
    const reason = `${format} version ${content.formatVersion} is newer than version ${FORMAT_VERSIONS[format]}, the last that this release reads`;
    throw new InputError('newer_format', reason, { place: location, suggestion: 'Update hifun-bench.' });
  }
  return content as Content;
}

export function formatJson(content: unknown): string {
  return `${JSON.stringify(content, null, 2)}\n`;
}
