import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Argument, type Command } from 'commander';
import { InputError } from '../../common/errors.ts';
import { createForeignFileError } from '../../common/output-guard.ts';
import { addPluginOption } from '../options.ts';

const SCHEMAS: Readonly<Record<string, (plugins?: readonly string[]) => Promise<object>>> = {
  manifest: async (plugins) => {
    const { buildManifestSchema } = await import('../../bench/workflow/manifest/schema.ts');
    const { loadRegistry } = await import('../../router/registry.ts');
    return buildManifestSchema(undefined, await loadRegistry(plugins));
  },
  templates: async () => (await import('../../bench/workload/template-schema.ts')).TEMPLATES_SCHEMA,
  query: async () => (await import('../../frontend/json/schema.ts')).QUERY_SCHEMA,
  dataset: async () => (await import('../../ingest/descriptor.ts')).DESCRIPTOR_SCHEMA,
};

export function register(program: Command): void {
  addPluginOption(program.command('schema'))
    .description('print the JSON schema of a kind of file, with which an editor completes and checks it')
    .addArgument(new Argument('[kind]').choices(Object.keys(SCHEMAS)))
    .option('--out <dir>', 'write KIND.schema.json there, for every kind unless one is named')
    .option('--force', 'replace a file of that name that is not such a schema')
    .action(runSchema);
}

async function runSchema(
  kind: string | undefined,
  { out, force, plugins }: { out?: string; force?: boolean; plugins?: string[] },
): Promise<void> {
  const kinds = Object.keys(SCHEMAS);
  if (out === undefined) {
    if (kind === undefined) throw new InputError('invalid', `name one of ${kinds.join(', ')}, or give --out`);
    return console.log(await formatSchema(kind, plugins));
  }
  const files = new Map<string, string>();
  for (const schemaKind of kind === undefined ? kinds : [kind]) {
    const [file, text] = [
      join(out, `${schemaKind}.schema.json`),
      `${await formatSchema(schemaKind, plugins)}\n`,
    ];
    if (!force && existsSync(file) && !isSameKindOfSchema(await readFile(file, 'utf8'), text))
      throw createForeignFileError(file, `it is not hifun-bench's ${schemaKind} schema`);
    files.set(file, text);
  }
  await mkdir(out, { recursive: true });
  for (const [file, text] of files) await writeFile(file, text);
}

async function formatSchema(kind: string, plugins?: readonly string[]): Promise<string> {
  return JSON.stringify(await SCHEMAS[kind](plugins), null, 2);
}

/** An earlier release's schema has the same top-level keys, and most of the current properties. */
function isSameKindOfSchema(existingText: string, currentText: string): boolean {
  try {
    const [existing, current] = [existingText, currentText].map((text) => JSON.parse(text));
    const properties = Object.keys(current.properties);
    const sharedCount = properties.filter((name) => name in existing.properties).length;
    return Object.keys(existing).every((key) => key in current) && 2 * sharedCount > properties.length;
  } catch {
    return false;
  }
}
