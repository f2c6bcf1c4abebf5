import type { DatasetView, ElementView, StatementLanguage } from '../messages.ts';
import { KEYWORDS } from './keywords.ts';

export interface Completion {
  readonly label: string;
  readonly detail: string;
  /** The text to insert, with quotes if the name needs them. */
  readonly apply?: string;
}

type Schema = Pick<DatasetView, 'tables' | 'graphs' | 'vertexLabels' | 'edgeTypes' | 'functions'>;

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const PLAIN_NAME = new RegExp(`^${NAME}$`, 'u');
const QUALIFIER = new RegExp(String.raw`(${NAME})\.$`, 'u');
const LABEL_POSITION = /(?<!:)[:|]\s*$/;
/** The start of a key in the property map of a node or relationship pattern. Captures the label or type. */
const MAP_KEY_POSITION = new RegExp(String.raw`:\s*(${NAME})\s*\{(?:[^{}]*,)?\s*$`, 'u');
/** Only this much text before the cursor is examined. */
const CONTEXT_LENGTH = 300;

/** The names that can start at `offset` in `text`. Without `language`, the text is JSON, YAML or HIFUN. */
export function listCompletions(
  schema: Schema,
  language: StatementLanguage | undefined,
  text: string,
  offset: number,
): Completion[] {
  if (!language) return omitDuplicates(listSchemaNames(schema));
  const prefix = text.slice(Math.max(0, offset - CONTEXT_LENGTH), offset);
  if (prefix.endsWith('$')) return [];
  const quote = language === 'cypher' ? '`' : '"';
  const { names, isExclusive } = (language === 'cypher' ? listCypherNames : listSqlNames)(
    schema,
    text,
    prefix,
  );
  const quotedNames = omitDuplicates(names).map((name) => {
    const isReserved = language === 'sql' && KEYWORDS.sql.includes(name.label.toUpperCase());
    if (PLAIN_NAME.test(name.label) && !isReserved) return name;
    return { ...name, apply: quote + name.label.replaceAll(quote, quote + quote) + quote };
  });
  if (isExclusive) return quotedNames;
  return [
    ...quotedNames,
    ...describeNames(schema.functions[language], 'function'),
    ...describeNames(KEYWORDS[language], 'keyword'),
  ];
}

interface Candidates {
  readonly names: readonly Completion[];
  /** Whether no keyword or function fits here. */
  readonly isExclusive: boolean;
}

function listCypherNames({ vertexLabels, edgeTypes }: Schema, text: string, prefix: string): Candidates {
  const elements = [...vertexLabels, ...edgeTypes];
  const listProperties = (label: string | undefined): Candidates => {
    const matches = elements.filter(({ name }) => name === label);
    const properties = (matches.length > 0 ? matches : elements).flatMap((element) => element.properties);
    return { names: describeNames(properties, 'property'), isExclusive: true };
  };
  const variable = QUALIFIER.exec(prefix)?.[1];
  if (variable)
    return listProperties(new RegExp(String.raw`[(\[]\s*${variable}\s*:\s*(${NAME})`, 'u').exec(text)?.[1]);
  const mapLabel = MAP_KEY_POSITION.exec(prefix)?.[1];
  if (mapLabel) return listProperties(mapLabel);
  const openBracket = /([([{])[^()[\]{}]*$/.exec(prefix)?.[1];
  const isInRelationship = /-\s*\[[^()[\]{}]*$/.test(prefix);
  const isLabelPosition = isInRelationship
    ? LABEL_POSITION.test(prefix)
    : /:\s*$/.test(prefix) && openBracket !== '{';
  if (isLabelPosition) {
    const names = isInRelationship
      ? describeElements(edgeTypes, 'type')
      : describeElements(vertexLabels, 'label');
    return { names, isExclusive: true };
  }
  const variables = [...text.matchAll(new RegExp(String.raw`[(\[]\s*(${NAME})\s*:|\bAS\s+(${NAME})`, 'giu'))];
  return {
    names: describeNames(
      variables.map((match) => match[1] ?? match[2]),
      'variable',
    ),
    isExclusive: false,
  };
}

function listSqlNames({ tables }: Schema, text: string, prefix: string): Candidates {
  if (/\b(from|join)\s+$/i.test(prefix))
    return { names: describeElements(tables, 'table'), isExclusive: true };
  const words = text.toLowerCase().match(new RegExp(NAME, 'gu')) ?? ([] as string[]);
  const qualifier = QUALIFIER.exec(prefix)?.[1].toLowerCase();
  const isNamedAt = (table: string, index: number): boolean =>
    words[index] === table.toLowerCase() &&
    (!qualifier || [words[index], words[index + (words[index + 1] === 'as' ? 2 : 1)]].includes(qualifier));
  const usedTables = tables.filter(({ name }) => words.some((_, index) => isNamedAt(name, index)));
  const columns = (usedTables.length > 0 ? usedTables : tables).flatMap((table) => table.columns);
  const names = [
    ...describeElements(columns, 'column'),
    ...(qualifier ? [] : describeElements(tables, 'table')),
  ];
  return { names, isExclusive: qualifier !== undefined };
}

function listSchemaNames({ tables, graphs }: Schema): Completion[] {
  return [
    ...graphs.flatMap(({ labels }) => describeNames(labels, 'label')),
    ...describeElements(graphs, 'graph'),
    ...describeElements(tables, 'table'),
    ...tables.flatMap(({ columns }) => describeElements(columns, 'column')),
  ];
}

function describeNames(names: readonly string[], detail: string): Completion[] {
  return names.map((label) => ({ label, detail }));
}

function describeElements(elements: readonly Pick<ElementView, 'name'>[], detail: string): Completion[] {
  return elements.map(({ name }) => ({ label: name, detail }));
}

/** Keeps the first completion with each label. */
function omitDuplicates(completions: readonly Completion[]): Completion[] {
  const labels = new Set<string>();
  return completions.filter(({ label }) => !labels.has(label) && labels.add(label));
}
