import type { Dataset } from '../../catalog/dataset.ts';
import { InputError, type Place } from '../../common/errors.ts';
import { computeCacheKey } from '../../common/hash.ts';
import { createSeededRandom } from '../../common/random.ts';
import { BOOLEAN, createListType, INTEGER, STRING, type ValueType } from '../../common/values.ts';
import type { ParameterValue, ParameterValues } from '../../frontend/parameters/values.ts';
import type { ParameterResolver, ParsedQuery } from '../../frontend/parsed-query.ts';
import { type BaseColumn, findBaseColumn } from '../../optimizer/cardinality/lineage.ts';
import { hasColumn } from '../../plan/build.ts';
import {
  COMMUTED_OPERATORS,
  type ComparisonOperator,
  type Expression,
  getOperands,
} from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { getExpressions, getInputs, listNodes } from '../../plan/walk.ts';
import { type DrawSource, drawValue } from './draw.ts';
import type { Draw } from './template-schema.ts';

const LIST_LENGTH = 3;
const PROBE_TYPES = [STRING, INTEGER, BOOLEAN, createListType(STRING), createListType(INTEGER)];

/** A use of a parameter in `column operator $parameter`. */
interface Comparison extends BaseColumn {
  readonly operator: ComparisonOperator | 'in';
  readonly type: ValueType;
}

/**
 * Draws up to `count` distinct parameter sets from the columns that `query` compares its parameters with: the value of
 * a random row for an equality, and for a bound a quantile that at least half of the rows meet.
 */
export async function drawParameterSets(
  query: ParsedQuery,
  { count, seed, location }: { readonly count: number; readonly seed: number; readonly location: Place },
  source: DrawSource,
): Promise<ParameterValues[]> {
  const comparisons = findComparisons(query, source.dataset);
  const sets = new Map<string, ParameterValues>();
  for (let index = 0; index < count; index++) {
    const entries: [string, ParameterValue][] = [];
    for (const name of query.parameterNames ?? []) {
      const comparison = comparisons.get(name);
      if (!comparison) throw createUndrawableError(name, location);
      const random = createSeededRandom(seed, 'draw', query.id, index, name);
      const content = createDraw(comparison, random());
      entries.push([
        name,
        (await drawValue({ content, getLocation: () => location }, source, random)) as ParameterValue,
      ]);
    }
    sets.set(computeCacheKey(entries), Object.fromEntries(entries));
  }
  return [...sets.values()];
}

function createDraw({ table, column, operator }: Comparison, fraction: number): Draw {
  const path = `${table.name}.${column.name}`;
  if (operator === 'in') return { values: path, count: LIST_LENGTH };
  if (operator === '=' || operator === '!=') return { values: path };
  return { quantile: path, at: operator.startsWith('>') ? fraction / 2 : 1 - fraction / 2 };
}

function createUndrawableError(name: string, place: Place): InputError {
  const reason = `no value can be drawn for the parameter "${name}", since the query does not compare it with a column`;
  const suggestion =
    'Put a parameter file with the same name beside the query, such as NAME.csv or NAME.params.sql.';
  return new InputError('missing_parameter', reason, { place, suggestion });
}

/**
 * Finds the first column that each parameter is compared with. Binding needs the parameters' types, so it tries each of
 * `PROBE_TYPES` for those that have no column yet.
 */
function findComparisons(query: ParsedQuery, dataset: Dataset): Map<string, Comparison> {
  const comparisons = new Map<string, Comparison>();
  const errors: InputError[] = [];
  for (const probeType of PROBE_TYPES) {
    if (comparisons.size === query.parameterNames?.length) break;
    const resolver: ParameterResolver = {
      inferType: (name) => comparisons.get(name)?.type ?? probeType,
      createReference: (slot, type) => ({ kind: 'parameter', slot, value: null, type }),
      getConstant: (name, _type, location) => {
        throw createUndrawableError(name, location);
      },
    };
    try {
      collectComparisons(query.bind(dataset, resolver), dataset, comparisons);
    } catch (error) {
      if (!(error instanceof InputError) || error.code !== 'type_mismatch') throw error;
      errors.push(error);
    }
  }
  if (errors.length === PROBE_TYPES.length) throw errors[0];
  return comparisons;
}

function collectComparisons(plan: PlanNode, dataset: Dataset, comparisons: Map<string, Comparison>): void {
  const visit = (node: PlanNode, expression: Expression): void => {
    const operands = getOperands(expression);
    for (const operand of operands) visit(node, operand);
    const isMembership = expression.kind === 'call' && expression.name === 'list_contains';
    if (expression.kind !== 'compare' && !isMembership) return;
    const sides = operands.map((operand) => (operand.kind === 'cast' ? operand.operand : operand));
    const [parameter, column] = [
      sides.find((side) => side.kind === 'parameter'),
      sides.find((side) => side.kind === 'column'),
    ];
    if (!parameter || !column || comparisons.has(parameter.slot)) return;
    const input = getInputs(node).find((candidate) => hasColumn(candidate, column.name));
    const base = input && findBaseColumn(input, column.name, dataset);
    if (!base) return;
    const operator =
      expression.kind !== 'compare'
        ? 'in'
        : column === sides[0]
          ? expression.operator
          : COMMUTED_OPERATORS[expression.operator];
    comparisons.set(parameter.slot, { ...base, operator, type: parameter.type });
  };
  for (const node of listNodes(plan)) for (const expression of getExpressions(node)) visit(node, expression);
}
