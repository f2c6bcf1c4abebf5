import type { Place } from '../../common/errors.ts';

export const OPERATIONS = ['sum', 'min', 'max', 'count', 'avg'] as const;

/** A function of HIFUN, or a query, which is a function from its keys to its results. */
export type Term = { readonly at: Place } & (
  | { readonly kind: 'name'; readonly name: string }
  /** `text` is the source text, and `sql` its translation for the SQL parser. */
  | { readonly kind: 'sql'; readonly sql: string; readonly text: string }
  | { readonly kind: 'empty' }
  | { readonly kind: 'pair'; readonly parts: readonly Term[] }
  /** A `*` may also multiply. */
  | { readonly kind: 'compose'; readonly outer: Term; readonly inner: Term; readonly star?: boolean }
  /** Each pick is a name, or a position from 1. */
  | { readonly kind: 'project'; readonly picks: readonly (string | number)[] }
  | Restriction
  | Query
);

interface Restriction {
  readonly kind: 'restrict';
  readonly term: Term;
  readonly condition: Term;
  /** The whole restriction parsed as one SQL expression, in case `/` means division. */
  readonly quotient?: Term;
  /** Whether it is outside a query, where `/` is ambiguous between restriction and division. */
  readonly bare?: boolean;
}

interface Query {
  readonly kind: 'query';
  readonly grouping: Term;
  readonly measures: readonly Measure[];
  /** Restrictions on the answer. */
  readonly having: readonly Term[];
  readonly table?: Identifier;
}

export interface Measure {
  readonly term: Term;
  readonly operations: readonly (Identifier & { readonly alias?: string })[];
}

export interface Identifier {
  readonly name: string;
  readonly at: Place;
}

export type TermOf<Kind extends Term['kind']> = Term & { readonly kind: Kind };

export type Statement =
  | { readonly kind: 'from'; readonly table: Identifier }
  | { readonly kind: 'define'; readonly name?: string; readonly term: Term; readonly at: Place };

export interface Script {
  readonly statements: readonly Statement[];
  /** The SQL text of every term that may be read as an expression. */
  readonly expressions: ReadonlySet<string>;
}
