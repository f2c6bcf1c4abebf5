import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type Docker from 'dockerode';
import { getErrorMessage, HifunError, InputError } from '../common/errors.ts';
import { computeCacheKey, computeFileSha256 } from '../common/hash.ts';
import { resolvePackagePath } from '../common/paths.ts';

const TAIL_LINES = 15;

export interface Image {
  /** The name of its build context directory in containers/. */
  readonly name: string;
  /** The pinned image to pull. Without it, that directory's Dockerfile is built. */
  readonly official?: string;
}

export interface ImageOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (message: string) => void;
}

interface ProgressEvent {
  readonly id?: string;
  readonly status?: string;
  readonly stream?: string;
  readonly error?: string;
  readonly progressDetail?: { readonly current?: number; readonly total?: number };
}

export function usesLocalImages(): boolean {
  const imageSource = process.env.HIFUN_IMAGES || 'official';
  if (imageSource === 'official' || imageSource === 'local') return imageSource === 'local';
  throw new InputError('invalid', `HIFUN_IMAGES is "${imageSource}", and must be local or official`);
}

/** The Docker reference of the image. A locally built image is tagged with a hash of its build context. */
export async function getImageReference({ name, official }: Image): Promise<string> {
  if (usesLocalImages()) return `hifun-local/${name}`;
  if (official) return official;
  const hashes = (await listBuildContextFiles(name)).map((file) =>
    computeFileSha256(join(getBuildContextDirectory(name), file)),
  );
  return `hifun-bench/${name}:${computeCacheKey(await Promise.all(hashes)).slice(0, 12)}`;
}

/** The registry's digest of a pulled image and the id of a built one; undefined if the daemon lacks it. */
export async function findImageDigest(docker: Docker, reference: string): Promise<string | undefined> {
  try {
    const { RepoDigests, Id } = await docker.getImage(reference).inspect();
    return RepoDigests?.[0]?.split('@')[1] ?? Id;
  } catch (error) {
    if ((error as { statusCode?: number }).statusCode === 404) return undefined;
    throw error;
  }
}

/** Pulls or builds the image unless the daemon has it. */
export async function ensureImage(
  docker: Docker,
  image: Image,
  { signal, onProgress }: ImageOptions = {},
): Promise<{ reference: string; digest: string }> {
  const reference = await getImageReference(image);
  const existingDigest = await findImageDigest(docker, reference);
  if (existingDigest) return { reference, digest: existingDigest };
  if (usesLocalImages()) {
    const suggestion = 'Build it with containers/build-local, or unset HIFUN_IMAGES.';
    throw new HifunError('no_image', `the image ${reference} is missing`, { suggestion });
  }
  const verb = image.official ? 'pull' : 'build';
  try {
    const stream = image.official
      ? await docker.pull(reference, { abortSignal: signal })
      : await docker.buildImage(
          { context: getBuildContextDirectory(image.name), src: await listBuildContextFiles(image.name) },
          { t: reference, forcerm: true, abortSignal: signal },
        );
    await consumeProgressStream(stream, (message) => onProgress?.(`${verb}ing ${reference}: ${message}`));
    const digest = await findImageDigest(docker, reference);
    if (!digest) throw new Error('the progress stream ended, but the image does not exist');
    return { reference, digest };
  } catch (cause) {
    signal?.throwIfAborted();
    throw new HifunError('no_image', `cannot ${verb} the image ${reference}: ${getErrorMessage(cause)}`, {
      cause,
    });
  }
}

/** The daemon accepts a pull or a build at once, and reports a failure inside the stream. */
async function consumeProgressStream(
  input: NodeJS.ReadableStream,
  reportProgress: (message: string) => void,
): Promise<void> {
  const bytesByLayer = new Map<string | undefined, number>();
  const output: string[] = [];
  for await (const line of createInterface({ input })) {
    const { id, status, stream, error, progressDetail }: ProgressEvent = JSON.parse(line || '{}');
    if (error) throw new Error([error, ...output.slice(-TAIL_LINES)].join('\n  '));
    if (stream?.trim()) {
      output.push(stream.trim());
      if (stream.startsWith('Step')) reportProgress(stream.split(' :')[0].toLowerCase());
    } else if (status === 'Downloading') {
      bytesByLayer.set(id, progressDetail?.current ?? 0);
      reportProgress(
        `${Math.round([...bytesByLayer.values()].reduce((total, bytes) => total + bytes) / 1e6)} MB`,
      );
    }
  }
}

function getBuildContextDirectory(name: string): string {
  return resolvePackagePath('containers', name);
}

async function listBuildContextFiles(name: string): Promise<string[]> {
  const entries = await readdir(getBuildContextDirectory(name), { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() ? [entry.name] : [])).sort();
}
