import type { Layout } from '../dataset-definition.ts';

/** Removes the tables in `layout.absent`, with the references and graphs that depend on them. */
export function omitAbsentTables(layout: Layout): Layout {
  const absent = new Map(layout.absent);
  for (const [name, { vertices, edges }] of layout.graphs) {
    const missingTable = [vertices, ...edges].find(({ table }) => absent.has(table))?.table;
    if (missingTable) absent.set(name, `graph "${name}" is absent, since ${absent.get(missingTable)}`);
  }
  return {
    ...layout,
    tables: layout.tables
      .filter(({ name }) => !absent.has(name))
      .map((table) => ({
        ...table,
        references: table.references.filter(({ targetTable }) => !absent.has(targetTable)),
      })),
    graphs: new Map([...layout.graphs].filter(([name]) => !absent.has(name))),
    absent,
  };
}
