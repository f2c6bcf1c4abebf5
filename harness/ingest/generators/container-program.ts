import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { getErrorMessage } from '../../common/errors.ts';
import { getDefaultResources } from '../../common/resources.ts';
import type { Image } from '../../docker/images.ts';
import type { GeneratorOptions } from './generator.ts';

const PRODUCER_FILE = 'made-by.txt';
export const OUTPUT_MOUNT = '/out';

/** A third-party generator that runs in a container. */
export interface ContainerProgram {
  readonly image: Image;
  readonly command: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** Throws if the output is incomplete, which is possible even with exit code 0. */
  verify(): Promise<void>;
}

/**
 * Runs the program without a network, with `directory` mounted at `OUTPUT_MOUNT`. Returns a description of its image
 * and digest.
 */
export async function runInContainer(
  { verify, ...program }: ContainerProgram,
  directory: string,
  { resources = getDefaultResources(), onProgress, signal }: GeneratorOptions,
): Promise<string> {
  const { withContainers } = await import('../../docker/group.ts');
  return withContainers(
    async (containers) => {
      const container = await containers.run({
        ...program,
        name: program.image.name,
        mounts: [{ source: directory, target: OUTPUT_MOUNT, writable: true }],
        resources,
        user: 'caller',
        network: 'none',
      });
      await verify().catch(async (error: unknown) => {
        throw await container.createError(
          `ended without its data: ${getErrorMessage(error)}`,
          'generator_failed',
        );
      });
      const [[reference, digest]] = containers.images;
      return `the image ${reference} (${digest})`;
    },
    { onProgress, signal },
  );
}

export function recordProducer(directory: string, producer: string): Promise<void> {
  return writeFile(join(directory, PRODUCER_FILE), producer);
}

/** A provenance sentence, with a leading space, that names the program that wrote `directory`. */
export function describeProducer(directory?: string): string {
  return directory ? ` Written by ${readFileSync(join(directory, PRODUCER_FILE), 'utf8')}.` : '';
}
