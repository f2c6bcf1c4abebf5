// Brings expected and actual values into one canonical text, in the TCK's notation with labels and keys sorted.
import { formatValue, getAlternative, HIDDEN_FIELD_NAME } from '../../harness/common/value-text.ts';
import type { StructType, Value, ValueType } from '../../harness/common/values.ts';

const TOKEN = /'(?:[^'\\]|\\.)*'|-?(?:\d*\.?\d+(?:e[+-]?\d+)?|Infinity)|`[^`]*`|[\p{L}\p{N}_]+|\S/giu;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' };

function formatFloat(value: number) {
  return Number.isInteger(value) ? value.toFixed(1) : String(value);
}

function formatList(elements: string[], ignoresListOrder: boolean) {
  return `[${(ignoresListOrder ? elements.sort() : elements).join(', ')}]`;
}

function formatMap(entries: string[][]) {
  return `{${entries
    .map(([key, value]) => `${key}: ${value}`)
    .sort()
    .join(', ')}}`;
}

function formatElement(labels: string[], properties: string) {
  return `${labels
    .map((label) => `:${label}`)
    .sort()
    .join('')}${properties === '{}' ? '' : ` ${properties}`}`;
}

export function formatExpected(text: string, ignoresListOrder: boolean): string {
  const tokens = [...(text.match(TOKEN) ?? [])];
  const next = () => {
    if (tokens.length === 0) throw new Error(`The expected value ${text} ends early`);
    return tokens.shift() as string;
  };
  const accept = (token: string) => tokens[0] === token && next();
  const parseSequence = <Item>(end: string, parseItem: () => Item) => {
    const items: Item[] = [];
    while (!accept(end)) if (!accept(',')) items.push(parseItem());
    return items;
  };
  const parseElement = (end: string) => {
    const labels: string[] = [];
    while (accept(':')) labels.push(next());
    const [properties = '{}'] = parseSequence(end, parseValue);
    return formatElement(labels, properties);
  };
  const parseValue = (): string => {
    const token = next();
    if (token === '(') return `(${parseElement(')')})`;
    if (token === '[')
      return tokens[0] === ':'
        ? `[${parseElement(']')}]`
        : formatList(parseSequence(']', parseValue), ignoresListOrder);
    if (token === '{')
      return formatMap(parseSequence('}', () => [next().replaceAll('`', ''), next() && parseValue()]));
    if (token === '<') {
      const parseStep = () =>
        ['(', '['].includes(tokens[0]) ? parseValue() : accept('<') || `${next()}${accept('>') || ''}`;
      return `<${parseSequence('>', parseStep).join('')}>`;
    }
    if (token[0] === "'")
      return JSON.stringify(token.slice(1, -1).replace(/\\(.)/g, (_, letter) => ESCAPES[letter] ?? letter));
    return /^-?\d*\.\d|^-?\d+e/i.test(token) ? formatFloat(Number(token)) : token;
  };
  return parseValue();
}

export function formatActual(value: Value, type: ValueType, ignoresListOrder: boolean): string {
  const format = (member: Value, memberType: ValueType) => formatActual(member, memberType, ignoresListOrder);
  if (value === null) return 'null';
  if (type.kind === 'double') return formatFloat(value as number);
  if (type.kind === 'integer' || type.kind === 'boolean') return String(value);
  if (type.kind === 'list')
    return formatList(
      (value as Value[]).map((element) => format(element, type.element)),
      ignoresListOrder,
    );
  if (type.kind !== 'struct' || type.role === 'duration') return JSON.stringify(formatValue(value, type));
  const members = value as Value[];
  const formatField = (index: number) => format(members[index], type.fields[index].type);
  switch (type.role) {
    case 'variant':
      return format(...getAlternative(value, type));
    case 'node':
      return `(${formatElement([...(members[1] as string[])], formatField(2))})`;
    case 'relationship':
      return `[${formatElement([members[0] as string], formatField(3))}]`;
    case 'path': {
      const [nodes, relationships] = members as Value[][][];
      const [nodeType, relationshipType] = type.fields.map(
        (field) => (field.type as { element: StructType }).element,
      );
      const steps = relationships.map((relationship, index) => {
        const [text, [, source]] = [format(relationship, relationshipType), relationship];
        return `${source === nodes[index][0] ? `-${text}->` : `<-${text}-`}${format(nodes[index + 1], nodeType)}`;
      });
      return `<${format(nodes[0], nodeType)}${steps.join('')}>`;
    }
    case 'map':
      return formatMap(
        type.fields.flatMap(({ name, isOptional }, index) =>
          name === HIDDEN_FIELD_NAME || (isOptional && members[index] === null)
            ? []
            : [[name, formatField(index)]],
        ),
      );
    default:
      throw new Error('An answer holds a struct without a role');
  }
}
