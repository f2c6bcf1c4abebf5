import { type Command, InvalidArgumentError, Option } from 'commander';
import { QUERY_LANGUAGES, type QueryLanguage } from '../frontend/notation.ts';

/** Where a command's queries come from, apart from its file argument, and their parameter values. */
export interface QuerySourceFlags {
  readonly execute?: string;
  readonly language?: QueryLanguage;
  /** The text of each `--param`, by name. */
  readonly param?: ReadonlyMap<string, string>;
  readonly params?: string;
}

export const QUERY_FILE_HELP = 'queries in Cypher (.cypher, .cql), SQL (.sql), JSON, YAML or HIFUN';

export function addQuerySourceOptions(command: Command): Command {
  return command
    .option('-e, --execute <text>', 'the queries themselves, instead of a file')
    .addOption(
      new Option('--language <language>', 'the language of -e or of standard input').choices(QUERY_LANGUAGES),
    )
    .option('--param <name=value>', 'a value for $name; may be repeated', addParameter)
    .option('--params <file>', 'parameter values in JSON, YAML or a table, with one run for each set');
}

function addParameter(text: string, previous: QuerySourceFlags['param']): QuerySourceFlags['param'] {
  const [, name, value] = /^[$:]?([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('It must have the form NAME=VALUE.');
  if (previous?.has(name)) throw new InvalidArgumentError(`The parameter "${name}" is given twice.`);
  return new Map(previous).set(name, value);
}
