import { createUnknownNameError, InputError } from '../../common/errors.ts';
import type { EngineOptions } from '../engine.ts';

const CHOICES = {
  search: ['auto', 'chain', 'shortest', 'hub', 'hop_by_hop'],
  handOver: ['auto', 'parquet'],
} as const;

/** Each forces one form wherever it is valid, to compare it with the choice by size. */
export type LadybugSettings = { readonly [Name in keyof typeof CHOICES]: (typeof CHOICES)[Name][number] };

export function parseSettings({ settings = {} }: EngineOptions): LadybugSettings {
  for (const [name, value] of Object.entries(settings)) {
    if (!Object.hasOwn(CHOICES, name))
      throw createUnknownNameError('ladybug setting', name, Object.keys(CHOICES));
    const choices: readonly unknown[] = CHOICES[name as keyof typeof CHOICES];
    if (!choices.includes(value)) {
      throw new InputError('invalid', `the ladybug setting ${name} must be one of ${choices.join(', ')}`);
    }
  }
  return { search: 'auto', handOver: 'auto', ...settings };
}
