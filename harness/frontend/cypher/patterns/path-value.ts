import { createListType, INTEGER, type ValueType } from '../../../common/values.ts';
import { createColumnReference, createLiteral, type Expression } from '../../../plan/expression.ts';
import type { FunctionName } from '../../../plan/functions.ts';
import { convertElement, convertElements, mergeElementTypes } from '../elements.ts';
import type { Scope } from '../scope.ts';
import {
  type ElementType,
  getEncoding,
  type NodeType,
  type PathType,
  type RelationshipType,
  type Typed,
} from '../types.ts';
import type { Expansion } from './expansion.ts';
import type { QueryEdge, QueryPath } from './query-graph.ts';

/** Builds a named path from the variables of its parts in `scope`. */
export function createPathValue(
  { first, edges }: QueryPath,
  expansions: ReadonlyMap<QueryEdge, Expansion>,
  scope: Scope,
): Typed {
  const getValue = <Type extends ElementType>({ name }: { name: string }): Typed<Type> =>
    scope.variables.get(name) as Typed<Type>;
  const start = getValue<NodeType>(first);
  const node = mergeElementTypes([
    start.type,
    ...edges.map((edge) => expansions.get(edge)?.nodeType ?? getValue<NodeType>(edge.right).type),
  ]);
  const relationship = mergeElementTypes<RelationshipType>([
    { kind: 'relationship', tables: [] },
    ...edges.map((edge) => expansions.get(edge)?.relationshipType ?? getValue<RelationshipType>(edge).type),
  ]);
  const wrapElement = (element: Typed<ElementType>, type: ElementType): Expression =>
    createList([convertElement(element, type).expression], type);
  const nodeLists = [wrapElement(start, node)];
  const relationshipLists: Expression[] = [];
  const lengths: Expression[] = [];
  let cost: Expression | undefined;
  for (const edge of edges) {
    const expansion = expansions.get(edge);
    if (!expansion) {
      nodeLists.push(wrapElement(getValue(edge.right), node));
      relationshipLists.push(wrapElement(getValue(edge), relationship));
      continue;
    }
    const vertices = convertElements(
      expansion.vertices as Expression,
      expansion.nodeType,
      node,
      scope.createName('node'),
    );
    if (edge === edges[0]) nodeLists[0] = vertices;
    else nodeLists.push(dropFirst(vertices));
    if (expansion.edges)
      relationshipLists.push(
        convertElements(expansion.edges, expansion.relationshipType, relationship, scope.createName('edge')),
      );
    else {
      // The edges of OVER are not relationships, so each hop has a NULL.
      const result = createLiteral(null, getEncoding(relationship));
      relationshipLists.push({
        kind: 'comprehension',
        list: dropFirst(vertices),
        variable: scope.createName('node'),
        result,
        type: createListType(result.type),
      });
    }
    lengths.push(expansion.length as Expression);
    cost = expansion.cost;
  }
  if (lengths.length === 0 || lengths.length < edges.length)
    lengths.push(createLiteral(edges.length - lengths.length, INTEGER));
  const length = lengths.reduce((left, right) => ({
    kind: 'arithmetic',
    operator: '+',
    left,
    right,
    type: INTEGER,
  }));
  const type: PathType = { kind: 'path', node, relationship, hasCost: cost !== undefined };
  const relationships = concatenateLists(relationshipLists, relationship);
  const value = createCall(
    'struct',
    [concatenateLists(nodeLists, node), relationships, ...(cost ? [cost] : [])],
    getEncoding(type),
  );
  const columns = scope.relation.materialize([value, length, ...(cost ? [cost] : [])]);
  scope.statement.derivations.addSummary(createColumnReference(columns[0]), {
    length: columns[1],
    cost: columns[2],
  });
  return { expression: createColumnReference(columns[0]), type };
}

function createCall(name: FunctionName, operands: readonly Expression[], type: ValueType): Expression {
  return { kind: 'call', name, operands, type };
}

function dropFirst(list: Expression): Expression {
  return createCall(
    'list_slice',
    [list, createLiteral(1, INTEGER), createCall('list_length', [list], INTEGER)],
    list.type,
  );
}

function createList(elements: readonly Expression[], type: ElementType): Expression {
  return createCall('list', elements, createListType(getEncoding(type)));
}

function concatenateLists(lists: readonly Expression[], type: ElementType): Expression {
  if (lists.length === 0) return createList([], type);
  return lists.reduce((left, right) =>
    left.kind === 'call' && left.name === 'list' && right.kind === 'call' && right.name === 'list'
      ? createList([...left.operands, ...right.operands], type)
      : createCall('list_concat', [left, right], left.type),
  );
}
