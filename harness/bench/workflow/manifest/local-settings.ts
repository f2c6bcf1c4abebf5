import type { Path } from '../../../common/document.ts';
import { mapLeaves } from '../../../common/map-leaves.ts';

/** Settings that name a server, a network, a download or a program of the author's. */
const LOCAL_KEYS: readonly unknown[] = ['address', 'master', 'network', 'url', 'ajosc', 'repositories'];
const QUANTITY_OR_BOOLEAN = /^(-?\d+(\.\d+)?[a-z]{0,3}|true|false)$/i;

/** Copies a manifest, or a part of one, without its machine-local settings. `omitted` has the dotted paths. */
export function omitLocalSettings<Settings>(settings: Settings): { settings: Settings; omitted: string[] } {
  const omitted: string[] = [];
  const remainingSettings = mapLeaves(settings, (value, path) => {
    if (!isLocalSetting(value, path)) return value;
    omitted.push(path.join('.'));
    return undefined;
  });
  return { settings: remainingSettings, omitted };
}

/** Any Spark property may hold a host or user name, unless it is a quantity or a keyword of Spark SQL. */
function isLocalSetting(value: unknown, path: Path): boolean {
  if (path[0] === 'datasets' && path[2] === 'parameterFiles') return false;
  if (path.at(-2) !== 'conf') return LOCAL_KEYS.includes(path.at(-1));
  const isKeyword = String(path.at(-1)).startsWith('spark.sql.') && /^[A-Z_]+$/.test(String(value));
  return !isKeyword && !QUANTITY_OR_BOOLEAN.test(String(value));
}
