import { formatCountWithNoun } from '../../common/format-count.ts';
import type { NoteCallback } from '../dataset-definition.ts';
import type { Conversion } from './text-column.ts';

/** Adds a note for each column that was converted from a non-standard format, or has no name or no values. */
export function noteConversions(conversions: readonly Conversion[], addNote: NoteCallback): void {
  for (const { source, text } of conversions) {
    const { name, unnamed } = source;
    if (unnamed) addNote(`"${name}" has no name in the header; \`options.columnNames\` names all columns`);
    if (text?.candidate?.spelling) addNote(`read column "${name}" as ${text.candidate.spelling}`);
    if (!text?.candidate || text.nullMarker === undefined) continue;
    const staysNaN = text.candidate.type.kind === 'double' && /^nan$/i.test(text.nullMarker);
    const meaning = staysNaN ? 'the double NaN; `options.nullValues` makes it NULL' : 'NULL';
    addNote(`read ${JSON.stringify(text.nullMarker)} in column "${name}" as ${meaning}`);
  }
  const untypedConversions = conversions.filter(
    ({ declared, text }) => !declared && text?.hasValues === false,
  );
  if (untypedConversions.length === 0) return;
  const columns = `${formatCountWithNoun(untypedConversions.length, 'column')} without values, such as "${untypedConversions[0].source.name}"`;
  addNote(`read ${columns}, as text; \`columns\` gives other types`);
}
