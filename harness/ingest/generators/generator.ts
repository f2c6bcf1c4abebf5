import { InputError } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';

const MIN_SCALE = 0.001;
const MAX_SCALE = 1000;

export interface GeneratorParameters {
  /** 1 is the standard size, and row counts grow in proportion. */
  readonly scale: number;
  readonly seed: number;
  /** The exponent of a Zipf distribution; 0 disables skew. */
  readonly skew?: number;
  /** The URL of an archive, and its checksum. */
  readonly url?: string;
  readonly sha256?: string;
}

export interface GeneratorOptions {
  readonly resources?: Resources;
  readonly onProgress?: (message: string) => void;
  readonly signal?: AbortSignal;
}

/** Writes a dataset's files. Equal parameters give equal rows in equal order, on any machine. */
export interface Generator {
  /** Recorded in each run. Increment it whenever the output changes for any parameters. */
  readonly version: number;
  /** The supported parameters. Defaults to `scale` and `seed`. */
  readonly parameterNames?: readonly (keyof GeneratorParameters)[];
  /** Where the data in `directory` comes from, in a sentence or two that a report prints. */
  getProvenance(parameters: GeneratorParameters, directory?: string): string;
  /** Writes into `directory`, which exists and is empty. Throws an InputError first if `scale` is out of range. */
  generate(directory: string, parameters: GeneratorParameters, options: GeneratorOptions): Promise<void>;
}

export function checkScale(scale: number): void {
  if (scale >= MIN_SCALE && scale <= MAX_SCALE) return;
  throw new InputError('invalid', `the scale is ${scale}, and must be from ${MIN_SCALE} to ${MAX_SCALE}`);
}
