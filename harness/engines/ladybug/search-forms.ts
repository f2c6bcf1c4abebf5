import { type Graph, getStoredColumn } from '../../catalog/dataset.ts';
import type { ReachedVertices, Search, SearchForm } from '../../codegen/cypher/dialect.ts';
import { createCountField, getStorage } from '../../codegen/cypher/field.ts';
import { getEdgeType } from '../../codegen/cypher/layout.ts';
import type { Pipeline } from '../../codegen/cypher/pipeline.ts';
import {
  createCall,
  createConditional,
  createConstant,
  createIsNull,
  createOperation,
  createProperty,
  createVariable,
  type Syntax,
} from '../../codegen/cypher/syntax.ts';
import { ladybugFunctions } from './functions.ts';
import { estimateSearchCosts } from './search-costs.ts';
import type { LadybugSettings } from './settings.ts';

/**
 * What the store adds to a graph for the sake of searches. SHORTEST has one source, and leaves it out.
 * - `stay`: a loop on each vertex, so that a path of exactly k steps stands for one of at most k.
 * - `door`: a node for each vertex, one step before it. A search from there includes the vertex.
 * - `hub`: one node, a step before every vertex. A search from there, through some steps only, has many starts.
 * - `rare`: the edges of every rare label, with the label's index as the property `label`.
 * The steps from doors and the hub exist in both directions, as one pattern has one direction.
 */
export type AuxiliaryTable = 'stay' | 'door' | 'hub' | 'rare' | `${'door' | 'hub'}-${'out' | 'in'}`;

/** Each table takes about 20 ms to load, whatever its size. */
const MAX_LABEL_TABLES = 32;

export function getAuxiliaryTableName(graph: Graph, auxiliaryTable: AuxiliaryTable): string {
  return `${graph.storedName}#${auxiliaryTable}`;
}

/** The indexes of the labels whose edges share the table `rare`. */
export function findRareLabels({ labelStatistics }: Graph): Set<number> {
  if (labelStatistics.length <= MAX_LABEL_TABLES) return new Set();
  const totalEdgeCount = labelStatistics.reduce((sum, { edgeCount }) => sum + edgeCount, 0);
  return new Set(
    labelStatistics.flatMap(({ edgeCount }, index) =>
      edgeCount * MAX_LABEL_TABLES <= totalEdgeCount ? index : [],
    ),
  );
}

const FORMS = { chain: writeChainSearch, shortest: writeShortestSearch, hub: writeHubSearch };

export function chooseSearchForm(
  search: Search,
  requestedForm: LadybugSettings['search'],
): SearchForm | undefined {
  const costs = estimateSearchCosts(search);
  const cheapest = (Object.keys(costs) as (keyof typeof costs)[]).reduce((best, name) =>
    costs[name] < costs[best] ? name : best,
  );
  const name = requestedForm !== 'auto' && Number.isFinite(costs[requestedForm]) ? requestedForm : cheapest;
  if (name === 'hop_by_hop') return undefined;
  return {
    // Beyond two hops, a chain is very slow if the start count was underestimated.
    needsKeys: name !== 'chain' || search.maxHops > 2,
    write: (pipeline, matchStarts) => FORMS[name](search, pipeline, matchStarts),
  };
}

/** The relationship types of one hop, and the predicates that the relationship `variable` must meet. */
function selectEdges(
  { graph, labelIndexes }: Search,
  variable: string,
  auxiliaryTable?: AuxiliaryTable,
): { types: string[]; predicates: Syntax[] } {
  const rareLabels = findRareLabels(graph);
  const rareIndexes = labelIndexes.filter((index) => rareLabels.has(index));
  const types = labelIndexes
    .filter((index) => !rareLabels.has(index))
    .map((index) => getEdgeType(graph, index));
  if (auxiliaryTable) types.push(getAuxiliaryTableName(graph, auxiliaryTable));
  if (rareIndexes.length === 0) return { types, predicates: [] };
  const label = createProperty(createVariable(variable), 'label');
  const isListed = ladybugFunctions.compileInList(label, rareIndexes, 'integer');
  return {
    types: [...types, getAuxiliaryTableName(graph, 'rare')],
    predicates: [createOperation('OR', createIsNull(label), isListed)],
  };
}

export function matchSearchHop(
  search: Search,
  pipeline: Pipeline,
  from: string,
  to: string,
  auxiliaryTable?: AuxiliaryTable,
): void {
  const variable = pipeline.createName('e');
  const { types, predicates } = selectEdges(search, variable, auxiliaryTable);
  pipeline.matchRelationship(
    from,
    { variable: predicates.length > 0 ? variable : undefined, types, direction: search.direction },
    to,
  );
  for (const predicate of predicates) pipeline.addPredicate(predicate);
}

