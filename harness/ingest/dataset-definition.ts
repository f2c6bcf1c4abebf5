import type { Dataset } from '../catalog/dataset.ts';
import type { Path } from '../common/document.ts';
import type { Place } from '../common/errors.ts';
import type { ValueType } from '../common/values.ts';
import type { DuckDBSession } from '../duckdb/session.ts';
import type { Reference } from '../plan/dataset-schema.ts';
import type { GraphDescriptor, ReaderOptions } from './descriptor.ts';
import type { DatasetOrigin } from './opened-dataset.ts';
import type { PropertyGraphDescriptor } from './property-graph/descriptor.ts';
import type { Dialect } from './readers/records.ts';

/** Reports data that was omitted or converted on loading. */
export type NoteCallback = (message: string) => void;

export interface SourceColumn {
  readonly name: string;
  /** An expression over the relation's `from`. */
  readonly sql: string;
  /** If undefined, `sql` is text and the type is inferred. `dateOrString` restricts inference to temporal types. */
  readonly type?: ValueType | 'dateOrString';
  /** The header cell is empty. The column is dropped if it also has no values. */
  readonly unnamed?: boolean;
  /** Its value comes from a directory name, not from the rows. */
  readonly isPartition?: boolean;
  /** It is not stored, but a row with a value in it is not empty. */
  readonly isIgnored?: boolean;
}

/** A file of delimited text, as needed to locate a row in it. */
export interface DelimitedFile {
  readonly file: string;
  /** What DuckDB reads: `file`, or its normalized copy, which has the same line numbers. */
  readonly path: string;
  readonly dialect: Dialect & { readonly delimiter: string };
  readonly columnNames: readonly string[];
  /** The number of records above `firstLine`, without comments. */
  readonly skip: number;
  /** The line number of the header, or of the first row if there is no header. */
  readonly firstLine: number;
  readonly hasHeader: boolean;
}

/** Rows as DuckDB reads them from their source, in order. */
export interface Relation {
  readonly from: string;
  readonly columns: readonly SourceColumn[];
  /** Set only for delimited text, the only source that can have empty rows and locale-formatted numbers. */
  readonly delimiter?: string;
  /** The sources of delimited text, for locating errors. */
  readonly delimitedFiles?: readonly DelimitedFile[];
}

export interface FileSource {
  readonly files: readonly string[];
  /** The part of the cache key that, with the content of `files`, determines the rows. JSON without absolute paths. */
  readonly definition: unknown;
  /** `read` may create `scratchDirectory`, which is deleted after the rows have been read. */
  read(session: DuckDBSession, addNote: NoteCallback, scratchDirectory: string): Promise<Relation>;
}

export interface DerivedSource {
  readonly sql: string;
  /** Whether `sql` has a deterministic row order without a sort, as a UNION ALL of scans does. */
  readonly ordered?: boolean;
}

export interface TableDefinition {
  readonly name: string;
  readonly source: FileSource | DerivedSource;
  readonly types: ReadonlyMap<string, ValueType>;
  readonly options: ReaderOptions;
  readonly primaryKey: readonly string[];
  /** If set, duplicate keys drop the primary key and add a note instead of throwing. */
  readonly keyMayRepeat?: boolean;
  readonly references: readonly Reference[];
  /** Columns that only the property graph reads. The table's content hash excludes them. */
  readonly hiddenColumns?: readonly string[];
  readonly isInternal?: boolean;
}

/** The tables and graphs of a descriptor or of a generator's directory, before any data is read. */
export interface Layout {
  readonly name: string;
  readonly provenance: string;
  readonly tables: readonly TableDefinition[];
  readonly graphs: ReadonlyMap<string, GraphDescriptor>;
  /** Built-in graphs that are marked absent instead of throwing on a dangling edge, as in sampled data. */
  readonly optionalGraphs?: readonly string[];
  /** A built-in layout's property graph. Its parts whose tables or columns are missing are omitted. */
  readonly builtInPropertyGraph?: PropertyGraphDescriptor;
  readonly propertyGraph?: PropertyGraphDescriptor;
  /** Why each missing table or graph is missing. */
  readonly absent: ReadonlyMap<string, string>;
}

export interface DatasetDefinition
  extends Layout,
    Pick<DatasetOrigin, 'source' | 'generator'>,
    Pick<Dataset, 'viewScripts'> {
  /** `path` is as in a descriptor, such as `['tables', 'person', 'primaryKey']`. */
  getLocation(path: Path): Place;
}
