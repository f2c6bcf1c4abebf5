import { dirname, join, relative, win32 } from 'node:path';
import { type Document, readDocument, validateDocument } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import { DESCRIPTOR_SCHEMA, type Descriptor } from '../../ingest/descriptor.ts';
import { locateDataset } from '../../ingest/open-dataset.ts';
import { escapesDirectory } from '../measure/run-directory.ts';
import { isFile } from '../workflow/manifest/read-manifest.ts';
import { ALLOWED_DESCRIPTOR_SETTINGS, findRestrictedSettings } from './allowed-settings.ts';

/** A brace group with a separator or `..`, which a glob could expand to another directory. */
const BRACED_PATH = /\{[^}]*([\\/]|(?<!\d)\.\.)/;

/** Throws if the dataset at `source`, which a kit holds, has a restricted setting or reads outside `root`. */
export async function checkKitDescriptor(source: string, root: string, datasetName: string): Promise<void> {
  const file = locateDataset(source);
  if (!isFile(file)) return;
  const document = await validateDocument<Descriptor>(await readDocument(file), DESCRIPTOR_SCHEMA);
  const suggestion = `To use that descriptor, unpack the kit, read it, and pass it with --dataset ${datasetName}=PATH.`;
  const [restricted] = findRestrictedSettings(document.content, ALLOWED_DESCRIPTOR_SETTINGS);
  if (restricted) {
    throw new InputError('restricted_setting', `a kit may not set ${restricted.path.join('.')}`, {
      place: document.getLocation(restricted.path),
      suggestion,
    });
  }
  const outsidePath = findOutsidePath(document, dirname(file), root);
  if (outsidePath) {
    const reason = `${outsidePath.setting.join('.')} is ${JSON.stringify(outsidePath.pattern)}, which leaves the kit`;
    throw new InputError('unsafe_path', reason, {
      place: document.getLocation(outsidePath.setting),
      suggestion,
    });
  }
}

/** The first path of a descriptor in `directory` that is absolute, or leaves `root` at any of its segments. */
export function findOutsidePath(
  { content }: Document<Descriptor>,
  directory: string,
  root: string,
): { setting: string[]; pattern: string } | undefined {
  // With a generator, paths are relative to its output directory in the cache.
  const boundary = content.generator ? directory : root;
  const isOutside = (pattern: string): boolean =>
    win32.parse(pattern).root !== '' ||
    BRACED_PATH.test(pattern) ||
    pattern
      .split(/[\\/]/)
      .some((_, index, segments) =>
        escapesDirectory(relative(boundary, join(directory, ...segments.slice(0, index + 1)))),
      );
  const settings = [
    ...Object.entries(content.tables ?? {}).map(([table, { path }]) => ({
      setting: ['tables', table, 'path'],
      path,
    })),
    { setting: ['extends'], path: content.extends },
    { setting: ['views'], path: content.views },
  ];
  return settings
    .flatMap(({ setting, path = [] }) => [path].flat().map((pattern) => ({ setting, pattern })))
    .find(({ pattern }) => isOutside(pattern));
}