function deduplicateVertices(
  { needsDistance }: Search,
  pipeline: Pipeline,
  { vertex, distance: length }: ReachedVertices,
): ReachedVertices {
  const aggregates = needsDistance && length ? [createCountField(createCall('min', length), 0)] : [];
  const [distance] = pipeline.addWithClause([vertex], aggregates, !needsDistance);
  return { vertex, distance: distance?.syntax };
}

/** A fixed-length pattern with one relationship per hop. It enumerates walks, but has no setup cost. */
function writeChainSearch(search: Search, pipeline: Pipeline, matchStarts: () => string): ReachedVertices {
  const { maxHops, minHops, direction, keys, labelIndexes, vertices } = search;
  let vertex = matchStarts();
  const isSingleStartHop = keys?.length === 1 && maxHops === 1;
  const allowsSelfLoop = !(isSingleStartHop && minHops === 1);
  const moves: Syntax[] = [];
  for (let hop = 0; hop < maxHops; hop++) {
    const next = pipeline.matchNode(vertices.storedName);
    matchSearchHop(search, pipeline, vertex, next, allowsSelfLoop ? 'stay' : undefined);
    const ids = [vertex, next].map((variable) => createCall('id', createVariable(variable)));
    moves.push(createConditional(createOperation('=', ...ids), 0, 1));
    vertex = next;
  }
  const length = maxHops > 0 ? createOperation('+', ...moves) : createConstant(0, 'integer');
  const neverRepeats =
    maxHops === 0 || (isSingleStartHop && labelIndexes.length === 1 && direction !== 'BOTH');
  if (neverRepeats) return { vertex, distance: search.needsDistance ? length : undefined };
  return deduplicateVertices(search, pipeline, { vertex, distance: length });
}

/** A breadth-first search from each start vertex's entry node in the `door` table. */
function writeShortestSearch(search: Search, pipeline: Pipeline): ReachedVertices {
  const entryNode = pipeline.matchNode(getAuxiliaryTableName(search.graph, 'door'));
  pipeline.addPredicate(createStartPredicate(search, createProperty(createVariable(entryNode), 'key')));
  const reached = writeBreadthFirstMatch(search, pipeline, entryNode, 'door');
  return search.keys?.length === 1 ? reached : deduplicateVertices(search, pipeline, reached);
}

/** One breadth-first search from all the starts together. */
function writeHubSearch(search: Search, pipeline: Pipeline): ReachedVertices {
  const source = pipeline.matchNode(getAuxiliaryTableName(search.graph, 'hub'));
  const reached = writeBreadthFirstMatch(search, pipeline, source, 'hub');
  // The planner does not pass the vertices of a filtered search sideways to later scans.
  pipeline.joinedByValue.add(reached.vertex);
  return reached;
}

function writeBreadthFirstMatch(
  search: Search,
  pipeline: Pipeline,
  source: string,
  auxiliaryTable: 'door' | 'hub',
): ReachedVertices {
  const { direction, maxHops, vertices } = search;
  const vertex = pipeline.matchNode(vertices.storedName);
  const variable = pipeline.createName('e');
  const { types, predicates } = selectEdges(
    search,
    'step',
    `${auxiliaryTable}-${direction === 'IN' ? 'in' : 'out'}`,
  );
  const key = createProperty(createVariable('step'), 'key');
  if (auxiliaryTable === 'hub')
    predicates.push(createOperation('OR', createIsNull(key), createStartPredicate(search, key)));
  const filter =
    predicates.length > 0
      ? { variable: 'step', predicate: createOperation('AND', ...predicates) }
      : undefined;
  const path = { mode: 'shortest', minHops: 1, maxHops: maxHops + 1, filter } as const;
  pipeline.matchRelationship(source, { variable, types, direction, path }, vertex);
  const length = createCountField(createOperation('-', createCall('length', createVariable(variable)), 1), 0);
  // The MATCH ends here: given a filter on the far end, the planner would search from every vertex that passes it.
  const [distance] = pipeline.addWithClause([vertex], search.needsDistance ? [length] : []);
  return { vertex, distance: distance?.syntax };
}

function createStartPredicate({ keys = [], graph, vertices }: Search, key: Syntax): Syntax {
  const storage = getStorage(getStoredColumn(vertices, graph.key).type);
  if (keys.length === 1) return createOperation('=', key, createConstant(keys[0], storage));
  return ladybugFunctions.compileInList(key, keys, storage);
}
