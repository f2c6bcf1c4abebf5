import type { Dataset } from '../../../catalog/dataset.ts';
import { INTEGER } from '../../../common/values.ts';
import { createLiteral, type Expression } from '../../../plan/expression.ts';
import { type Domain, getDomainBound, isSameDomain, type Structure } from '../storage/structures.ts';

/** How generated code reads a variable or an expression: as a code if it has a domain, and otherwise as a value. */
export interface Operand {
  /** Returns JavaScript. It is called only where the operand is used, so an unused column is never loaded. */
  readonly read: () => string;
  readonly domain?: Domain;
  readonly isNullable: boolean;
  /** Writes `statement` where the variable is assigned, if that is in an outer loop, and returns whether it did. */
  readonly hoist?: (statement: string) => boolean;
  /** Variables each of which determines this one, because it is a column of their row. */
  readonly determinants?: readonly string[];
}

export type Scope = ReadonlyMap<string, Operand>;

/** The data that a program's code refers to by index. No value or name from a query enters the code itself. */
export class ProgramTables {
  readonly dataset: Dataset;
  readonly structures: Structure[] = [];
  readonly functions: Expression[] = [];
  readonly specs: object[] = [];
  /** Evaluated once for each run. */
  readonly constants: Expression[] = [];
  readonly slots: ReadonlyMap<string, Expression>;
  readonly #structureNames = new Map<string, string>();

  constructor(dataset: Dataset, slots: ReadonlyMap<string, Expression>) {
    this.dataset = dataset;
    this.slots = slots;
  }

  addStructure(structure: Structure): string {
    const key = JSON.stringify(structure);
    const name = this.#structureNames.get(key) ?? `s${this.structures.push(structure) - 1}`;
    this.#structureNames.set(key, name);
    return name;
  }

  formatDeclarations(): string {
    return [
      ...this.structures.map((_, index) => `const s${index} = structures[${index}];`),
      ...this.functions.map((_, index) => `const f${index} = functions[${index}];`),
    ].join('\n');
  }
}

/** An operand is hoisted into a constant if it is read this many times for each assignment. */
const MIN_HOISTED_READS = 1.5;

/** Writes the body of one generated function. */
export class Writer {
  readonly tables: ProgramTables;
  readonly lines: string[] = [];
  /** The estimated number of times that the next line runs. */
  calls = 1;
  readonly #prologue: string[] = [];
  readonly #prologueNames = new Map<string, string>();
  #nameCount = 0;

  constructor(tables: ProgramTables) {
    this.tables = tables;
  }

