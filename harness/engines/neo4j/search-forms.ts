import type { ReachedVertices, Search, SearchForm } from '../../codegen/cypher/dialect.ts';
import { getEdgeType } from '../../codegen/cypher/layout.ts';
import type { Pipeline } from '../../codegen/cypher/pipeline.ts';
import {
  type Clause,
  createCall,
  createConditional,
  createList,
  createOperation,
  createVariable,
  createWith,
  type RelationshipPattern,
  type Syntax,
  toSyntax,
} from '../../codegen/cypher/syntax.ts';
import { estimateSearchCosts, type FormName } from './search-costs.ts';
import type { Neo4jSettings } from './settings.ts';

export interface SearchOptions {
  readonly requestedForm: Neo4jSettings['search'];
  /** Names the projection that a search needs. Absent if Graph Data Science is not to be used. */
  readonly getProjectionName?: (search: Search) => string;
}

/** The variables of a search: its starts, and what it gives. */
type SearchVariables = Readonly<Record<'start' | 'vertex' | 'distance', string>>;

export function chooseSearchForm(
  search: Search,
  { requestedForm, getProjectionName }: SearchOptions,
): SearchForm | undefined {
  const costs = estimateSearchCosts(search);
  const feasibleForms = (Object.keys(costs) as FormName[])
    .filter((name) => Number.isFinite(costs[name]) && (name !== 'gds' || getProjectionName))
    .sort((left, right) => costs[left] - costs[right]);
  const name = feasibleForms.find((formName) => formName === requestedForm) ?? feasibleForms[0];
  if (name === 'hop_by_hop') return undefined;
  return {
    // A search per start vertex is very slow if the start count was underestimated.
    needsKeys: name !== 'levels' && search.maxHops > 1,
    write(pipeline: Pipeline, matchStarts: () => string): ReachedVertices {
      const variables = {
        start: matchStarts(),
        vertex: pipeline.createName('n'),
        distance: pipeline.createName('d'),
      };
      const { vertex, distance } = variables;
      const clauses =
        name === 'gds' && getProjectionName
          ? writeGdsSearch(search, variables, getProjectionName(search))
          : (name === 'levels' ? writeLevelSearch : writePerStartSearch)(search, variables);
      pipeline.addClauses(clauses, search.needsDistance ? [vertex, distance] : [vertex]);
      return search.needsDistance ? { vertex, distance: createVariable(distance) } : { vertex };
    },
  };
}

export function createSearchRelationship({ graph, labelIndexes, direction }: Search): RelationshipPattern {
  return { types: labelIndexes.map((index) => getEdgeType(graph, index)), direction };
}

function createDeduplication(
  { needsDistance }: Search,
  variable: string,
  distance: string,
  length: Syntax,
): Clause {
  return createWith(
    [variable],
    needsDistance ? { [distance]: createCall('min', length) } : {},
    !needsDistance,
  );
}

/** Neo4j runs a path from length 0 breadth first, if only its distinct ends or its least length are read. */
function writePerStartSearch(search: Search, { start, vertex, distance }: SearchVariables): Clause[] {
  const relationship: RelationshipPattern = {
    ...createSearchRelationship(search),
    variable: search.needsDistance ? 'path' : undefined,
    path: { mode: 'trail', minHops: 0, maxHops: search.maxHops },
  };
  return [
    createWith([start]),
    { kind: 'match', patterns: [{ nodes: [{ variable: start }, { variable: vertex }], relationship }] },
    createDeduplication(search, vertex, distance, createCall('length', createVariable('path'))),
  ];
}

/** One search from all the starts together. Each hop expands only the vertices that the last one found. */
function writeLevelSearch(search: Search, { start, vertex, distance }: SearchVariables): Clause[] {
  const [current, currentDistance, next] = [vertex, distance, 'next'].map(createVariable);
  const pattern = {
    nodes: [{ variable: vertex }, { variable: 'far' }],
    relationship: createSearchRelationship(search),
  };
  const expanded = createOperation(
    '+',
    { kind: 'patternComprehension', pattern, result: createVariable('far') },
    current,
  );
  const hops = Array.from({ length: search.maxHops }, (_, hop): Clause[] => {
    const list = createConditional(createOperation('=', currentDistance, hop), expanded, createList(current));
    const minDistance = createCall(
      'min',
      createConditional(createOperation('=', next, current), currentDistance, hop + 1),
    );
    const needsDistance = hop + 1 < search.maxHops || search.needsDistance;
    const aliases = { [vertex]: next, ...(needsDistance && { [distance]: minDistance }) };
    return [{ kind: 'unwind', list, variable: 'next' }, createWith([], aliases, !needsDistance)];
  });
  return [createWith([], { [vertex]: createVariable(start), [distance]: toSyntax(0) }), ...hops.flat()];
}

/** `gds.bfs` has one source, which it includes, and gives no distances: those are the least depth that finds a vertex. */
function writeGdsSearch(
  search: Search,
  { start, vertex, distance }: SearchVariables,
  projection: string,
): Clause[] {
  const { needsDistance, maxHops } = search;
  const depth = createVariable('depth');
  const entries = {
    sourceNode: createVariable(start),
    maxDepth: depth,
    concurrency: toSyntax(1),
    logProgress: toSyntax(false),
  };
  const isFound = createOperation('=', createCall('id', createVariable(vertex)), createVariable('found'));
  return [
    { kind: 'unwind', list: createCall('range', needsDistance ? 0 : maxHops, maxHops), variable: 'depth' },
    {
      kind: 'procedure',
      name: 'gds.bfs.stream',
      operands: [toSyntax(projection), { kind: 'map', entries }],
      output: 'nodeIds',
    },
    { kind: 'unwind', list: createVariable('nodeIds'), variable: 'found' },
    createDeduplication(search, 'found', distance, depth),
    { kind: 'match', patterns: [{ nodes: [{ variable: vertex }] }], where: [isFound] },
    createWith(needsDistance ? [vertex, distance] : [vertex]),
  ];
}
