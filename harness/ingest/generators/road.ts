import { formatCentsAsDecimal } from './sql-random.ts';
import { createSyntheticGenerator, formatEventTime, formatIdRange } from './synthetic.ts';

/** A district is a square of this many junctions a side. */
const DISTRICT_SIDE = 10;
/** Highways run along every row and column that is a multiple of this, and have an exit where they cross. */
const HIGHWAY_GAP = 8;
/** The maximum distance of a trip along each axis, in blocks. */
const MAX_TRIP_BLOCKS = 12;

const ZONES = ['residential', 'commercial', 'industrial', 'rural', 'park'];
const CATEGORIES = [
  'shop',
  'restaurant',
  'cafe',
  'school',
  'fuel',
  'pharmacy',
  'hotel',
  'charger',
  'hospital',
];
const VEHICLES = ['taxi', 'van', 'bike', 'lorry', 'bus'];
const WEATHER = ['clear', 'rain', 'fog', 'snow'];

export const road = createSyntheticGenerator('road network', 1, (random, scaleRowCount) => {
  const side = Math.max(HIGHWAY_GAP + 1, Math.round(Math.sqrt(scaleRowCount(25_600))));
  const junctionCount = side * side;
  const districtsAcross = Math.ceil(side / DISTRICT_SIDE);
  const vehicleCount = scaleRowCount(1000);
  const tripCount = scaleRowCount(100_000);
  const accidentCount = scaleRowCount(30_000);
  const formatX = (junction: string): string => `((${junction} - 1) % ${side})`;
  const formatY = (junction: string): string => `((${junction} - 1) // ${side})`;
  const drawNearbyCoordinate = (position: string, stream: string): string =>
    `least(${side - 1}, greatest(0, ${position} + ${random.drawInteger(stream, -MAX_TRIP_BLOCKS, MAX_TRIP_BLOCKS)}))`;
  return {
    district: `
      SELECT id, ${random.drawName('district')} AS name, ${random.drawWord('zone', ZONES)} AS zone,
        ${random.drawInteger('population', 500, 40_000)} AS population
      FROM ${formatIdRange(districtsAcross ** 2)}`,
    junction: `
      SELECT id, ${formatX('id')} AS x, ${formatY('id')} AS y,
        1 + y // ${DISTRICT_SIDE} * ${districtsAcross} + x // ${DISTRICT_SIDE} AS district_id,
        ${random.drawAmount('elevation', 0, 400)} AS elevation, ${random.drawBoolean('signal', 20)} AS has_signal
      FROM ${formatIdRange(junctionCount)}`,
    // Each junction has eight candidate segments: a street and a highway along each axis, in both directions.
    segment: `
      SELECT id, CASE WHEN is_back THEN far ELSE near END AS from_id,
        CASE WHEN is_back THEN near ELSE far END AS to_id,
        CASE WHEN is_highway THEN 'HIGHWAY' ELSE 'STREET' END AS kind,
        ${formatCentsAsDecimal(`blocks * ${random.drawInteger('length', 8, 30, 'road')}`)} AS length_km,
        CASE WHEN is_highway THEN 110 ELSE 20 + 10 * ${random.drawSkewedInteger('limit', 4, 'road')} END AS speed_limit,
        ${random.drawDate('resurfaced', 1995, 2024)} AS resurfaced
      FROM (
        SELECT id, (id - 1) // 2 AS road, 1 + (id - 1) // 8 AS near, id % 2 = 0 AS is_back,
          road % 2 = 0 AS is_eastward, road % 4 >= 2 AS is_highway,
          CASE WHEN is_highway THEN ${HIGHWAY_GAP} ELSE 1 END AS blocks,
          near + blocks * CASE WHEN is_eastward THEN 1 ELSE ${side} END AS far
        FROM ${formatIdRange(junctionCount * 8)}
      )
      WHERE CASE WHEN is_eastward THEN ${formatX('near')} ELSE ${formatY('near')} END + blocks < ${side}
        AND CASE WHEN is_highway THEN ${formatX('near')} % ${HIGHWAY_GAP} = 0 AND ${formatY('near')} % ${HIGHWAY_GAP} = 0
          ELSE ${random.drawBoolean('built', 85, 'road')} AND ${random.drawBoolean('open this way', 92)} END`,
    place: `
      SELECT id, ${random.drawName('place')} AS name, ${random.drawWord('category', CATEGORIES)} AS category,
        ${random.drawInteger('address', 1, junctionCount)} AS junction_id,
        CASE WHEN ${random.drawBoolean('rated', 85)} THEN ${random.drawAmount('rating', 1, 5)} END AS rating,
        ${random.drawDate('opened', 1980, 2024)} AS opened
      FROM ${formatIdRange(scaleRowCount(20_000))}`,
    vehicle: `
      SELECT id, ${random.drawWord('vehicle', VEHICLES)} AS kind, ${random.drawSkewedId('depot', junctionCount)} AS depot_id,
        ${random.drawDate('registered', 2008, 2019)} AS registered
      FROM ${formatIdRange(vehicleCount)}`,
    trip: `
      SELECT id, vehicle_id, origin_id, 1 + y * ${side} + x AS destination_id, ${formatEventTime(tripCount)} AS started,
        2 + abs(x - ${formatX('origin_id')}) + abs(y - ${formatY('origin_id')}) + ${random.drawSkewedInteger('jam', 30)} AS minutes,
        ${formatCentsAsDecimal(`250 + minutes * ${random.drawInteger('rate', 60, 110)}`)} AS fare
      FROM (
        SELECT *, ${drawNearbyCoordinate(formatX('origin_id'), 'east')} AS x, ${drawNearbyCoordinate(formatY('origin_id'), 'north')} AS y
        FROM (
          SELECT id, ${random.drawSkewedId('driven', vehicleCount)} AS vehicle_id, ${random.drawSkewedId('origin', junctionCount)} AS origin_id
          FROM ${formatIdRange(tripCount)}
        )
      )`,
    accident: `
      SELECT id, ${random.drawSkewedId('black spot', junctionCount)} AS junction_id, ${formatEventTime(accidentCount)}::DATE AS occurred,
        ${random.drawSkewedInteger('severity', 5)} AS severity, ${random.drawWord('weather', WEATHER)} AS weather,
        ${formatCentsAsDecimal(`severity * ${random.drawInteger('damage', 10_000, 900_000)}`)} AS damage
      FROM ${formatIdRange(accidentCount)}`,
  };
});
