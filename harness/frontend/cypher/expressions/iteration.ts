// List comprehensions, quantifiers and reduce. The body is a plan iteration, unless it reads the graph for each element.
import { BOOLEAN } from '../../../common/values.ts';
import type { Expression } from '../../../plan/expression.ts';
import { UNKNOWN } from '../../binder/constants.ts';
import type { ExpressionContext } from '../context.ts';
import { findTerms, type Term, type TermOf } from '../syntax.ts';
import type { CypherListType, CypherType, Typed } from '../types.ts';
import {
  createCall,
  createCase,
  createComprehension,
  createInteger,
  createIsNull,
  createListLength,
  createNot,
  createReduce,
  FALSE,
  shareOperands,
  TRUE,
} from './build.ts';
import { coerce, getMapValue } from './coercion.ts';
import { compareScalars } from './comparison.ts';
import { createMap, RowAccessError } from './graph.ts';
import { expectList } from './lists.ts';
import { toPredicate } from './operators.ts';
import { createUnsupportedError, liftExpression, NULL_TYPE, type TypedAs } from './typed.ts';
import { isSameCypherType, unifyTypes } from './unification.ts';

type Body = (element: Typed, context: ExpressionContext) => { result: Typed; predicate?: Expression };

/** An accumulator's type must settle within this many steps. */
const MAX_TYPE_STEPS = 4;
/** Each level can bind its body `MAX_TYPE_STEPS` times. */
const MAX_REDUCE_DEPTH = 6;
const GRAPH_FUNCTION_NAMES = ['labels', 'keys', 'properties', 'startnode', 'endnode'];

/** The number of enclosing plan iterations. Binding is synchronous. */
let iterationDepth = 0;

/** Returns the result of `build`, or undefined if the outermost iteration must be bound over rows. */
function tryPlanIteration(build: () => Typed): Typed | undefined {
  iterationDepth++;
  try {
    return build();
  } catch (error) {
    if (error instanceof RowAccessError && iterationDepth === 1) return undefined;
    throw error;
  } finally {
    iterationDepth--;
  }
}

function rejectSubqueries(terms: readonly (Term | undefined)[]): void {
  if (findTerms(terms, 'subquery').length > 0) throw new RowAccessError();
}

function mapList(
  list: Typed<CypherListType>,
  terms: readonly (Term | undefined)[],
  context: ExpressionContext,
  bindBody: Body,
): Typed {
  const mapped = tryPlanIteration(() => {
    rejectSubqueries(terms);
    let element: CypherType = NULL_TYPE;
    const expression = createComprehension(list.expression, (variable) => {
      const { result, predicate } = bindBody({ expression: variable, type: list.type.element }, context);
      element = result.type;
      return { result: result.expression, predicate };
    });
    return { expression, type: { kind: 'list', element } };
  });
  return mapped ?? context.mapList(list, bindBody);
}

export function bindComprehension(term: TermOf<'comprehension'>, context: ExpressionContext): Typed {
  const { variable, where, result } = term;
  return mapList(expectList(context.bind(term.list), 'IN'), [where, result], context, (element, outer) => {
    const inner = outer.withVariables(new Map([[variable.name, element]]));
    const predicate = where && toPredicate(inner.bind(where), 'WHERE');
    return { predicate, result: result ? inner.bind(result) : element };
  });
}

export function bindQuantifier(term: TermOf<'quantifier'>, context: ExpressionContext): Expression {
  const { variable, where, quantifier } = term;
  const outcomes = mapList(
    expectList(context.bind(term.list), `${quantifier}()`),
    [where],
    context,
    (element, outer) => ({
      result: liftExpression(
        toPredicate(outer.withVariables(new Map([[variable.name, element]])).bind(where), 'WHERE'),
      ),
    }),
  ).expression;
  if (quantifier !== 'single') {
    const contains = createCall('list_contains', BOOLEAN, outcomes, quantifier === 'all' ? FALSE : TRUE);
    return quantifier === 'any' ? contains : createNot(contains);
  }
  return shareOperands([outcomes], (list) => {
    const countOutcomes = (test: (outcome: Expression) => Expression): Expression =>
      createListLength(
        createComprehension(list, (outcome) => ({ result: outcome, predicate: test(outcome) })),
      );
    const trueCount = countOutcomes((outcome) => outcome);
    const branches = [
      { when: compareScalars('>', trueCount, createInteger(1)), result: FALSE },
      {
        when: compareScalars('=', countOutcomes(createIsNull), createInteger(0)),
        result: compareScalars('=', trueCount, createInteger(1)),
      },
    ];
    return createCase(branches, UNKNOWN);
  });
}

