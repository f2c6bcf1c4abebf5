import { relative, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { Document, isMap, isSeq, visit } from 'yaml';
import { parseDocument, readText } from '../../common/document.ts';
import { findPlainScalarAmbiguity } from '../../common/document-normalization.ts';
import { InputError } from '../../common/errors.ts';
import { type DuckDBSession, withSession } from '../../duckdb/session.ts';
import type { Descriptor } from '../descriptor.ts';
import { listFiles } from '../layouts/find-files.ts';
import { detectLdbcLayout } from '../layouts/ldbc.ts';
import { createDatasetDefinition } from '../layouts/load-definition.ts';
import { detectTpchLayout } from '../layouts/tpch.ts';
import { DESCRIPTOR_FILE, openDataset } from '../open-dataset.ts';
import type { OpenOptions } from '../opened-dataset.ts';
import { type PreparedDataset, prepareDataset } from '../prepare-dataset.ts';
import { DescriptorBuilder } from './descriptor-builder.ts';
import { insertSettings, listSettings, selectSettings } from './extend-descriptor.ts';
import { createNoDataError, findTables } from './find-tables.ts';
import type { ProjectFiles } from './project-files.ts';
import { proposeDescriptor } from './propose-descriptor.ts';
import { proposePropertyGraph } from './propose-property-graph.ts';

const PROPOSAL_COMMENT =
  "Once every table can be read, `hifun init` proposes keys, references and edges: check them. See hifun-bench's docs/graph-files.md.";

export interface InitContext {
  readonly name: string;
  readonly directory: string;
  readonly files: ProjectFiles;
  readonly options: OpenOptions;
}

export interface DescriptorOutcome {
  readonly warnings: readonly string[];
  /** Whether settings were added to the user's own descriptor. */
  readonly isExtended?: boolean;
}

/** Writes the descriptor of the directory's files, or adds to the user's what it lacks. */
export function writeDescriptor(context: InitContext): Promise<DescriptorOutcome> {
  const write = context.files.isEdited(DESCRIPTOR_FILE) ? extendDescriptor : generateDescriptor;
  return withSession((session) => write(session, context), context.options);
}

async function generateDescriptor(session: DuckDBSession, context: InitContext): Promise<DescriptorOutcome> {
  const { name, directory, files } = context;
  const dataFiles = listFiles(directory);
  const generate = (comment: string, content: Descriptor): Promise<void> => {
    files.state.proposedSettings = listSettings(content).map((path) => JSON.stringify(path));
    return files.generate(DESCRIPTOR_FILE, `# ${comment}\n${formatDescriptor({ name, ...content })}`);
  };
  const generated = await findGeneratorLayout(context, dataFiles);
  if (generated) {
    await generate("The tables and graphs are built in. See hifun-bench's docs/datasets.md.", {
      layout: generated.layout,
    });
    return generated;
  }
  const builder = await findTables(session, directory, dataFiles);
  if (builder.tables.size === 0) throw createNoDataError(directory, dataFiles, builder.warnings);
  // Any table may be the target of a reference, so nothing is inferred until all can be read.
  const dataset = await loadDescriptor(context, builder.toDescriptor());
  if (!(dataset instanceof InputError)) {
    await proposeDescriptor(session, builder, dataset.tables);
    builder.propertyGraph = await proposePropertyGraph(session, builder, dataset.tables);
  }
  await generate(PROPOSAL_COMMENT, builder.toDescriptor());
  return { warnings: builder.warnings };
}

/** The built-in layout that reads the directory, if it holds the output of LDBC's or TPC-H's generator. */
async function findGeneratorLayout(
  context: InitContext,
  dataFiles: readonly string[],
): Promise<(DescriptorOutcome & Pick<Descriptor, 'layout'>) | undefined> {
  const { directory } = context;
  const layout = detectLdbcLayout(directory, dataFiles)
    ? 'ldbc'
    : detectTpchLayout(directory, dataFiles) && 'tpch';
  if (!layout) return undefined;
  const dataset = await loadDescriptor(context, { layout });
  if (dataset instanceof InputError) {
    // Only these paths are specific to a generator; `person/part-0.csv` or `lineitem.parquet` may be unrelated data.
    if (/\.tbl(\.|$)|[\\/]dynamic[\\/]/.test(dataset.place?.file ?? '')) throw dataset;
    return undefined;
  }
  const usedFiles = new Set(dataset.origin.files);
  const otherFiles = dataFiles
    .filter((file) => !usedFiles.has(file))
    .map((file) => relative(directory, file));
  const omittedFiles = otherFiles.filter((path) =>
    /^(?!updateStream)[^\\/]+\.(csv|tsv|jsonl|parquet)(\.gz)?$/.test(path),
  );
  return {
    layout,
    warnings: omittedFiles.map(
      (path) => `left out ${path}, which the ${layout} layout lacks; add it under \`tables\``,
    ),
  };
}

async function extendDescriptor(session: DuckDBSession, context: InitContext): Promise<DescriptorOutcome> {
  const { directory, files, options } = context;
  const file = files.getPath(DESCRIPTOR_FILE);
  const dataset = await openDataset(file, options);
  const text = await readText(file);
  const current = (await parseDocument(text, file)).content as Descriptor;
  // A descriptor that `init` did not start is complete once it states its graphs.
  const { proposedSettings } = files.state;
  if (current.generator || current.layout || current.extends || (!proposedSettings && current.graphs))
    return { warnings: [] };

  const detected = await findTables(session, directory, listFiles(directory));
  const builder = DescriptorBuilder.from(current, detected);
  await proposeDescriptor(session, builder, dataset.tables);
  // New labels would break the Cypher queries of a descriptor that `init` did not start.
  if (proposedSettings) builder.propertyGraph = await proposePropertyGraph(session, builder, dataset.tables);
  const proposal = builder.toDescriptor();
  const knownSettings = new Set([
    ...(proposedSettings ?? []),
    ...listSettings(current).map((path) => JSON.stringify(path)),
  ]);
  const paths = listSettings(proposal).filter((path) => !knownSettings.has(JSON.stringify(path)));
  const { warnings } = builder;
  if (paths.length === 0 || (!proposedSettings && !proposal.graphs)) return { warnings };

  const additions = selectSettings(proposal, paths);
  const extendedText = insertSettings(text, additions);
  const content =
    extendedText === undefined
      ? undefined
      : ((await parseDocument(extendedText, file)).content as Descriptor);
  if (
    !extendedText ||
    !content ||
    (await loadDescriptor(context, content)) instanceof InputError ||
    text !== (await readText(file))
  )
    return {
      warnings: [...warnings, `could not add these settings to ${file}:\n${formatDescriptor(additions)}`],
    };
  await writeFileAtomic(file, extendedText);
  files.state.proposedSettings = [...knownSettings, ...paths.map((path) => JSON.stringify(path))];
  await files.saveState();
  return { warnings: [...detected.warnings, ...warnings], isExtended: true };
}

/** The dataset of a descriptor that is not written yet, or the error in the user's data. */
async function loadDescriptor(
  { name, directory, options }: InitContext,
  content: Descriptor,
): Promise<PreparedDataset | InputError> {
  const document = { content: { name, ...content }, getLocation: () => ({ file: directory }) };
  try {
    return await prepareDataset(
      await createDatasetDefinition(resolve(directory, DESCRIPTOR_FILE), document, options),
      options,
    );
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** Uses block style, so that the user can add options. Only lists of names and endpoints use flow style. */
function formatDescriptor(descriptor: Descriptor): string {
  const document = new Document(descriptor);
  visit(document, {
    Pair: (_, { key, value }) => {
      if (/^(columnNames|nullValues|primaryKey)$/.test(String(key)) && isSeq(value)) value.flow = true;
      if (/^(from|to)$/.test(String(key)) && isMap(value) && value.has('column')) value.flow = true;
    },
    Scalar: (_, node) => {
      const text = String(node.value);
      if (/^\s+$/.test(text) || findPlainScalarAmbiguity(text)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
