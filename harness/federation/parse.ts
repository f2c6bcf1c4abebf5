import { toAlgebra } from '@traqula/algebra-sparql-1-1';
import { Parser } from '@traqula/parser-sparql-1-1';
import { getErrorMessage, InputError, type Place, UnsupportedError } from '../common/errors.ts';
import { EMPTY_SOLUTION, getVariables, type Operation } from './algebra.ts';
import type { Aggregate, Expression, OrderKey } from './expression.ts';
import { createLiteral, fromRdfJs, INTERNAL_PREFIX, isSerializable, type Term, XSD } from './terms.ts';

export interface SparqlQuery {
  readonly form: 'select' | 'ask';
  /** Without their `?`. */
  readonly variables: readonly string[];
  readonly root: Operation;
}

type Parsed = ReturnType<typeof toAlgebra>;
type ParsedNode<Type extends string> = Extract<Parsed, { type: Type }>;
type ParsedExpression = ParsedNode<'expression'>;

const MAX_TRIPLE_PATTERNS = 200;
const CASTS = ['boolean', 'double', 'float', 'decimal', 'integer', 'dateTime', 'date', 'string'];
const FEATURE_NAMES: Readonly<Record<string, string>> = { path: 'a property path', from: 'FROM' };

let parser: Parser | undefined;

/** `location` is the start of `text` in its file. Throws an `UnsupportedError` that names the feature. */
export function parseSparql(text: string, location: Place = {}): SparqlQuery {
  parser ??= new Parser({ lexerConfig: { positionTracking: 'full' } });
  let parsed: Parsed;
  let base: string | undefined;
  try {
    const syntax = parser.parse(text.includes('\n') ? text : text.replaceAll('\r', '\n'));
    if (syntax.type === 'update' && !syntax.updates.some(({ operation }) => operation))
      throw new Error('it holds no query');
    if (syntax.type === 'update') throw createUnsupportedError('SPARQL Update', location);
    parsed = toAlgebra(syntax, { blankToVariable: true });
    for (const { subType, value } of syntax.context)
      if (subType === 'base') base = base ? new URL(value.value, base).href : value.value;
  } catch (cause) {
    if (cause instanceof UnsupportedError) throw cause;
    const getLineNumber = (offset: string): number => text.slice(0, Number(offset)).split('\n').length;
    const reason = getErrorMessage(cause)
      .replace(/at offset: (\d+).*/, (_, offset) => `on line ${getLineNumber(offset)}`)
      .replace(/\nExpecting: .*but found/s, '\nIt cannot go on with');
    throw new InputError('bad_sparql', `this is not valid SPARQL: ${reason.slice(0, 400)}`, {
      place: location,
      cause,
    });
  }
  const root = new AlgebraTranslator(location, base).translateOperation(parsed);
  const variables = getVariables(root).map((name) => name.slice(1));
  return { form: (parsed.type as string) === 'ask' ? 'ask' : 'select', variables, root };
}

function createUnsupportedError(name: string, location: Place): UnsupportedError {
  return new UnsupportedError(`${name} is not supported in a federated query`, { place: location });
}

/** Translates Traqula's algebra to `Operation`. */
class AlgebraTranslator {
  readonly #location: Place;
  readonly #base?: string;
  readonly #now = createLiteral(new Date().toISOString(), `${XSD}dateTime`);
  #tripleCount = 0;

  constructor(location: Place, base?: string) {
    this.#location = location;
    this.#base = base;
  }

