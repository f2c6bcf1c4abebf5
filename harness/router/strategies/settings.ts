import { createRequire } from 'node:module';
import type { Ajv } from 'ajv';
import { createUnknownNameError, InputError } from '../../common/errors.ts';
import type { TrainingOptions } from './strategy.ts';

export const NO_SETTINGS = { type: 'object', additionalProperties: false, properties: {} } as const;

let ajv: Ajv | undefined;

/** The settings checked against `schema`, with its defaults filled in. Synchronous, as training is. */
export function resolveSettings<Settings>(
  schema: object | undefined,
  options: Pick<TrainingOptions, 'settings'>,
): Settings {
  ajv ??= new (createRequire(import.meta.url)('ajv').Ajv as typeof Ajv)({
    useDefaults: true,
    meta: false,
    validateSchema: false,
    verbose: true,
  });
  const settings = structuredClone(options.settings ?? {});
  if (ajv.validate(schema ?? NO_SETTINGS, settings)) return settings as Settings;
  const [{ keyword, params, parentSchema }] = ajv.errors ?? [];
  if (keyword === 'additionalProperties') {
    throw createUnknownNameError(
      'setting',
      params.additionalProperty,
      Object.keys(parentSchema?.properties ?? {}),
    );
  }
  throw new InputError('invalid', ajv.errorsText(ajv.errors, { dataVar: 'settings' }));
}
