import { DuckDBSession } from '../duckdb/session.ts';
import type { DatasetDefinition } from './dataset-definition.ts';
import type { OpenOptions } from './opened-dataset.ts';

/** The shared state for ingesting one dataset. The DuckDB session opens lazily, on the first cache miss. */
export class IngestContext {
  readonly datasetDefinition: DatasetDefinition;
  readonly options: OpenOptions;
  #session?: DuckDBSession;

  constructor(datasetDefinition: DatasetDefinition, options: OpenOptions) {
    this.datasetDefinition = datasetDefinition;
    this.options = options;
  }

  async getSession(): Promise<DuckDBSession> {
    this.#session ??= await DuckDBSession.open({ resources: this.options.resources });
    return this.#session;
  }

  reportProgress(step: string): void {
    this.options.onProgress?.(`${this.datasetDefinition.name}: ${step}`);
  }

  close(): void {
    this.#session?.close();
  }
}
