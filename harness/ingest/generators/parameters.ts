import { InputError, type Place } from '../../common/errors.ts';
import type { Generator, GeneratorParameters } from './generator.ts';

export const MAX_SKEW = 4;

/** JSON Schema properties of a descriptor's `generator` and a manifest's `parameters`. */
export const PARAMETER_PROPERTIES = {
  scale: { type: 'number', exclusiveMinimum: 0 },
  seed: { type: 'integer' },
  skew: { type: 'number', minimum: 0, maximum: MAX_SKEW, description: "For tpch: the Zipf law's exponent" },
  url: { type: 'string', pattern: '^https?://', description: 'For archive: a .tar.zst, .tar.gz or .tar' },
  sha256: { type: 'string', pattern: '^[0-9a-fA-F]{64}$', description: "For archive: the file's checksum" },
} as const;

/** Merges `sources`; later ones override earlier ones. Throws for a parameter that the generator does not support. */
export function resolveGeneratorParameters(
  name: string,
  { parameterNames = ['scale', 'seed'] }: Generator,
  sources: readonly (Partial<GeneratorParameters> | undefined)[],
  location: Place,
): GeneratorParameters {
  const entries = sources
    .flatMap((source) => Object.entries(source ?? {}))
    .filter(([, value]) => value !== undefined);
  for (const [key] of entries) {
    if (parameterNames.some((parameterName) => parameterName === key)) continue;
    throw new InputError(
      'invalid',
      `the generator ${name} takes no ${key}, only ${parameterNames.join(', ')}`,
      {
        place: location,
      },
    );
  }
  return {
    scale: 1,
    seed: 1,
    ...Object.fromEntries(entries.sort(([left], [right]) => left.localeCompare(right))),
  };
}
