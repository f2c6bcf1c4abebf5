import { estimateRows } from '../../optimizer/cardinality/rows.ts';
import { createFilter } from '../../plan/build.ts';
import { createColumnReference, type Expression, getOperands } from '../../plan/expression.ts';
import type { Flattener, Lookup } from './flatten.ts';
import { shouldRollUpInProcess } from './in-process.ts';
import { estimateGroups } from './key-counts.ts';
import { type Call, getCallArguments, getReferencedColumns, type Member } from './member.ts';
import { chooseKeyLayout, type KeyLayout } from './pack-keys.ts';
import { deduplicateExpressions, getDistinctCalls, type Pass } from './passes.ts';

/** Cost coefficients in nanoseconds, fitted to DuckDB with two threads. Only their ratios matter. */
const COST = {
  statement: 1_300_000,
  /** Rewriting and compiling one query, and one more part of a statement. */
  member: 100_000,
  rollUp: 850_000,
  join: 250_000,
  /** For each row. */
  row: 1.7,
  key: 0.55,
  textKey: 0.5,
  measure: 1.1,
  operator: 0.9,
  digit: 0.3,
  call: 0.2,
  lookup: 9,
  /** Per row that a filter drops, and per column that is still decoded for that row. */
  skipped: 1.2,
  skippedColumn: 0.8,
  /** For each key of a row whose group is found by hashing. A lone text key is hashed once for each of its values. */
  hashedKey: 0.7,
  hashedText: 1,
  /** Fractional increase in per-row hash and call cost for each doubling of groups beyond `MAX_CACHED_GROUPS`. */
  doubling: 0.7,
  /** For each row of a joined table. */
  build: 100,
  /** For each key and result of each group, in the engine and then as an answer. */
  groupCell: 15,
  answerCell: 55,
  /** The same for a pass's groups, which are stored for its roll-ups. */
  storedCell: 40,
  /** Per cell, for each roll-up that reads the groups in process. */
  rolledCell: 70,
  partialGroup: 200,
};
const MAX_CACHED_GROUPS = 2048;

export function estimateStandaloneCost(member: Member, flattener: Flattener): number {
  const { rowCount, keys, calls, base } = member;
  const groups = estimateGroups(keys, rowCount, base, flattener);
  const { isDirect, digits } = chooseKeyLayout(keys, base, flattener);
  return (
    COST.statement +
    estimateFilterCost(member.rowsRead - rowCount, member) +
    estimateAggregationCost(rowCount, groups, member, { isDirect: isDirect && !digits }, flattener) +
    groups * (keys.length + calls.length) * COST.answerCell
  );
}

/** Estimated input row count and group count of `pass`. */
export function estimatePassSize(pass: Pass, flattener: Flattener): { rows: number; groups: number } {
  const [first] = pass.groupings[0].members;
  const basePredicates = pass.where.filter(
    (predicate) => flattener.getRequiredLookups(getReferencedColumns([predicate])).length === 0,
  );
  const rows = pass.rules.includes('BRR')
    ? estimateRows(createFilter(first.base, basePredicates), flattener.dataset)
    : first.rowCount;
  return { rows, groups: estimateGroups(pass.keys, rows, first.base, flattener) };
}

export function estimatePassCost(pass: Pass, flattener: Flattener): number {
  const [first] = pass.groupings[0].members;
  const { rows, groups } = estimatePassSize(pass, flattener);
  const inProcess = shouldRollUpInProcess(pass, groups);
  const layout = chooseKeyLayout(pass.keys, first.base, flattener);
  let cost =
    COST.statement +
    estimateFilterCost(first.rowsRead - rows, pass) +
    estimateAggregationCost(rows, groups, pass, layout, flattener);
  cost += estimateJoinCost(groups, pass.outerLookups ?? [], flattener);
  if (pass.groupings.length > 1)
    cost += groups * (pass.keys.length + pass.calls.length) * (inProcess ? COST.answerCell : COST.storedCell);
  cost += estimatePartialGroups(pass, rows, flattener) * COST.partialGroup;
  let answerRows = 0;
  let width = 0;
  for (const { members, rollUp } of pass.groupings) {
    const [{ keys, rowCount, base }] = members;
    const calls = getDistinctCalls(members);
    const groupingGroupCount = Math.min(groups, estimateGroups(keys, rowCount, base, flattener));
    if (rollUp && inProcess) cost += COST.member + groups * (keys.length + calls.length) * COST.rolledCell;
    else if (rollUp)
      cost +=
        COST.rollUp +
        estimateAggregationCost(
          groups,
          groupingGroupCount,
          { ...rollUp, keys, calls },
          { isDirect: false },
          flattener,
        );
    cost += members.length * COST.member;
    answerRows += groupingGroupCount;
    width = Math.max(width, keys.length + calls.length);
  }
  // Several groupings are returned as one union, which a branch tag and NULL padding widen.
  return cost + answerRows * (pass.groupings.length > 1 ? 2 * width + 1 : width) * COST.answerCell;
}

