import type { FederationFlags } from '../federation-flags.ts';
import type { DatasetFlags, RoutingFlags } from '../options.ts';
import type { WriterOptions } from '../output/answer-writer.ts';
import type { QuerySourceFlags } from '../query-source-flags.ts';
import type { RewriteFlags } from '../rewrite-flags.ts';

export interface QueryFlags
  extends QuerySourceFlags,
    DatasetFlags,
    RoutingFlags,
    RewriteFlags,
    FederationFlags,
    WriterOptions {
  readonly repeat?: number;
  readonly progressive?: boolean;
  readonly until?: number;
  readonly partitions?: number;
  readonly sampleSeed?: number;
}
