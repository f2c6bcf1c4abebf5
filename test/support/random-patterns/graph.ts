import { join } from 'node:path';
import { createScratchDirectory } from '../files.ts';

export interface Vertex {
  uid: number;
  labels: string[];
  weight: number | null;
}

export interface Edge {
  type: string;
  source: Vertex;
  target: Vertex;
  weight: number | null;
}

export interface Graph {
  /** The path of a descriptor that stores the graph. */
  descriptor: string;
  vertices: Vertex[];
  edges: Edge[];
}

/** Returns an integer from 0 to `count` - 1. */
export type DrawInteger = (count: number) => number;

const DESCRIPTOR = `
name: random_graph
tables:
  item: { path: item.csv, primaryKey: id }
  site: { path: site.csv, primaryKey: code }
  link: { path: link.csv }
  visit: { path: visit.csv }
propertyGraph:
  vertices:
    item: { label: Item, labelColumn: kind, properties: [uid, weight] }
    site: { label: Site, properties: [uid, weight] }
  edges:
    - { table: link, typeColumn: kind, from: { column: source, table: item }, to: { column: target, table: item }, properties: [weight] }
    - { type: R, table: visit, from: { column: item, table: item }, to: { column: site, table: site }, properties: [weight] }
    - { type: PARENT, table: item, to: { column: parent, table: item }, properties: [] }
    - { type: S, table: site, to: { column: owner, table: item }, properties: [] }
`;

/**
 * A small graph with two vertex tables of different key types, labels and types from columns, references, loops,
 * parallel edges, and NULL and dangling endpoints.
 */
export function createRandomGraph(draw: DrawInteger): Graph {
  const drawWeight = (index: number) => (index % 5 === 4 ? null : draw(4));
  const items = Array.from({ length: 7 }, (_, uid) => ({
    uid,
    labels: ['Item', 'AB'[uid % 2]],
    weight: drawWeight(uid),
  }));
  const sites = Array.from({ length: 3 }, (_, index) => ({
    uid: 100 + index,
    labels: ['Site'],
    weight: drawWeight(index),
  }));
  const edges: Edge[] = [];
  const addEdge = (type: string, source?: Vertex, target?: Vertex, weight: number | null = null) => {
    if (source && target) edges.push({ type, source, target, weight });
  };
  // An index past the items is a dangling value, and the last one is NULL.
  const drawItem = () => (draw(8) === 0 ? [items.length, null][draw(2)] : draw(items.length));
  const getItem = (index: number | null) => (index === null ? undefined : items[index]);
  const itemRows = items.map((item) => {
    const parent = item.uid === 0 ? 2 : drawItem();
    addEdge('PARENT', item, getItem(parent));
    return [item.uid, item.uid, item.labels[1], item.weight, parent];
  });
  const siteRows = sites.map((site, index) => {
    const owner = index === 0 ? 1 : drawItem();
    addEdge('S', site, getItem(owner));
    return [`s${index}`, site.uid, site.weight, owner];
  });
  const linkRows = Array.from({ length: 9 }, (_, index) => {
    const [source, target] = index < 2 ? [index, draw(items.length)] : [drawItem(), drawItem()];
    const [type, weight] = ['RS'[index % 2], drawWeight(index)];
    addEdge(type, getItem(source), getItem(target), weight);
    return [source, target, type, weight];
  });
  const visitRows = Array.from({ length: 3 }, (_, index) => {
    const [item, site, weight] = [draw(items.length), draw(sites.length), drawWeight(index)];
    addEdge('R', items[item], sites[site], weight);
    return [item, `s${site}`, weight];
  });
  const formatCsv = (header: string, rows: unknown[][]) =>
    `${[header, ...rows.map((row) => row.join(','))].join('\n')}\n`;
  const directory = createScratchDirectory({
    'dataset.yaml': DESCRIPTOR,
    'item.csv': formatCsv('id,uid,kind,weight,parent', itemRows),
    'site.csv': formatCsv('code,uid,weight,owner', siteRows),
    'link.csv': formatCsv('source,target,kind,weight', linkRows),
    'visit.csv': formatCsv('item,site,weight', visitRows),
  });
  return { descriptor: join(directory, 'dataset.yaml'), vertices: [...items, ...sites], edges };
}