  toString(): string {
    return [...this.#prologue, ...this.lines].filter(Boolean).join('\n');
  }

  createName(prefix: string): string {
    return `${prefix}${this.#nameCount++}`;
  }

  write(line: string): void {
    this.lines.push(line);
  }

  writeBlock(header: string, writeBody: () => void): void {
    const { calls } = this;
    this.write(`${header} {`);
    writeBody();
    this.write('}');
    this.calls = calls;
  }

  /** Runs `writeBody` under `condition`, which may be the constant `true`. */
  writeIf(condition: string, writeBody: () => void): void {
    if (condition === 'true') writeBody();
    else this.writeBlock(`if (${condition})`, writeBody);
  }

  declare(code: string, prefix = 'x'): string {
    if (/^\w+$/.test(code)) return code;
    const name = this.createName(prefix);
    this.write(`const ${name} = ${code};`);
    return name;
  }

  /** Its reads are inlined where they are used, unless an inner loop repeats them: then it is declared here. */
  declareLazily(operand: Operand): Operand {
    const lineIndex = this.lines.push('') - 1;
    const { calls } = this;
    let name: string | undefined;
    const hoist = (statement: string): boolean => {
      if (this.calls <= MIN_HOISTED_READS * calls) return false;
      this.lines[lineIndex] += statement;
      return true;
    };
    const read = (): string => {
      if (name === undefined && this.calls > MIN_HOISTED_READS * calls) {
        const readCalls = this.calls;
        this.calls = calls;
        const code = operand.read();
        this.calls = readCalls;
        name = /^\w+$/.test(code) ? code : this.createName('h');
        if (name !== code) hoist(`const ${name} = ${code};`);
      }
      return name ?? operand.read();
    };
    return { ...operand, read, hoist };
  }

  /** Evaluates `code` once for each run. */
  declareOnce(code: string): string {
    const name = this.#prologueNames.get(code) ?? this.declareState(code);
    this.#prologueNames.set(code, name);
    return name;
  }

  /** As `declareOnce`, for a mutable object that must not be shared with another use. */
  declareState(code: string): string {
    const [name, define] = this.reserveState();
    define(code);
    return name;
  }

  /** A name for state, and a function that gives its code later. That code can use nothing declared in between. */
  reserveState(): [string, (code: string) => void] {
    const name = this.createName('k');
    const index = this.#prologue.push('') - 1;
    return [name, (code) => this.#prologue.splice(index, 1, `const ${name} = ${code};`)];
  }

  declareTemporary(): string {
    const name = this.createName('t');
    this.#prologue.push(`let ${name};`);
    return name;
  }

  addConstant(expression: Expression): string {
    const constant =
      expression.kind === 'parameter' ? (this.tables.slots.get(expression.slot) as Expression) : expression;
    const { constants } = this.tables;
    const index = constants.includes(constant) ? constants.indexOf(constant) : constants.push(constant) - 1;
    return this.declareOnce(`run.constants[${index}]`);
  }

  /** A number that follows from estimates. It is no part of the code, so that similar queries share theirs. */
  addNumber(value: number): string {
    return this.addConstant(createLiteral(value, INTEGER));
  }

  addSpec(spec: object): string {
    return `specs[${this.tables.specs.push(spec) - 1}]`;
  }

  addDictionary(domain: Domain): string {
    return this.tables.addStructure({ kind: 'dictionary', domain });
  }

  getCodeBound({ domain }: Pick<Operand, 'domain'>): number | null {
    return domain ? getDomainBound(this.tables.dataset, domain) : null;
  }

  /** `operand` as a value, or as a code of `domain`, which is `ABSENT_CODE` if the domain lacks the value. */
  convert(operand: Operand, domain?: Domain): string {
    if (isSameDomain(operand.domain, domain)) return operand.read();
    if (!domain) return `${this.addDictionary(operand.domain as Domain)}.decode(${operand.read()})`;
    if (!operand.domain) return `${this.addDictionary(domain)}.encode(${operand.read()})`;
    return `${this.tables.addStructure({ kind: 'translation', from: operand.domain, to: domain })}[${operand.read()} + 1]`;
  }

  /** Inserts or finds a key in the `KeyTable` named `table`. `isEncoded` tells which parts are codes. */
  formatKeyAccess(
    table: string,
    method: 'insert' | 'find',
    parts: readonly string[],
    isEncoded: readonly boolean[],
  ): string {
    const encodedParts = parts.map((part, index) =>
      isEncoded[index] && parts.length > 1
        ? part
        : `${this.declareOnce(`${table}.encoders[${index}]`)}.${method}(${part})`,
    );
    if (parts.length === 0) return '0';
    return encodedParts.reduce(
      (key, part, index) => `${this.declareOnce(`${table}.pairs[${index - 1}]`)}.${method}(${key}, ${part})`,
    );
  }
}

export function formatNotNull({ read, domain, isNullable }: Operand): string {
  if (!isNullable) return 'true';
  return domain ? `${read()} >= 0` : `${read()} !== null`;
}

export function formatConjunction(conditions: readonly string[]): string {
  const needed = conditions.filter((condition) => condition !== 'true');
  return needed.length > 1 ? `(${needed.join(' && ')})` : (needed[0] ?? 'true');
}
