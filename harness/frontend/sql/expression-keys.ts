import type { Expression } from '../../plan/expression.ts';
import type { Scope } from './scope.ts';
import { mapChildren, type SyntaxNode } from './syntax.ts';

const IGNORED_FIELDS = ['query_location', 'query_location_length', 'qualified_name'];

/** Numbers expressions so that two get one number if they differ only in spelling, such as `SUM(t.x)` and `sum(x)`. */
export class ExpressionKeys {
  readonly #scope: Scope;
  readonly #keysByNode = new Map<SyntaxNode, number>();
  readonly #keysByText = new Map<string, number>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  getKey(syntax: SyntaxNode): number {
    let key = this.#keysByNode.get(syntax);
    if (key === undefined) {
      const text = this.#formatNode(syntax);
      key = this.#keysByText.get(text) ?? this.#keysByText.size;
      this.#keysByText.set(text, key);
      this.#keysByNode.set(syntax, key);
    }
    return key;
  }

  #formatNode(syntax: SyntaxNode): string {
    if (syntax.class === 'RESOLVED') return formatColumn(syntax.column.value, []);
    if (syntax.class === 'COLUMN_REF') {
      const match = this.#scope.find(syntax.column_names);
      return match
        ? formatColumn(match.column.value, match.fields)
        : JSON.stringify(['name', syntax.column_names]);
    }
    const node = { ...mapChildren(syntax, (child) => this.getKey(child)), alias: '' };
    return JSON.stringify(node, (field, value) => {
      if (IGNORED_FIELDS.includes(field)) return undefined;
      return field === 'function_name' || field === 'type_name' ? value.toLowerCase() : value;
    });
  }
}

function formatColumn(value: Expression, fields: readonly string[]): string {
  return JSON.stringify(['column', value.kind === 'column' ? value.name : null, fields]);
}
