import { type Dataset, getGraph, getTable } from '../catalog/dataset.ts';
import { type Batch, getColumnVector } from '../common/batch.ts';
import { getTypeBound, OverflowAnalysis } from '../frontend/binder/overflow.ts';
import { computeVectorShape, getColumnShape } from './cypher/field.ts';

/** Bounds from the least and greatest values of the data, which are far tighter than those of its types. */
export function analyzeDataBounds(dataset: Dataset, inputs?: ReadonlyMap<string, Batch>): OverflowAnalysis {
  return new OverflowAnalysis((node, column) => {
    if (node.kind !== 'input') {
      const table = node.kind === 'scan' ? node.table : getGraph(dataset, node.graph).vertexTable;
      return getColumnShape(getTable(dataset, table), column.name).bound;
    }
    const batch = inputs?.get(node.slot);
    if (!batch) return getTypeBound(node, column);
    return computeVectorShape(column.type, getColumnVector({ ...batch, schema: node.schema }, column.name))
      .bound;
  });
}
