import { dirname, resolve } from 'node:path';
import type { Document } from '../../common/document.ts';
import { InputError } from '../../common/errors.ts';
import { parseTypeName } from '../../common/type-names.ts';
import type { DatasetSchema } from '../../plan/dataset-schema.ts';
import type { InputNode } from '../../plan/nodes.ts';
import type { QuerySpec } from './schema.ts';

const DEFAULT_ESTIMATED_ROWS = 1000;

/** A query's federated sources, by name. No file is read and no member contacted until the query runs. */
export function bindSources(
  { content, getLocation }: Document<QuerySpec>,
  dataset: DatasetSchema,
): [string, InputNode][] {
  return Object.entries(content.sources ?? {}).map(([name, { sparql, columns, federation, rows }], index) => {
    const location = { ...getLocation(['sources', name]), within: `source "${name}"` };
    const createInvalidError = (reason: string): InputError =>
      new InputError('invalid', reason, { place: location });
    if (dataset.tables.has(name) || content.operations.some(({ op_id }) => op_id === name)) {
      throw createInvalidError('a table or an operation has this name too');
    }
    const schema = Object.entries(columns).map(([column, typeText]) => {
      const type = parseTypeName(typeText);
      if (type) return { name: column, type };
      throw createInvalidError(
        `"${typeText}" is not a type; a column is a string, integer, double, decimal(p,s), boolean, date or timestamp`,
      );
    });
    const file = federation && resolve(dirname(location.file ?? ''), federation);
    const remote = { name, sparql, federation: file, place: location };
    return [
      name,
      {
        kind: 'input',
        slot: `federated_${index}`,
        schema,
        estimatedRows: rows ?? DEFAULT_ESTIMATED_ROWS,
        remote,
      },
    ];
  });
}
