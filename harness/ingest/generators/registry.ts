import type { Generator } from './generator.ts';

/** Lazy loaders, keyed by the descriptor's `generator.name`. */
export const GENERATORS: Record<string, () => Promise<Generator>> = {
  archive: async () => (await import('./archive.ts')).archive,
  commerce: async () => (await import('./commerce.ts')).commerce,
  ldbc: async () => (await import('./ldbc.ts')).ldbc,
  road: async () => (await import('./road.ts')).road,
  social: async () => (await import('./social.ts')).social,
  tpch: async () => (await import('./tpch.ts')).tpch,
  wordnet: async () => (await import('./wordnet.ts')).wordnet,
};
