import { type Command, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../common/errors.ts';
import type { JoinAlgorithm } from '../federation/algebra.ts';
import type { TableSourceOptions } from '../federation/table-source.ts';
import { getFileLanguage } from '../frontend/notation.ts';
import { parsePositiveInteger } from './options.ts';
import type { QuerySourceFlags } from './query-source-flags.ts';

export interface FederationFlags {
  readonly federation?: string;
  readonly join?: JoinAlgorithm;
  readonly optimiser?: 'dynamic' | 'greedy';
  readonly requestTimeout?: number;
  readonly retries?: number;
  readonly maxRequests?: number;
  readonly parallelRequests?: number;
}

export function addFederationOptions(command: Command): Command {
  return command
    .optionsGroup('Federated queries:')
    .option('--federation <file>', "the members, in Turtle with HeFQUIN's vocabulary")
    .addOption(
      new Option('--join <algorithm>', 'use it wherever it can run (default: by cost)').choices([
        'bind',
        'symmetric',
        'hash',
      ]),
    )
    .addOption(
      new Option('--optimiser <name>', 'how to order joins (default: dynamic)').choices([
        'dynamic',
        'greedy',
      ]),
    )
    .option('--request-timeout <ms>', 'for one request (default: 30000)', (text) =>
      Math.min(parsePositiveInteger(text), 2 ** 31 - 1),
    )
    .option('--retries <count>', 'after a request fails (default: 2)', parseRetryCount)
    .option('--max-requests <count>', 'to one member in one query (default: 10000)', parsePositiveInteger)
    .option('--parallel-requests <count>', 'to one member at once (default: 10)', parsePositiveInteger)
    .optionsGroup('Options:');
}

function parseRetryCount(text: string): number {
  if (/^(\d|10)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0 to 10.');
}

/** With a dataset, `--federation` serves the sources of a JSON query. */
export function isSparql(
  file: string | undefined,
  flags: FederationFlags & QuerySourceFlags & { readonly dataset?: string },
): file is string {
  if (file === undefined || flags.language !== undefined) return false;
  const isSparqlFile =
    /\.(rq|sparql)$/i.test(file) ||
    (flags.federation !== undefined &&
      flags.dataset === undefined &&
      !/\.(json|ya?ml)$/i.test(file) &&
      !getFileLanguage(file));
  if (isSparqlFile && (flags.param ?? flags.params ?? flags.execute) !== undefined)
    throw new InputError('invalid', '--param, --params and -e do not apply to a SPARQL file');
  return isSparqlFile;
}

export function getFederationOptions(flags: FederationFlags): TableSourceOptions {
  const { federation, join, optimiser, requestTimeout, retries, maxRequests, parallelRequests } = flags;
  return {
    file: federation,
    join,
    optimiser,
    timeoutMs: requestTimeout,
    retries,
    maxRequests,
    parallelRequests,
  };
}
