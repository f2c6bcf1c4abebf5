import { existsSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { assertNotInput, createInputOverwriteError, resolveLinks } from '../common/output-guard.ts';
import type { OpenedDataset } from './opened-dataset.ts';

/** Throws if one of `outputPaths` is a file that `dataset` is read from, or would become one by matching a table's path. */
export function assertNotDatasetInput(outputPaths: readonly string[], { inputs }: OpenedDataset): void {
  assertNotInput(outputPaths, inputs.files);
  for (const { directory, pattern } of inputs.patterns) {
    // The part of the path that exists is literal, even with a name such as "data (1)".
    const absolutePattern = resolve(directory, pattern.replaceAll('\\', '/'));
    let existingPrefix = absolutePattern;
    while (!existsSync(existingPrefix) && existingPrefix !== dirname(existingPrefix))
      existingPrefix = dirname(existingPrefix);
    const root = resolveLinks(existingPrefix);
    const isMatch = picomatch(relative(existingPrefix, absolutePattern).replaceAll(sep, '/') || '**');
    const matchingPath = outputPaths.find((path) =>
      isMatch(relative(root, resolveLinks(path)).replaceAll(sep, '/')),
    );
    if (matchingPath)
      throw createInputOverwriteError(
        matchingPath,
        `matches "${pattern}", from which the dataset reads a table`,
      );
  }
}
