import type { JSX } from 'preact';
import { formatCountWithNoun } from '../../common/format-count.ts';
import type { DatasetView } from '../messages.ts';
import { updatePreferences, usePreferences } from './preferences.ts';

export function DatasetDetails({
  dataset: { tables, graphs, vertexLabels, edgeTypes, notes },
}: {
  readonly dataset: DatasetView;
}): JSX.Element {
  const isOpen = usePreferences().isSchemaOpen ?? notes.length > 0;
  return (
    <details
      class="dataset"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => open !== isOpen && updatePreferences({ isSchemaOpen: open })}
    >
      <summary>
        {formatCountWithNoun(tables.length, 'table')} and {formatCountWithNoun(graphs.length, 'graph')}
        {notes.length > 0 && `, with ${formatCountWithNoun(notes.length, 'note')}`}
      </summary>
      <section class="scroll" aria-label="Tables and graphs" tabindex={0}>
        {notes.map((note) => (
          <p key={note} class="notice">
            {note}
          </p>
        ))}
        {vertexLabels.length > 0 && (
          <p>
            <b>Property graph</b> <small>for Cypher</small>
            <br />
            {[
              ...vertexLabels.map(({ name, properties }) => ({ pattern: `(:${name})`, properties })),
              ...edgeTypes.map(({ name, properties }) => ({ pattern: `[:${name}]`, properties })),
            ].map(({ pattern, properties }) => (
              <span key={pattern} title={properties.join(', ')}>
                {pattern}{' '}
              </span>
            ))}
          </p>
        )}
        {graphs.map(({ name, vertexTable, labels }) => (
          <p key={name}>
            <b>{name}</b> <small>graph of {vertexTable}</small>
            <br />
            {labels.join(', ')}
          </p>
        ))}
        {tables.map(({ name, rowCount, columns }) => (
          <p key={name}>
            <b>{name}</b> <small>{formatCountWithNoun(rowCount, 'row')}</small>
            <br />
            {columns.map((column, index) => (
              <span key={column.name} title={column.type}>
                {index > 0 && ', '}
                {column.name}
              </span>
            ))}
          </p>
        ))}
      </section>
    </details>
  );
}
