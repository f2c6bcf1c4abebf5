export const DEFAULT_SYSTEM = 'hifun';
export const PEER_SYSTEM = 'Comunica';
export const PEER_INSTALL_HINT =
  'install @comunica/query-sparql in a directory, as docs/federation.md shows, and set HIFUN_COMUNICA to that directory';
