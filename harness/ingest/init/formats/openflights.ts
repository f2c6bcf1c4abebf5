import { posix } from 'node:path';
import { groupBy } from '../../../common/group-by.ts';
import type { DescriptorBuilder } from '../descriptor-builder.ts';
import { getExtension, getStem, splitCells, type TextSample } from '../text-sample.ts';

interface OpenFlightsFile {
  /** Matches a row, and no header. */
  readonly rowPattern: RegExp;
  /** The columns in each edition of the file. */
  readonly editions: readonly string[];
  readonly primaryKey?: string;
}

const AIRPORT_COLUMNS = 'id name city country iata icao latitude longitude altitude utc_offset dst';
const AIRPORTS: OpenFlightsFile = {
  rowPattern: /^\d+,/,
  editions: [AIRPORT_COLUMNS, `${AIRPORT_COLUMNS} time_zone`, `${AIRPORT_COLUMNS} time_zone type source`],
  primaryKey: 'id',
};

const FILES = new Map<string, OpenFlightsFile>([
  ['airports', AIRPORTS],
  ['airports-extended', AIRPORTS],
  [
    'airlines',
    {
      rowPattern: /^-?\d+,/,
      editions: ['id name alias iata icao callsign country active'],
      primaryKey: 'id',
    },
  ],
  [
    'routes',
    {
      rowPattern: /^([^,]+,(\d+|\\N),){3}/,
      editions: ['airline airline_id source source_id destination destination_id codeshare stops equipment'],
    },
  ],
  ['planes', { rowPattern: /^"(?!name")/i, editions: ['name iata icao'] }],
  [
    'countries',
    { rowPattern: /^"(?!name")/i, editions: ['name iso_code dafif_code', 'name dafif_code iso_code dst'] },
  ],
  ['locales', { rowPattern: /^"[a-z]{2}_[A-Z]{2}"/, editions: ['locale name'] }],
]);

/** Declared as text, because a small extract may have only numeric codes. */
const TEXT_COLUMNS = ['airline', 'iata', 'equipment'];

/** Adds the files of OpenFlights, which have no header, and returns the other samples. */
export function addOpenFlightsFiles(
  builder: DescriptorBuilder,
  samples: readonly TextSample[],
): TextSample[] {
  const remainingSamples: TextSample[] = [];
  for (const siblings of groupBy(samples, ({ path }) => posix.dirname(path)).values()) {
    const tables = new Map<string, string>();
    for (const sample of siblings) {
      const stem = getStem(sample.path).toLowerCase();
      const table = tables.has(stem) ? undefined : addFile(builder, stem, sample);
      if (table) tables.set(stem, table);
      else remainingSamples.push(sample);
    }
    addRoutes(builder, tables);
  }
  return remainingSamples;
}

function addFile(builder: DescriptorBuilder, stem: string, { path, lines }: TextSample): string | undefined {
  const file = FILES.get(stem);
  if (!file?.rowPattern.test(lines[0] ?? '')) return undefined;
  // A short row of quoted text could be the header of an unrelated CSV file.
  if (!file.primaryKey && stem !== 'routes' && !/\.dat(\.|$)/.test(path)) return undefined;
  const cellCount = splitCells(lines[0], ',').length;
  const columnNames = file.editions
    .map((names) => names.split(' '))
    .find(({ length }) => length === cellCount);
  if (!columnNames) return undefined;
  const textColumns = columnNames.filter((name) => TEXT_COLUMNS.includes(name));
  return builder.addDeclaredTable(stem.replace('-', '_'), {
    path,
    format: getExtension(path) === 'csv' ? undefined : 'csv',
    options: { header: false, delimiter: ',', columnNames, nullValues: ['\\N'] },
    columns:
      textColumns.length > 0 ? Object.fromEntries(textColumns.map((name) => [name, 'string'])) : undefined,
    primaryKey: file.primaryKey,
  });
}

function addRoutes(builder: DescriptorBuilder, tables: ReadonlyMap<string, string>): void {
  const routes = tables.get('routes');
  if (!routes) return;
  const endpoints = ['source_id', 'destination_id'];
  const airports =
    tables.get('airports') ??
    tables.get('airports-extended') ??
    builder.addDerivedVertices(
      'airports',
      endpoints.map((column) => [routes, column]),
    );
  const airlines = tables.get('airlines');
  if (airlines) builder.addReference(routes, 'airline_id', airlines, 'id');
  for (const column of endpoints) builder.addReference(routes, column, airports, 'id');
  // The published routes name airports that the published airports lack.
  builder.addGraph(airports, { table: airports, key: 'id' }, [
    { table: routes, from: endpoints[0], to: endpoints[1], label: 'ROUTE', dangling: 'drop' },
  ]);
}
