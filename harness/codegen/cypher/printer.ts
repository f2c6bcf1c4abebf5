import type { Clause, Constant, Operator, Pattern, RelationshipPattern, Syntax } from './syntax.ts';

/** What differs between the texts of two engines. */
export interface PrinterDialect {
  /** Whether it writes a path as GQL does, `-[:T]->{1,3}`, and not as `-[:T* TRAIL 1..3]->`. */
  readonly quantifiesPaths?: boolean;
  /** `bind` adds a parameter in the driver's representation, and returns its reference. */
  formatConstant(constant: Constant, bind: (value: unknown) => string): string;
}

export interface PrintedStatement {
  readonly text: string;
  readonly parameters: Readonly<Record<string, unknown>>;
}

const COMPARISON = 4;
const ATOM = 9;
const PRECEDENCES: Partial<Record<Operator, number>> = {
  OR: 1,
  AND: 2,
  NOT: 3,
  '+': 5,
  '-': 5,
  '*': 6,
  '/': 6,
  '%': 6,
  '^': 7,
};
const PATH_SELECTORS = { trail: '', shortest: 'ANY SHORTEST ', all_shortest: 'ALL SHORTEST ' };
const PATH_KEYWORDS = { trail: 'TRAIL', shortest: 'SHORTEST', all_shortest: 'ALL SHORTEST' };

export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

