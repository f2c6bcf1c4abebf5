import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Batch, getBatchRows } from '../../harness/common/batch.ts';
import type { HifunError } from '../../harness/common/errors.ts';
import { getColumnNames } from '../../harness/common/values.ts';
import { parseCypherQueries } from '../../harness/frontend/cypher/read.ts';
import { withParameters } from '../../harness/frontend/parameters/resolver.ts';
import type { ParsedQuery } from '../../harness/frontend/parsed-query.ts';
import type { PropertyGraph } from '../../harness/plan/property-graph.ts';
import { Router } from '../../harness/router/router.ts';
import { DatasetBuilder, type Layout } from './dataset.ts';
import { readTestCases, type Step, type TestCase } from './features.ts';
import { formatActual, formatExpected } from './notation.ts';
import { createElements, evaluateLiteral } from './setup.ts';

export const ENGINE_NAMES = (process.env.HIFUN_TEST_ENGINES ?? 'reference,duckdb').split(',');
const LAYOUT = (process.env.HIFUN_TEST_LAYOUT ?? 'shared') as Layout;
const NAME_PATTERN = new RegExp(process.env.HIFUN_TEST_SCENARIOS ?? '');
const TIMEOUT_MS = 20_000;

/** The error codes that meet each of the TCK's error details. When an error is raised is not compared. */
const ERROR_CODES: Record<string, string[]> = {
  '*': ['type_mismatch'],
  AmbiguousAggregationExpression: ['invalid_aggregation'],
  ColumnNameConflict: ['duplicate_column'],
  DifferentColumnsInUnion: ['union_mismatch'],
  InvalidAggregation: ['invalid_aggregation'],
  InvalidArgumentType: ['type_mismatch'],
  InvalidArgumentValue: ['type_mismatch'],
  InvalidClauseComposition: ['syntax'],
  InvalidParameterUse: ['syntax'],
  InvalidRelationshipPattern: ['syntax'],
  NegativeIntegerArgument: ['invalid_argument'],
  NestedAggregation: ['invalid_aggregation'],
  NoExpressionAlias: ['missing_alias'],
  NonConstantExpression: ['not_constant'],
  NoVariablesInScope: ['unknown_variable'],
  NumberOutOfRange: ['invalid_argument'],
  RelationshipUniquenessViolation: ['duplicate_variable'],
  UndefinedVariable: ['unknown_variable'],
  UnexpectedSyntax: ['syntax'],
  UnknownFunction: ['unknown_function'],
  VariableAlreadyBound: ['duplicate_variable', 'type_mismatch'],
  VariableTypeConflict: ['type_mismatch', 'duplicate_variable'],
};

export interface Outcome extends TestCase {
  /** `refused` is an `unsupported` error that the scenario does not expect. Any other deviation is `failed`. */
  status: 'passed' | 'refused' | 'failed';
  detail?: string;
}

function findStep({ steps }: TestCase, pattern: RegExp) {
  return steps.find(({ text }) => pattern.test(text));
}

/** Loads the scenarios below `directory`, and returns a function that runs them all on an engine. */
export async function loadScenarios(directory: string) {
  const builder = new DatasetBuilder();
  const graphsBySetup = new Map<string, PropertyGraph | Error>();
  const testCases = readTestCases(directory).filter(({ name }) => NAME_PATTERN.test(name));
  const graphs = testCases.map(({ steps }) => {
    const statements = steps.flatMap(({ text, docString }) => {
      const [, name] = /^the (\S+) graph/.exec(text) ?? [];
      if (name) return [readFileSync(join(directory, 'graphs', name, `${name}.cypher`), 'utf8')];
      return text.startsWith('having executed') ? [docString as string] : [];
    });
    const key = statements.join(';');
    try {
      if (!graphsBySetup.has(key))
        graphsBySetup.set(key, builder.addGraph(createElements(statements), LAYOUT));
    } catch (error) {
      graphsBySetup.set(key, error as Error);
    }
    return graphsBySetup.get(key) as PropertyGraph | Error;
  });
  const dataset = await builder.build();
  return async (engine: string) => {
    const router = new Router(dataset, { engines: { sql: engine, graph: [] } });
    const outcomes: Outcome[] = [];
    try {
      for (const [index, testCase] of testCases.entries()) {
        const runQuery = async () =>
          (
            await router.runOn(createQuery(testCase, graphs[index]), engine, {
              signal: AbortSignal.timeout(TIMEOUT_MS),
            })
          ).batch;
        const expectation = findStep(testCase, /^the result should|should be raised/) as Step;
        const outcome = await runQuery().then(
          (batch) => checkResult(batch, expectation),
          (error) => checkError(error, expectation),
        );
        outcomes.push({ ...testCase, ...outcome });
      }
    } finally {
      await router.close();
    }
    return outcomes;
  };
}

export function getQueryText(testCase: TestCase) {
  return findStep(testCase, /^executing query/)?.docString as string;
}

function createQuery(testCase: TestCase, propertyGraph: PropertyGraph | Error): ParsedQuery {
  if (propertyGraph instanceof Error) throw propertyGraph;
  const [query] = parseCypherQueries(getQueryText(testCase), 'query.cypher', { allowUnknownNames: true });
  const parameters = (findStep(testCase, /^parameters are/)?.table ?? []).map(([name, text]) => [
    name,
    evaluateLiteral(text),
  ]);
  return withParameters(
    { ...query, bind: (dataset, resolver) => query.bind({ ...dataset, propertyGraph }, resolver) },
    Object.fromEntries(parameters),
  );
}

function checkResult(batch: Batch, { text, table }: Step): Pick<Outcome, 'status' | 'detail'> {
  const ignoresListOrder = text.includes('ignoring element order');
  const [names, ...expectedRows] = table;
  const columnNames = getColumnNames(batch.schema);
  const indexes = columnNames.map((name) => names?.indexOf(name) ?? -1);
  const actual = getBatchRows(batch).map((row) =>
    row.map((value, index) => formatActual(value, batch.schema[index].type, ignoresListOrder)).join(' | '),
  );
  if (!names) return { status: 'failed', detail: `expected that ${text}, but got ${actual.length} rows` };
  // `RETURN *` leaves the order of columns open.
  if (indexes.includes(-1) || indexes.length !== names.length)
    return { status: 'failed', detail: `expected the columns ${names}, but got ${columnNames}` };
  const expected = expectedRows.map((row) =>
    indexes.map((index) => formatExpected(row[index], ignoresListOrder)).join(' | '),
  );
  if (!text.includes(', in order')) for (const rows of [actual, expected]) rows.sort();
  if (isDeepStrictEqual(actual, expected)) return { status: 'passed' };
  return {
    status: 'failed',
    detail: `expected ${expected.join('; ')}, but got ${actual.slice(0, 20).join('; ')}`,
  };
}

function checkError(error: HifunError, { text }: Step): Pick<Outcome, 'status' | 'detail'> {
  if (!error.exitCode) return { status: 'failed', detail: error.stack };
  const [, detail] = /should be raised.*: (\S+)/.exec(text) ?? [];
  if ((ERROR_CODES[detail] ?? [detail]).includes(error.code)) return { status: 'passed' };
  if (error.code === 'unsupported') return { status: 'refused', detail: error.reason };
  return { status: 'failed', detail: `expected that ${text}, but got ${error.code}: ${error.reason}` };
}

export function describeOutcome(outcome: Outcome) {
  return `${outcome.name}\n    ${getQueryText(outcome).trim().replace(/\s+/g, ' ')}\n    ${outcome.detail}`;
}
