import { InputError } from '../common/errors.ts';
import { groupBy } from '../common/group-by.ts';
import { getVariables, listRequests, type Operation, type OperationOfKind } from './algebra.ts';
import { canonicalizeRows } from './canonical.ts';
import { evaluateCondition, evaluateExpression, groupRows, sortRows } from './evaluate.ts';
import { bindJoin, hashJoin, symmetricJoin } from './joins.ts';
import { executeRequest, type RequestContext } from './request.ts';
import { RequestBatcher } from './request-batcher.ts';
import { suppressServiceError } from './sources/source.ts';
import { collectRows, deduplicateRows, mergeStreams, type RowStream } from './streams.ts';
import { projectRow, type Row } from './terms.ts';

export interface Execution extends RequestContext {
  /** Plans with fresh probes, and adds the plan's value variables to `valueVariables`. */
  plan(operation: Operation): Promise<Operation>;
}

/** Minimum keys in a bind join batch, also for a source that accepts one key per request. */
const MIN_BATCH_SIZE = 16;

/** Runs a physical plan. With `keys`, solutions that agree with none of them may be left out. */
export async function* executeOperation(
  operation: Operation,
  execution: Execution,
  keys?: readonly Row[],
): RowStream {
  const executeInput = (index = 0): RowStream => executeOperation(operation.inputs[index], execution, keys);
  switch (operation.kind) {
    case 'request':
      return yield* executeRequest(operation, execution, keys);
    case 'values':
      return yield await canonicalizeRows(operation.rows, execution.valueVariables);
    case 'union':
      return yield* mergeStreams(operation.inputs.map((_, index) => executeInput(index)));
    case 'pair':
      return yield* executeJoin(operation, execution);
    case 'filter':
      for await (const rows of executeInput()) {
        const isMatch = await evaluateCondition(operation.condition, rows);
        yield rows.filter((_, index) => isMatch[index]);
      }
      return;
    case 'extend':
      for await (const rows of executeInput()) {
        const values = await evaluateExpression(operation.expression, rows);
        const extendedRows = rows.map((row, index) => ({ ...row, [operation.variable]: values[index] }));
        yield await canonicalizeRows(extendedRows, execution.valueVariables);
      }
      return;
    case 'project':
      for await (const rows of executeInput()) yield rows.map((row) => projectRow(row, operation.variables));
      return;
    case 'distinct':
      return yield* deduplicateRows(executeInput(), getVariables(operation));
    case 'group':
      return yield await groupRows(await collectRows(executeInput()), operation.keys, operation.aggregates);
    case 'order':
      return yield await sortRows(await collectRows(executeInput()), operation.keys);
    case 'slice':
      return yield* executeSlice(executeInput(), operation);
    case 'silent':
      return yield await executeSilent(operation, execution);
    case 'lateral':
      return yield* executeLateral(operation, execution);
    default:
      throw new Error(`A physical plan holds no ${operation.kind}`);
  }
}

/** Uses its own `RequestBatcher`, so that a suppressed error cannot fail a request outside SILENT. */
function executeSilent({ name, inputs }: OperationOfKind<'silent'>, execution: Execution): Promise<Row[]> {
  return collectRows(executeOperation(inputs[0], { ...execution, batcher: new RequestBatcher() })).catch(
    (error: unknown) => {
      suppressServiceError(name, error, execution);
      return [{}];
    },
  );
}

function executeJoin(operation: OperationOfKind<'pair'>, execution: Execution): RowStream {
  const [left, right] = operation.inputs.map((input) => executeOperation(input, execution));
  if (operation.algorithm === 'hash') return hashJoin(operation, left, right);
  if (operation.algorithm === 'symmetric') return symmetricJoin(operation, left, right);
  const requests = listRequests(operation.inputs[1]);
  // A blank node has one label only within one response.
  const getBatchSize = (): number =>
    requests.some(({ blanks }) => blanks.length > 0)
      ? Infinity
      : Math.max(
          MIN_BATCH_SIZE,
          Math.min(
            ...requests.flatMap(({ sources }) => sources.map((source) => source.getProfile().keysPerRequest)),
          ),
        );
  return bindJoin(
    operation,
    left,
    (keys) => executeOperation(operation.inputs[1], execution, keys),
    getBatchSize,
  );
}

async function* executeSlice(input: RowStream, { offset, limit }: OperationOfKind<'slice'>): RowStream {
  if (limit === 0) return;
  let consumedRowCount = 0;
  for await (const rows of input) {
    yield rows.slice(Math.max(0, offset - consumedRowCount), offset + limit - consumedRowCount);
    consumedRowCount += rows.length;
    if (consumedRowCount >= offset + limit) return;
  }
}

async function* executeLateral(
  { service, inputs }: OperationOfKind<'lateral'>,
  execution: Execution,
): RowStream {
  const rowsByMember = groupBy(
    await collectRows(executeOperation(inputs[0], execution)),
    (row) => row[service.name],
  );
  for (const [name, rows] of rowsByMember) {
    const boundValues: Operation = { kind: 'values', variables: getVariables(inputs[0]), rows, inputs: [] };
    if (name)
      yield* executeOperation(
        await execution.plan({ kind: 'join', inputs: [boundValues, { ...service, name }] }),
        execution,
      );
    else if (service.silent) yield rows;
    else
      throw new InputError(
        'unbound_service',
        `${service.name} is unbound where SERVICE ${service.name} needs it`,
      );
  }
}