export function quoteText(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

export function printStatement(clauses: readonly Clause[], dialect: PrinterDialect): PrintedStatement {
  const printer = new Printer(dialect);
  return { text: printer.printClauses(clauses, '\n'), parameters: printer.parameters };
}

/** A text that two expressions share only if they are structurally equal. */
export function computeSyntaxKey(syntax: Syntax): string {
  return new Printer(KEY_DIALECT).print(syntax);
}

const KEY_DIALECT: PrinterDialect = {
  formatConstant(constant, bind): string {
    if (constant.kind === 'driverValue') return bind(constant.value);
    const values = constant.kind === 'constant' ? constant.value : Array.from(constant.values);
    const text = JSON.stringify([values, constant.storage], (_, value) =>
      typeof value === 'bigint' || typeof value === 'number'
        ? `${Object.is(value, -0) ? '-' : ''}${value}`
        : value,
    );
    return constant.kind === 'constant' && constant.slot ? `$${JSON.stringify(constant.slot)}${text}` : text;
  },
};

class Printer {
  readonly parameters: Record<string, unknown> = {};
  readonly #dialect: PrinterDialect;
  readonly #parameterNames = new Map<unknown, string>();

  constructor(dialect: PrinterDialect) {
    this.#dialect = dialect;
  }

  printClauses(clauses: readonly Clause[], separator: string): string {
    return clauses.flatMap((clause) => this.#printClause(clause)).join(separator);
  }

  /** Adds parentheses if `syntax` binds less tightly than `minPrecedence`. */
  print(syntax: Syntax, minPrecedence = 0): string {
    const text = this.#printExpression(syntax);
    let precedence = ATOM;
    if (syntax.kind === 'operation') precedence = PRECEDENCES[syntax.operator] ?? COMPARISON;
    else if (syntax.kind === 'case' || syntax.kind === 'exists' || text.startsWith('-'))
      precedence = COMPARISON;
    return precedence < minPrecedence ? `(${text})` : text;
  }

  #printList(items: readonly Syntax[]): string {
    return items.map((item) => this.print(item)).join(', ');
  }

  #printExpression(syntax: Syntax): string {
    switch (syntax.kind) {
      case 'variable':
        return syntax.name;
      case 'constant':
      case 'constantList':
      case 'driverValue':
        return this.#dialect.formatConstant(syntax, (value) => this.#bindParameter(syntax, value));
      case 'property':
        return `${this.print(syntax.owner, ATOM)}.${quoteName(syntax.name)}`;
      case 'operation':
        return this.#printOperation(syntax.operator, syntax.operands);
      case 'call':
        return `${syntax.name}(${syntax.distinct ? 'DISTINCT ' : ''}${this.#printList(syntax.operands)})`;
      case 'cast':
        return `CAST(${this.print(syntax.operand)} AS ${syntax.typeName})`;
      case 'case': {
        const branches = syntax.branches.map(
          ([when, result]) => `WHEN ${this.print(when)} THEN ${this.print(result)}`,
        );
        return `CASE ${branches.join(' ')}${syntax.otherwise ? ` ELSE ${this.print(syntax.otherwise)}` : ''} END`;
      }
      case 'list':
        return `[${syntax.items.map((item) => this.print(item, COMPARISON + 1)).join(', ')}]`;
      case 'map':
        return `{${Object.entries(syntax.entries)
          .map(([name, value]) => `${name}: ${this.print(value)}`)
          .join(', ')}}`;
      case 'subscript':
        return `${this.print(syntax.operand, ATOM)}[${this.print(syntax.index, syntax.end && ATOM)}${syntax.end ? `..${this.print(syntax.end, ATOM)}` : ''}]`;
      case 'lambda':
        return `${syntax.variable} -> ${this.print(syntax.result)}`;
      case 'comprehension':
        return `[${syntax.variable} IN ${this.print(syntax.list)}${syntax.predicate ? ` WHERE ${this.print(syntax.predicate)}` : ''} | ${this.print(syntax.result)}]`;
      case 'reduce':
        return `reduce(${syntax.accumulator} = ${this.print(syntax.initial)}, ${syntax.variable} IN ${this.print(syntax.list)} | ${this.print(syntax.result)})`;
      case 'patternComprehension':
        return `[${this.#printPattern(syntax.pattern)} | ${this.print(syntax.result)}]`;
      case 'exists':
        return `EXISTS { ${this.printClauses(syntax.clauses, ' ')} }`;
    }
  }

  #printOperation(operator: Operator, operands: readonly Syntax[]): string {
    const precedence = PRECEDENCES[operator];
    if (operator === 'NOT') return `NOT ${this.print(operands[0], COMPARISON + 1)}`;
    if (operator.startsWith('IS')) return `${this.print(operands[0], ATOM)} ${operator}`;
    // The grammars disagree on whether IN and the string operators bind more tightly than arithmetic.
    const [first, others] = precedence
      ? [precedence, precedence + 1]
      : Array(2).fill(/^[<=>]+$/.test(operator) ? COMPARISON + 1 : ATOM);
    return operands
      .map((operand, index) => this.print(operand, index === 0 ? first : others))
      .join(` ${operator} `);
  }

  #bindParameter(constant: Constant, value: unknown): string {
    const identity = (constant.kind === 'constant' && constant.slot) || constant;
    const name = this.#parameterNames.get(identity) ?? `p${this.#parameterNames.size}`;
    this.#parameterNames.set(identity, name);
    this.parameters[name] = value;
    return `$${name}`;
  }

  #printPattern({ nodes, relationship }: Pattern): string {
    const [from, to] = nodes.map(
      ({ variable, label }) => `(${variable}${label ? `:${quoteName(label)}` : ''})`,
    );
    if (!relationship) return from;
    const { direction, variable = '', path } = relationship;
    const isQuantified = path && this.#dialect.quantifiesPaths;
    // A quantifier cannot be {0,0}, and Neo4j prunes the classic form best.
    const isClassic = isQuantified && path.mode === 'trail' && !path.filter;
    const bounds = `${path?.minHops}${isClassic ? '..' : ','}${path?.maxHops ?? ''}`;
    const detail = `${this.#printRelationshipDetail(relationship)}${isClassic ? `*${bounds}` : ''}`;
    const arrow = `${direction === 'IN' ? '<' : ''}-[${detail}]-${direction === 'OUT' ? '>' : ''}`;
    if (!isQuantified) return `${from}${arrow}${to}`;
    const quantifier = isClassic ? '' : `{${bounds}}`;
    return `${variable && `${variable} = `}${PATH_SELECTORS[path.mode]}${from}${arrow}${quantifier}${to}`;
  }

  #printRelationshipDetail({ variable = '', types, path }: RelationshipPattern): string {
    const typeList = `:${types.map(quoteName).join('|')}`;
    if (!path) return `${variable}${typeList}`;
    const { mode, minHops, maxHops, filter } = path;
    const where = filter && `WHERE ${this.print(filter.predicate)}`;
    if (this.#dialect.quantifiesPaths) return filter ? `${filter.variable}${typeList} ${where}` : typeList;
    return `${variable}${typeList}* ${PATH_KEYWORDS[mode]} ${minHops}..${maxHops}${filter ? ` (${filter.variable}, _ | ${where})` : ''}`;
  }

  #printWhere(where: readonly Syntax[] = []): string[] {
    return where.length > 0 ? [`WHERE ${this.#printOperation('AND', where)}`] : [];
  }

  /** Returns the lines of `clause`. */
  #printClause(clause: Clause): string[] {
    switch (clause.kind) {
      case 'match': {
        const patterns = clause.patterns.map((pattern) => this.#printPattern(pattern)).join(', ');
        return [`${clause.optional ? 'OPTIONAL ' : ''}MATCH ${patterns}`, ...this.#printWhere(clause.where)];
      }
      case 'with':
      case 'return': {
        const { kind, distinct, orderBy = [], skip, limit, where } = clause;
        const items = clause.items.map(
          ({ value, alias }) => `${this.print(value)}${alias ? ` AS ${alias}` : ''}`,
        );
        const keys = orderBy.map(
          ({ value, descending }) => `${this.print(value)}${descending ? ' DESC' : ''}`,
        );
        return [
          `${kind.toUpperCase()} ${distinct ? 'DISTINCT ' : ''}${items.join(', ')}`,
          ...(keys.length > 0 ? [`ORDER BY ${keys.join(', ')}`] : []),
          ...(skip === undefined ? [] : [`SKIP ${skip}`]),
          ...(limit === undefined ? [] : [`LIMIT ${limit}`]),
          ...this.#printWhere(where),
        ];
      }
      case 'unwind':
        return [`UNWIND ${this.print(clause.list)} AS ${clause.variable}`];
      case 'load':
        return [`LOAD FROM ${this.print(clause.file)}`, ...this.#printWhere(clause.where)];
      case 'procedure':
        return [`CALL ${clause.name}(${this.#printList(clause.operands)}) YIELD ${clause.output}`];
      case 'optionalCall':
        return [`OPTIONAL CALL (*) { ${this.printClauses(clause.clauses, ' ')} }`];
    }
  }
}
