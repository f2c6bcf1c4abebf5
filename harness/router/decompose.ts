import type { PlanNode } from '../plan/nodes.ts';
import { getInputs, listNodes } from '../plan/walk.ts';

/** One traversal, or a maximal connected group of relational operations. It goes to one engine. */
export interface Fragment {
  /** Inputs before their readers. */
  readonly nodes: readonly PlanNode[];
  /** The nodes that another fragment reads, or the plan's root. */
  readonly outputs: readonly PlanNode[];
  /** Indexes of the fragments that it reads. */
  readonly inputs: readonly number[];
}

export interface Decomposition {
  /** In an order in which they can run. It follows from the plan's structure alone. */
  readonly fragments: readonly Fragment[];
  readonly indexOf: ReadonlyMap<PlanNode, number>;
}

/** Maps each node to the representative node of its group. */
type Groups = Map<PlanNode, PlanNode>;

export function decomposeIntoFragments(root: PlanNode): Decomposition {
  const nodes = listNodes(root);
  const groups = groupWithReaders(nodes);
  while (mergeOnePair(nodes, groups));

  const fragments: { nodes: PlanNode[]; outputs: PlanNode[]; inputs: number[] }[] = [];
  const indexOf = new Map<PlanNode, number>();
  const visit = (output: PlanNode): number => {
    if (!indexOf.has(output)) {
      const members = nodes.filter((node) => groups.get(node) === groups.get(output));
      const inputs = [...new Set(getExternalInputs(members, groups).map(visit))];
      for (const member of members) indexOf.set(member, fragments.length);
      fragments.push({ nodes: members, outputs: [], inputs });
    }
    const index = indexOf.get(output) as number;
    if (!fragments[index].outputs.includes(output)) fragments[index].outputs.push(output);
    return index;
  };
  visit(root);
  return { fragments, indexOf };
}

/** Whether `node` only selects or renames columns. */
export function isColumnSelection(node: PlanNode): boolean {
  return node.kind === 'project' && node.expressions.every(({ kind }) => kind === 'column');
}

/** A traversal, or a selection of its columns. */
function isTraversalPart(node: PlanNode): boolean {
  if (node.kind !== 'project') return node.kind === 'traversal';
  return node.input.kind === 'traversal' && isColumnSelection(node);
}

function isSameFragment(reader: PlanNode, input: PlanNode): boolean {
  return isTraversalPart(reader) ? reader.kind !== 'traversal' : !isTraversalPart(input);
}

/** Puts each node with its earliest reader, which cannot form a cycle. Without shared nodes this is final. */
function groupWithReaders(nodes: readonly PlanNode[]): Groups {
  const groups: Groups = new Map();
  const cutsToRoot = new Map<PlanNode, number>();
  for (const node of nodes.toReversed()) {
    const group = groups.get(node) ?? node;
    groups.set(node, group);
    for (const input of getInputs(node)) {
      const isMergeable = isSameFragment(node, input);
      const cuts = (cutsToRoot.get(node) ?? 0) + Number(!isMergeable);
      if (cuts <= (cutsToRoot.get(input) ?? -1)) continue;
      cutsToRoot.set(input, cuts);
      groups.set(input, isMergeable ? group : input);
    }
  }
  return groups;
}

/** Merges two adjacent groups, unless a path through a third group connects them. Returns whether it merged any. */
function mergeOnePair(nodes: readonly PlanNode[], groups: Groups): boolean {
  for (const node of nodes) {
    for (const input of getInputs(node)) {
      const [consumer, producer] = [groups.get(node), groups.get(input)] as [PlanNode, PlanNode];
      if (
        consumer === producer ||
        !isSameFragment(node, input) ||
        hasIndirectPath(consumer, producer, nodes, groups)
      )
        continue;
      for (const [member, group] of groups) if (group === producer) groups.set(member, consumer);
      return true;
    }
  }
  return false;
}

function hasIndirectPath(
  consumer: PlanNode,
  producer: PlanNode,
  nodes: readonly PlanNode[],
  groups: Groups,
): boolean {
  const getSourceGroups = (group: PlanNode): PlanNode[] =>
    getExternalInputs(
      nodes.filter((node) => groups.get(node) === group),
      groups,
    ).map((input) => groups.get(input) as PlanNode);
  const reachableGroups = new Set(getSourceGroups(consumer).filter((group) => group !== producer));
  for (const group of reachableGroups)
    for (const source of getSourceGroups(group)) reachableGroups.add(source);
  return reachableGroups.has(producer);
}

function getExternalInputs(members: readonly PlanNode[], groups: Groups): PlanNode[] {
  const memberGroup = groups.get(members[0]);
  const externalInputs: PlanNode[] = [];
  for (const member of members)
    for (const input of getInputs(member)) if (groups.get(input) !== memberGroup) externalInputs.push(input);
  return externalInputs;
}
