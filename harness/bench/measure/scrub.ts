import { homedir, hostname, tmpdir } from 'node:os';
import { parse, resolve } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import { mapStrings } from '../../common/map-leaves.ts';
import { resolveCachePath, resolvePackagePath } from '../../common/paths.ts';
import { ENGINES } from '../../engines/registry.ts';
import type { Manifest } from './manifest.ts';

/** Matches the sample keys whose values are engine error messages. */
export const REASON_KEY = /reasons?$/i;

const URL_OR_IP_ADDRESS = /\b[a-z][a-z\d+]*:\/\/[^\s"')]*[^\s"').,:]|\b\d{1,3}(\.\d{1,3}){3}\b(:\d+)?/gi;

/** Replaces this machine's directory paths in `text` with placeholders such as `<home>`. */
export function scrubPaths(text: string, extraDirectories: Readonly<Record<string, string>> = {}): string {
  const directories = {
    ...extraDirectories,
    cache: resolveCachePath(),
    harness: resolvePackagePath(),
    here: '.',
    home: homedir(),
    tmp: tmpdir(),
  };
  return Object.entries(directories)
    .map(([name, directory]) => [name, resolve(directory)])
    .filter(([, directory]) => directory !== parse(directory).root)
    .sort(([, left], [, right]) => right.length - left.length)
    .reduce((result, [name, directory]) => result.replaceAll(directory, `<${name}>`), text);
}

/**
 * Returns a function that removes URLs and IP addresses from a text, and the host and user names of this machine
 * and of the servers that `settings` or the environment name.
 */
export function createAddressScrubber(settings: Manifest['engines']['settings']): (text: string) => string {
  const addresses = [
    ...Object.values(settings).flatMap(({ address, master }) => [address, master]),
    ...Object.entries(process.env).flatMap(([name, value]) =>
      /^HIFUN_\w+_ADDRESS$/.test(name) ? value : [],
    ),
  ];
  const urls = addresses.flatMap((address) => URL.parse(String(address)) ?? []);
  const names = [
    ...urls.flatMap((url) => [
      url.host,
      url.hostname.replace(/^\[|\]$/g, ''),
      unescapeUrl(url.username),
      ...['host', 'user'].map((parameter) => url.searchParams.get(parameter)),
    ]),
    hostname(),
    process.env.USER,
    process.env.PGUSER,
  ].filter(
    (name): name is string => Boolean(name) && !Object.hasOwn({ ...ENGINES, ...settings }, String(name)),
  );
  const alternatives = names
    .sort((left, right) => right.length - left.length)
    .map((name) => name.replace(/[^\w]/g, '\\$&'));
  const namePattern = new RegExp(`(?<![\\w<])(${alternatives.join('|') || '(?!)'})(?!\\w)`, 'gi');
  return (text) => text.replace(URL_OR_IP_ADDRESS, '<address>').replace(namePattern, '<name>');
}

/** Copies samples with `scrub` applied to each reason for a failure or a fallback. */
export function scrubReasons<Samples>(samples: Samples, scrub: (text: string) => string): Samples {
  return mapStrings(samples, (text, key) => (REASON_KEY.test(key) ? scrub(text) : text));
}
