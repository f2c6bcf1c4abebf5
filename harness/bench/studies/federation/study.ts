import { join, resolve } from 'node:path';
import { computeFileSha256 } from '../../../common/hash.ts';
import { findPackageVersion } from '../../../common/package-version.ts';
import type { Study } from '../study.ts';
import { type FederationData, type FederationSettings, SETTINGS } from './data.ts';
import { presentFederation } from './section.ts';

export const federationStudy: Study<FederationSettings, FederationData> = {
  settings: SETTINGS,
  standalone: true,
  async describePeers(): Promise<unknown> {
    if (!process.env.HIFUN_COMUNICA) return undefined;
    const directory = resolve(process.env.HIFUN_COMUNICA);
    const lockfileHash = await computeFileSha256(join(directory, 'package-lock.json')).catch(() => undefined);
    return [
      directory,
      findPackageVersion('@comunica/query-sparql', join(directory, 'index.js')),
      lockfileHash,
    ];
  },
  collect: async (context, settings) => (await import('./collect.ts')).collectFederation(context, settings),
  present: presentFederation,
};