/** With three keys or more, two of them joined, DuckDB may first group by the join's keys, however many those are. */
function estimatePartialGroups(
  { keys, lookups, groupings }: Pass,
  rows: number,
  flattener: Flattener,
): number {
  const joinedKeys = keys.filter(
    (key) => flattener.getRequiredLookups(getReferencedColumns([key])).length > 0,
  );
  if (groupings.length === 1 || keys.length < 3 || joinedKeys.length < 2) return 0;
  const [{ base }] = groupings[0].members;
  const referencedColumns = new Set([
    ...getReferencedColumns(keys),
    ...lookups.flatMap((lookup) => lookup.keys.map(({ left }) => left)),
  ]);
  return estimateGroups(
    base.schema.filter(({ name }) => referencedColumns.has(name)).map(createColumnReference),
    rows,
    base,
    flattener,
  );
}

interface AggregationWork {
  readonly lookups: readonly Lookup[];
  readonly keys: readonly Expression[];
  readonly calls: readonly Call[];
}

/** Cost of scanning the `rows` that the filters drop. */
function estimateFilterCost(rows: number, { keys, calls }: AggregationWork): number {
  const columns = getReferencedColumns([...keys, ...getCallArguments(calls)]).size;
  return Math.max(0, rows) * (COST.skipped + columns * COST.skippedColumn);
}

function estimateAggregationCost(
  rows: number,
  groups: number,
  { lookups, keys, calls }: AggregationWork,
  { isDirect, digits }: KeyLayout,
  flattener: Flattener,
): number {
  const textKeyCount = keys.filter(({ type }) => type.kind === 'string').length;
  const measures = deduplicateExpressions(getCallArguments(calls), flattener);
  const operatorCounts = [...keys, ...measures].map(countOperators);
  const readCost =
    COST.row +
    (keys.length - textKeyCount) * COST.key +
    textKeyCount * COST.textKey +
    (digits?.length ?? 0) * COST.digit +
    measures.length * COST.measure +
    operatorCounts.reduce((sum, count) => sum + count * COST.operator, 0);
  const hashedKeys = isDirect ? 0 : digits ? 1 : keys.length;
  const hashCost = hashedKeys * COST.hashedKey + (keys.length > 1 ? textKeyCount * COST.hashedText : 0);
  const cacheMissFactor = 1 + COST.doubling * Math.max(0, Math.log2(groups / MAX_CACHED_GROUPS));
  const rowCost = readCost + (hashCost + calls.length * COST.call) * cacheMissFactor;
  return (
    rows * rowCost +
    estimateJoinCost(rows, lookups, flattener) +
    groups * (keys.length + calls.length) * COST.groupCell
  );
}

function estimateJoinCost(rows: number, lookups: readonly Lookup[], { dataset }: Flattener): number {
  const estimateLookupCost = ({ scan }: Lookup): number =>
    COST.join + rows * COST.lookup + Math.min(rows, estimateRows(scan, dataset)) * COST.build;
  return lookups.reduce((sum, lookup) => sum + estimateLookupCost(lookup), 0);
}

function countOperators(expression: Expression): number {
  const operands = getOperands(expression);
  return operands.reduce((count, operand) => count + countOperators(operand), Math.sign(operands.length));
}