  translateOperation(parsed: Parsed): Operation {
    const inputs = (): Operation[] =>
      [(parsed as ParsedNode<'join'>).input].flat().map((input) => this.translateOperation(input));
    switch (parsed.type) {
      case 'bgp': {
        this.#tripleCount += parsed.patterns.length;
        if (this.#tripleCount > MAX_TRIPLE_PATTERNS)
          throw createUnsupportedError(
            `a query of more than ${MAX_TRIPLE_PATTERNS} triple patterns`,
            this.#location,
          );
        const triples = parsed.patterns.map(
          ({ subject, predicate, object }) =>
            [
              this.#translateTerm(subject),
              this.#translateTerm(predicate),
              this.#translateTerm(object),
            ] as const,
        );
        return triples.length === 0 ? EMPTY_SOLUTION : { kind: 'bgp', triples, inputs: [] };
      }
      case 'values': {
        const rows = parsed.bindings.map((binding) =>
          Object.fromEntries(
            Object.entries(binding).flatMap(([name, term]) =>
              term ? [[`?${name}`, this.#translateTerm(term)]] : [],
            ),
          ),
        );
        return { kind: 'values', variables: parsed.variables.map(this.#translateTerm), rows, inputs: [] };
      }
      case 'service':
        return {
          kind: 'service',
          name: this.#translateTerm(parsed.name),
          silent: parsed.silent,
          inputs: inputs(),
        };
      case 'join':
        return { kind: 'join', inputs: inputs() };
      case 'union':
        return { kind: 'union', inputs: inputs() };
      case 'leftjoin':
        return {
          kind: 'optional',
          condition: parsed.expression && this.#translateExpression(parsed.expression),
          inputs: inputs(),
        };
      case 'filter':
        return { kind: 'filter', condition: this.#translateExpression(parsed.expression), inputs: inputs() };
      case 'extend':
        return {
          kind: 'extend',
          variable: this.#translateTerm(parsed.variable),
          expression: this.#translateExpression(parsed.expression),
          inputs: inputs(),
        };
      case 'group':
        return {
          kind: 'group',
          keys: parsed.variables.map(this.#translateTerm),
          aggregates: parsed.aggregates.map(this.#translateAggregate),
          inputs: inputs(),
        };
      case 'orderby':
        return { kind: 'order', keys: parsed.expressions.map(this.#translateOrderKey), inputs: inputs() };
      case 'project':
        return this.#translateProjection(parsed.variables.map(this.#translateTerm), inputs());
      case 'distinct':
      case 'reduced':
        return { kind: 'distinct', inputs: inputs() };
      case 'slice':
        return { kind: 'slice', offset: parsed.start, limit: parsed.length ?? Infinity, inputs: inputs() };
      case 'ask':
        return {
          kind: 'slice',
          offset: 0,
          limit: 1,
          inputs: [{ kind: 'project', variables: [], inputs: inputs() }],
        };
      default:
        throw createUnsupportedError(FEATURE_NAMES[parsed.type] ?? parsed.type.toUpperCase(), this.#location);
    }
  }

  /** The library lets a query without GROUP BY select a variable beside an aggregate. */
  #translateProjection(variables: readonly Term[], inputs: readonly Operation[]): Operation {
    let [descendant] = inputs;
    while (['extend', 'filter', 'order'].includes(descendant.kind)) [descendant] = descendant.inputs;
    const ungroupedVariable =
      descendant.kind === 'group' && variables.find((name) => !getVariables(inputs[0]).includes(name));
    if (!ungroupedVariable) return { kind: 'project', variables, inputs };
    throw new InputError(
      'bad_sparql',
      `${ungroupedVariable} is selected beside an aggregate, and is not in GROUP BY`,
      {
        place: this.#location,
      },
    );
  }

  readonly #translateTerm = (parsed: Parameters<typeof fromRdfJs>[0]): Term => {
    const term = fromRdfJs(parsed);
    if (term.startsWith(INTERNAL_PREFIX))
      throw createUnsupportedError(`a variable that starts with ${INTERNAL_PREFIX}`, this.#location);
    if (parsed.termType === 'Variable' || isSerializable(term)) return term;
    throw new InputError('bad_sparql', `${term} is not a valid term`, { place: this.#location });
  };

  readonly #translateExpression = (parsed: ParsedExpression): Expression => {
    switch (parsed.subType) {
      case 'term':
        return this.#translateTerm(parsed.term);
      case 'operator': {
        const operands = parsed.args.map(this.#translateExpression);
        if (this.#base && ['iri', 'uri'].includes(parsed.operator))
          return { operator: 'resolve', operands: [...operands, `<${this.#base}>`] };
        return parsed.operator === 'now' ? this.#now : { operator: parsed.operator, operands };
      }
      case 'named':
        if (!CASTS.some((name) => parsed.name.value === XSD + name))
          throw createUnsupportedError(`the function <${parsed.name.value}>`, this.#location);
        return {
          operator: this.#translateTerm(parsed.name),
          operands: parsed.args.map(this.#translateExpression),
        };
      default:
        throw createUnsupportedError(
          'not' in parsed ? `${parsed.not ? 'NOT ' : ''}EXISTS` : 'an aggregate in this place',
          this.#location,
        );
    }
  };

  readonly #translateAggregate = (parsed: ParsedNode<'group'>['aggregates'][number]): Aggregate => ({
    variable: this.#translateTerm(parsed.variable),
    name: parsed.aggregator,
    distinct: parsed.distinct,
    operand: 'wildcard' in parsed.expression ? undefined : this.#translateExpression(parsed.expression),
    separator: parsed.separator,
  });

  readonly #translateOrderKey = (parsed: ParsedExpression): OrderKey => {
    const key = this.#translateExpression(parsed);
    const descending = typeof key === 'object' && key.operator === 'desc';
    return { expression: descending ? key.operands[0] : key, descending };
  };
}