export function bindReduce(term: TermOf<'reduce'>, context: ExpressionContext): Typed {
  if (getReduceDepth(term) > MAX_REDUCE_DEPTH)
    throw context.source.createLimitError(`${MAX_REDUCE_DEPTH} levels of reduce()`, term);
  const list = expectList(context.bind(term.list), 'reduce()');
  const initial = context.bind(term.initial);
  const { name } = term.variable;
  const direct = tryPlanIteration(() =>
    foldList(term, list, initial, context, (element) => new Map([[name, element]])),
  );
  if (direct) return direct;

  // Reads the graph for every element first, and then folds the list of those values.
  const reads = new Map<string, Term>();
  const result = extractGraphReads(term.result, new Set([term.accumulator.name]), reads) as Term;
  const records = context.mapList(list, (element, outer) => {
    const inner = outer.withVariables(new Map([[name, element]]));
    const entries = [...reads].map(([key, read]) => [key, { value: inner.bind(read) }] as const);
    return { result: createMap(new Map([[name, { value: element }], ...entries])) };
  });
  const getVariables = (record: Typed): Map<string, Typed> =>
    new Map([name, ...reads.keys()].map((key) => [key, getMapValue(record as TypedAs<'map'>, key)]));
  const folded = tryPlanIteration(() =>
    foldList({ ...term, result }, records as Typed<CypherListType>, initial, context, getVariables),
  );
  if (!folded)
    throw createUnsupportedError('reading the graph with the accumulator or an inner variable of reduce()');
  return folded;
}

function getReduceDepth(term: TermOf<'reduce'>): number {
  const terms = findTerms(term, 'reduce');
  const countEnclosing = (inner: Term): number =>
    terms.filter(({ result }) => result.start <= inner.start && inner.end <= result.end).length;
  return 1 + Math.max(...terms.map(countEnclosing));
}

function foldList(
  term: TermOf<'reduce'>,
  list: Typed<CypherListType>,
  initial: Typed,
  context: ExpressionContext,
  getVariables: (element: Typed) => Map<string, Typed>,
): Typed {
  rejectSubqueries([term.result]);
  let { type } = initial;
  for (let step = 0; step < MAX_TYPE_STEPS; step++) {
    const accumulatorType = type;
    const expression = createReduce(
      list.expression,
      coerce(initial, type).expression,
      (element, accumulator) => {
        const variables = getVariables({ expression: element, type: list.type.element });
        const result = context
          .withVariables(variables.set(term.accumulator.name, { expression: accumulator, type }))
          .bind(term.result);
        type = unifyTypes([type, result.type]);
        return coerce(result, type).expression;
      },
    );
    if (isSameCypherType(type, accumulatorType)) return { expression, type };
  }
  throw createUnsupportedError('an accumulator of reduce() whose type grows at each element');
}

/** Replaces each graph read in `node` that uses none of `boundNames` by a variable, and adds it to `reads`. */
function extractGraphReads(
  node: unknown,
  boundNames: ReadonlySet<string>,
  reads: Map<string, Term>,
): unknown {
  if (typeof node !== 'object' || node === null) return node;
  if (Array.isArray(node)) return node.map((child) => extractGraphReads(child, boundNames, reads));
  const term = node as Term;
  const isRead =
    ['property', 'hasLabels', 'subquery', 'mapProjection', 'comprehension', 'quantifier'].includes(
      term.kind,
    ) ||
    (term.kind === 'call' && GRAPH_FUNCTION_NAMES.includes(term.name.toLowerCase()));
  if (isRead && !mentionsName(term, boundNames)) {
    const name = `\0read${reads.size}`;
    reads.set(name, term);
    return { kind: 'variable', name, start: term.start, end: term.end };
  }
  if (term.kind === 'subquery') return term;
  const innerNames =
    'variable' in term ? [term.variable.name, ...('accumulator' in term ? [term.accumulator.name] : [])] : [];
  const names = new Set([...boundNames, ...innerNames]);
  return Object.fromEntries(
    Object.entries(term).map(([key, child]) => [
      key,
      extractGraphReads(child, key === 'list' ? boundNames : names, reads),
    ]),
  );
}

/** Whether `node` has a variable, in an expression or a pattern, with one of `names`. */
function mentionsName(node: unknown, names: ReadonlySet<string>): boolean {
  if (typeof node !== 'object' || node === null) return false;
  const { kind, name, variable } = node as { kind?: string; name: string; variable?: { name: string } };
  if (kind === 'variable' ? names.has(name) : variable && names.has(variable.name)) return true;
  return Object.values(node).some((child) => mentionsName(child, names));
}
