import { createUnknownNameError, InputError } from '../../common/errors.ts';
import { checkLimit } from '../../plan/limits.ts';
import type { Statement } from './environment.ts';
import { createUnsupportedError, withLocation } from './errors.ts';
import { isSameName, type Scope, type ScopeColumn } from './scope.ts';
import {
  findExpressions,
  mapChildren,
  type QualifiedColumn,
  type SyntaxNode,
  type SyntaxNodeOf,
} from './syntax.ts';

export interface SelectItem {
  readonly name: string;
  readonly syntax: SyntaxNode;
  /** Whether ORDER BY can use `name`, which is so for an alias or a column. */
  readonly isNamed: boolean;
}

/** The result columns of a SELECT, with `*` expanded, and the aliases that its other clauses can use. */
export class SelectList {
  readonly items: SelectItem[] = [];
  readonly #scope: Scope;
  readonly #statement: Statement;
  readonly #aliases = new Map<string, SyntaxNode>();
  #inlinedCount = 0;

  constructor(list: readonly SyntaxNode[], scope: Scope, statement: Statement) {
    this.#scope = scope;
    this.#statement = statement;
    for (const item of list) {
      withLocation(item, statement.locate, () => {
        if (item.class === 'STAR') return this.#expandStar(item);
        const syntax = this.inlineAliases(item);
        const columnName = item.class === 'COLUMN_REF' ? this.#getColumnName(item.column_names) : undefined;
        const name = item.alias || (columnName ?? statement.resultNames.get(item) ?? 'value');
        this.items.push({ name, syntax, isNamed: item.alias !== '' || columnName !== undefined });
        if (item.alias) this.#aliases.set(item.alias.toLowerCase(), syntax);
      });
    }
    if (this.items.length === 0) throw new InputError('invalid', 'the SELECT list has no column');
  }

  /** Replaces each name that is an alias and no column by its expression. `prefersAlias` overrides a column. */
  inlineAliases(root: SyntaxNode, prefersAlias?: (column: SyntaxNode) => boolean): SyntaxNode {
    if (this.#aliases.size === 0) return root;
    const inline = (syntax: SyntaxNode, variables: readonly string[]): SyntaxNode => {
      if (syntax.class === 'LAMBDA' && syntax.lhs.class === 'COLUMN_REF')
        return { ...syntax, expr: inline(syntax.expr, [...variables, ...syntax.lhs.column_names]) };
      if (syntax.class !== 'COLUMN_REF') return mapChildren(syntax, (child) => inline(child, variables));
      const [name, ...otherParts] = syntax.column_names;
      const aliased = otherParts.length === 0 && this.#aliases.get(name.toLowerCase());
      if (!aliased || variables.some((variable) => isSameName(variable, name))) return syntax;
      const isColumn = withLocation(syntax, this.#statement.locate, () => this.#scope.findLocal(name));
      if (isColumn && !prefersAlias?.(syntax)) return syntax;
      // Aliases that repeat earlier ones grow exponentially.
      findExpressions(aliased, () => {
        checkLimit('terms in an expression', ++this.#inlinedCount);
        return false;
      });
      return aliased;
    };
    return inline(root, []);
  }

  /** The item that an ordinal names, or undefined if `syntax` is not an integer constant. */
  findByOrdinal(syntax: SyntaxNode): SelectItem | undefined {
    const isInteger = syntax.class === 'CONSTANT' && syntax.literal.kind === 'INTEGER';
    if (!isInteger && syntax.class !== 'POSITIONAL_REFERENCE') return undefined;
    const position = syntax.class === 'CONSTANT' ? Number(syntax.literal.text) : syntax.index;
    const item = this.items[position - 1];
    if (item) return item;
    throw new InputError(
      'invalid',
      `position ${position} is not in the SELECT list, which has ${this.items.length} column(s)`,
      {
        place: this.#statement.locate(syntax),
      },
    );
  }

  /** The expressions of an ORDER BY or DISTINCT ON term, in which a result column hides an input column. */
  resolveOrderTerm(syntax: SyntaxNode): SyntaxNode[] {
    if (syntax.class === 'STAR' && syntax.columns) return this.items.map((item) => item.syntax);
    const isName = syntax.class === 'COLUMN_REF' && syntax.column_names.length === 1;
    const item = isName
      ? this.items.findLast(({ name, isNamed }) => isNamed && isSameName(name, syntax.column_names[0]))
      : this.findByOrdinal(syntax);
    if (!item && (syntax.class === 'PARAMETER' || syntax.class === 'CONSTANT')) {
      return withLocation(syntax, this.#statement.locate, () => {
        throw createUnsupportedError(
          'ordering by a constant or a parameter',
          'Name a column, or use CASE to choose one.',
        );
      });
    }
    return [item?.syntax ?? this.inlineAliases(syntax)];
  }

  #getColumnName(path: readonly string[]): string {
    const match = this.#scope.find(path);
    return match?.fields.length === 0 ? match.column.name : path[path.length - 1];
  }

  #expandStar(star: SyntaxNodeOf<'STAR'>): void {
    if (star.columns || star.alias) throw createUnsupportedError(star.columns ? 'COLUMNS' : 'an alias on *');
    const { relation_name: table } = star;
    const columns = this.#scope.columns.filter((column) =>
      table ? isSameName(table, column.table) : !column.isQualifiedOnly,
    );
    if (columns.length === 0 && table)
      throw createUnknownNameError(
        'table',
        table,
        new Set(this.#scope.columns.flatMap((column) => column.table ?? [])),
      );
    const matches = (target: QualifiedColumn, column: ScopeColumn): boolean =>
      isSameName(target.column, column.name) && (!target.table || isSameName(target.table, column.table));
    const exclusions = [
      ...star.exclude_list.map((column) => ({ table: '', column })),
      ...star.qualified_exclude_list,
    ];
    const replacements = star.replace_list.map(({ key, value }) => ({ table: '', column: key, value }));
    for (const target of [...exclusions, ...replacements, ...star.rename_list.map(({ key }) => key)]) {
      if (!columns.some((column) => matches(target, column)))
        throw createUnknownNameError(
          'column',
          target.column,
          columns.map(({ name }) => name),
        );
    }
    for (const column of columns) {
      if (exclusions.some((target) => matches(target, column))) continue;
      const replacement = replacements.find((target) => matches(target, column));
      const name =
        star.rename_list.find(({ key }) => matches(key, column))?.value ?? replacement?.column ?? column.name;
      const { query_location } = star;
      const syntax = replacement?.value ?? {
        class: 'RESOLVED',
        type: 'RESOLVED',
        alias: '',
        column,
        query_location,
      };
      this.items.push({ name, syntax, isNamed: true });
    }
  }
}
