import type { Place } from '../../common/errors.ts';
import type { Resources } from '../../common/resources.ts';
import type { NativeBaseline } from '../native/schema.ts';
import type { DrawSource } from './draw.ts';
import type { ParameterFiles } from './query-files.ts';
import type { WorkloadSettings } from './settings.ts';

export interface WorkloadQuery {
  readonly id: string;
  readonly template: string;
  readonly shape: string;
  /** One query, for `queriesOf`. An integer that a double cannot hold is a bigint. */
  readonly content: unknown;
  readonly native?: readonly NativeBaseline[];
}

export interface WorkloadOptions extends WorkloadSettings {
  readonly seed: number;
  readonly resources?: Resources;
  readonly parameterFiles?: ParameterFiles;
}

/** A template, or a plain query, which counts as a template with one query. */
export interface WorkloadEntry {
  readonly id: string;
  readonly location: Place;
  /** The number of queries that it generates, as far as it is known without the data. */
  readonly count: number;
  queries(source: DrawSource): Promise<WorkloadQuery[]>;
}
