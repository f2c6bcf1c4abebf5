import { type Capability, CORE_CAPABILITIES } from '../../plan/capabilities.ts';

/** What compiles to plain standard SQL. */
export const STANDARD_SQL_CAPABILITIES: ReadonlySet<Capability> = new Set<Capability>([
  ...CORE_CAPABILITIES,
  'values node',
  'undirected node',
  'mark join',
  'null-safe join key',
  'NULLS FIRST',
  'OFFSET',
  'distinct aggregate',
  'function is_not_distinct',
  'function greatest',
  'function least',
]);
