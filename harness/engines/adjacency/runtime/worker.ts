import { parentPort } from 'node:worker_threads';
import { HifunError } from '../../../common/errors.ts';
import type { StructureData } from '../storage/store.ts';
import { instantiate, type Module, type Pipeline } from './instantiate.ts';
import { InterruptedError, type RowData, Run, type RunInput, shareCodes } from './run.ts';

export interface WorkerRequest {
  readonly moduleId: number;
  /** Sent with the first request for `moduleId`. */
  readonly definition?: { readonly module: Module; readonly structures: readonly StructureData[] };
  /** Modules that will not be used again. */
  readonly releasedIds: readonly number[];
  readonly pipeline: number;
  readonly input: RunInput;
  /** Whether this worker has all the rows, and so finishes them. */
  readonly isAlone: boolean;
  readonly isEncoded: readonly boolean[];
}

/** An interrupted run has neither field. An error's class does not survive the transfer, so its `code` identifies it. */
export interface WorkerReply {
  readonly rows?: RowData;
  readonly error?: { readonly code?: string; readonly reason: string };
}

const modules = new Map<number, Pipeline[]>();

function runRequest({
  moduleId,
  definition,
  releasedIds,
  pipeline: index,
  input,
  isAlone,
  isEncoded,
}: WorkerRequest): WorkerReply {
  for (const id of releasedIds) modules.delete(id);
  const run = new Run(input);
  try {
    if (definition) modules.set(moduleId, instantiate(definition.module, definition.structures));
    const pipeline = (modules.get(moduleId) as Pipeline[])[index];
    const sink = pipeline.createSink(run);
    pipeline.produce(run, sink);
    run.poll();
    if (!isAlone) return { rows: shareCodes(sink.exportState(), isEncoded) };
    sink.finish();
    return { rows: shareCodes({ count: sink.count, columns: sink.columns }, isEncoded) };
  } catch (error) {
    if (error instanceof InterruptedError) return {};
    return {
      error:
        error instanceof HifunError ? { code: error.code, reason: error.reason } : { reason: String(error) },
    };
  } finally {
    run.end();
  }
}

parentPort?.on('message', (request: WorkerRequest) => parentPort?.postMessage(runRequest(request)));
