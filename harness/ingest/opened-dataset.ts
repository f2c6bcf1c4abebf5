import type { Dataset } from '../catalog/dataset.ts';
import type { Resources } from '../common/resources.ts';
import type { PathPattern } from './file-fingerprints.ts';
import type { GeneratorParameters } from './generators/generator.ts';

export interface OpenOptions {
  /** Overrides the parameters of the descriptor's `generator`. */
  readonly parameters?: Partial<GeneratorParameters>;
  readonly resources?: Resources;
  readonly onProgress?: (message: string) => void;
  /** Cancels an external generator or a download. */
  readonly signal?: AbortSignal;
}

export interface TableOrigin {
  /** A hash of the column names, types and values in row order, independent of the source file format. */
  readonly contentHash: string;
  readonly rowCount: number;
  /** The time to parse the table and compute its statistics, measured when it was cached. */
  readonly loadMs: number;
}

/** What a run records about its data. */
export interface DatasetOrigin {
  /** The absolute path of the descriptor or directory. */
  readonly source: string;
  readonly generator?: {
    readonly name: string;
    readonly version: number;
    readonly parameters: GeneratorParameters;
  };
  /** The absolute paths of the data files; none for generated data. */
  readonly files: readonly string[];
  readonly tables: Readonly<Record<string, TableOrigin>>;
  /** The total load time of all tables and graphs, each measured when it was cached. */
  readonly loadMs: number;
  /** Reports data that was omitted or converted on loading. Callers must show these to the user. */
  readonly notes: readonly string[];
}

export interface OpenedDataset extends Dataset {
  readonly origin: DatasetOrigin;
  /** The descriptor and data files that were read, and the tables' path patterns. Outputs must not overwrite them. */
  readonly inputs: { readonly files: readonly string[]; readonly patterns: readonly PathPattern[] };
}
