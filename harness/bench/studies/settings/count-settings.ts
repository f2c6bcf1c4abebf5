/** The JSON schema of a positive integer setting. */
export function createCountSetting<Default extends number>(
  description: string,
  defaultValue: Default,
  maximum: number,
): { description: string; type: 'integer'; minimum: 1; maximum: number; default: Default } {
  return { description, type: 'integer', minimum: 1, maximum, default: defaultValue };
}

export const REPETITIONS_SETTING = createCountSetting(
  'Runs of each measurement, interleaved. The median counts.',
  3,
  100,
);
