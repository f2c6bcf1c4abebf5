import { formatValue, getAlternative, HIDDEN_FIELD_NAME } from './value-text.ts';
import { isNested, type ListType, type StructType, type Value, type ValueType } from './values.ts';

type TypedValue = readonly [value: Value, type: ValueType];

/** A cell for a person to read. Lists, maps, nodes and paths are in Cypher's notation, and other values as `formatValue`. */
export function formatDisplayValue(value: NonNullable<Value>, type: ValueType): string {
  if (type.kind === 'struct' && type.role === 'variant')
    return formatDisplayValue(...getAlternative(value, type));
  return isNested(type) ? formatLiteral([value, type]) : formatValue(value, type);
}

function formatLiteral(typedValue: TypedValue): string {
  const [value, type] = typedValue;
  if (value === null) return 'null';
  if (typeof value === 'string') return `'${value.replace(/['\\]/g, '\\$&')}'`;
  if (type.kind === 'list') return `[${getElements(typedValue).map(formatLiteral).join(', ')}]`;
  if (type.kind !== 'struct' || type.role === 'duration') return formatValue(value, type);
  if (type.role === 'variant') return formatLiteral(getAlternative(value, type));
  if (type.role === 'node')
    return `(${formatElement(typedValue, getField(typedValue, 'labels')[0] as string[])})`;
  if (type.role === 'relationship')
    return `[${formatElement(typedValue, [getField(typedValue, 'type')[0] as string])}]`;
  return type.role === 'path' ? formatPath(typedValue) : formatMap(value as Value[], type);
}

function formatMap(values: readonly Value[], { fields }: StructType): string {
  const entries = fields.flatMap(({ name, type, isOptional }, index) =>
    name === HIDDEN_FIELD_NAME || (isOptional && values[index] === null)
      ? []
      : `${formatName(name)}: ${formatLiteral([values[index], type])}`,
  );
  return `{${entries.join(', ')}}`;
}

function formatElement(element: TypedValue, labels: readonly string[]): string {
  const properties = formatLiteral(getField(element, 'properties'));
  const labelText = labels.map((label) => `:${formatName(label)}`).join('');
  return properties === '{}' ? labelText : `${labelText} ${properties}`.trimStart();
}

function formatPath(path: TypedValue): string {
  const nodes = getElements(getField(path, 'nodes'));
  const steps = getElements(getField(path, 'relationships')).map((relationship, index) => {
    const isForward = getField(relationship, 'source')[0] === getField(nodes[index], 'id')[0];
    const text = formatLiteral(relationship);
    return (isForward ? `-${text}->` : `<-${text}-`) + formatLiteral(nodes[index + 1]);
  });
  return formatLiteral(nodes[0]) + steps.join('');
}

function formatName(name: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `\`${name.replaceAll('`', '``')}\``;
}

function getField([value, type]: TypedValue, name: string): TypedValue {
  const { fields } = type as StructType;
  const index = fields.findIndex((field) => field.name === name);
  return [(value as Value[])[index], fields[index].type];
}

function getElements([value, type]: TypedValue): TypedValue[] {
  return (value as Value[]).map((element) => [element, (type as ListType).element]);
}
