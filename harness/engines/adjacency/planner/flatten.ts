import { BOOLEAN, getColumnNames } from '../../../common/values.ts';
import { getPassThroughColumn, hasColumn, lowerUndirected } from '../../../plan/build.ts';
import { createColumnReference, type Expression, getOperands } from '../../../plan/expression.ts';
import type { AggregateNode, JoinNode, PlanNode } from '../../../plan/nodes.ts';
import { findSharedNodes } from '../../../plan/walk.ts';
import type { AtomBuilder, ColumnBindings } from './atom-builder.ts';
import { isNeverNull } from './domains.ts';
import { addExpand, addTraversal } from './flatten-paths.ts';
import {
  canShareVariable,
  isInlined,
  lowerAverages,
  lowerOuterJoin,
  matchUndirectedSource,
} from './lowering.ts';
import {
  type Atom,
  type Call,
  collectVariables,
  type Pattern,
  type Relation,
  type RelationAtom,
  type Variable,
} from './pattern.ts';
import { type Columns, createNotNull } from './substitution.ts';
import { createVertexScans } from './vertex-scans.ts';

const NO_BINDINGS: ColumnBindings = new Map();
/** A larger expression gets a variable, since inlining it into nested projections could double it at each level. */
const MAX_INLINED_TERMS = 40;

/** Turns a plan into patterns, in which a join is a shared variable. Any order of a pattern's atoms is then valid. */
export class Flattener {
  readonly #builder: AtomBuilder;
  readonly #sharedNodes: Set<PlanNode>;
  readonly #relations = new Map<PlanNode, Relation>();

  constructor(root: PlanNode, builder: AtomBuilder) {
    this.#builder = builder;
    this.#sharedNodes = findSharedNodes(root);
  }

  createPattern(node: PlanNode, names = getColumnNames(node.schema)): Pattern {
    const atoms: Atom[] = [];
    const columns = this.#addNode(node, NO_BINDINGS, atoms);
    return {
      atoms: [...atoms, ...createVertexScans(atoms, this.#builder.dataset)],
      outputs: names.map((name) => columns.get(name) as Expression),
    };
  }

  /** Appends the atoms of `node`, and returns an expression for each of its columns. */
  #addNode(node: PlanNode, bindings: ColumnBindings, atoms: Atom[]): Columns {
    const isMaterialized =
      (this.#sharedNodes.has(node) && !isInlined(node)) ||
      // It cannot run backward, so only a hash table lets a join reach it from its end.
      (node.kind === 'expand' &&
        node.end === undefined &&
        node.outputs.some((output) => output === 'edges' || output === 'vertices')) ||
      [...bindings.keys()].some((name) => !canShareVariable(node, name));
    if (!isMaterialized) return this.#addOperator(node, bindings, atoms);
    return this.#addRelation(node, bindings, atoms, () => {
      const branchAtoms: Atom[] = [];
      const columns = this.#addOperator(node, NO_BINDINGS, branchAtoms);
      const [first] = branchAtoms;
      const outputs = node.schema.map(({ name }) => columns.get(name) as Expression);
      const isRelation =
        branchAtoms.length === 1 &&
        first.kind === 'relation' &&
        first.variables.length === outputs.length &&
        outputs.every(
          (output, index) => output.kind === 'column' && output.name === first.variables[index].name,
        );
      return isRelation ? first.relation : { kind: 'union', branches: [{ atoms: branchAtoms, outputs }] };
    });
  }

  #addOperator(node: PlanNode, bindings: ColumnBindings, atoms: Atom[]): Columns {
    const firstAtom = atoms.length;
    switch (node.kind) {
      case 'scan':
        return this.#builder.addTable({ table: node.table }, getColumnNames(node.schema), bindings, atoms);
      case 'undirected':
        return this.#addUndirected(node, bindings, atoms);
      case 'filter': {
        const columns = this.#addNode(node.input, bindings, atoms);
        this.#builder.addFilters(node.predicate, node, columns, atoms, firstAtom);
        return columns;
      }
      case 'project': {
        const inputBindings = this.#builder.rebind(
          bindings,
          (name) => getPassThroughColumn(node, name),
          atoms,
        );
        const columns = this.#addNode(node.input, inputBindings, atoms);
        return new Map(
          node.expressions.map((expression, index) => {
            const inlined = this.#builder.substitution.apply(expression, columns);
            const isLarge = countTerms(inlined) > MAX_INLINED_TERMS;
            const variable = isLarge && this.#builder.toVariable(inlined, atoms, firstAtom, true);
            return [node.schema[index].name, variable ? createColumnReference(variable) : inlined];
          }),
        );
      }
      case 'join':
        // A full join reads each side twice, which would double the pattern at each level of a chain.
        if (node.joinType === 'full') this.#sharedNodes.add(node.left).add(node.right);
        return node.joinType === 'right' || node.joinType === 'full'
          ? this.#addOperator(lowerOuterJoin(node), bindings, atoms)
          : this.#addJoin(node, bindings, atoms);
      case 'unnest': {
        const columns = this.#addNode(node.input, selectBindings(bindings, node.input), atoms);
        const [element, index] = this.#builder.createVariables(
          node,
          node.input.schema.length,
          bindings,
          columns,
        );
        const after = this.#builder.canFail(node.list, node, columns) ? atoms.slice(firstAtom) : undefined;
        atoms.push({
          kind: 'unnest',
          list: this.#builder.substitution.apply(node.list, columns),
          element,
          index,
          after,
        });
        return columns;
      }
      case 'expand':
        return addExpand(node, bindings, atoms, this.#builder, this.#addNode.bind(this));
      case 'traversal':
        return addTraversal(node, bindings, atoms, this.#builder, this.#addNode.bind(this));
      case 'aggregate':
        if (node.calls.some(({ func }) => func === 'avg'))
          return this.#addOperator(lowerAverages(node), bindings, atoms);
        return this.#addRelation(node, bindings, atoms, () => this.#createAggregate(node));
      case 'sort':
        return this.#addRelation(node, bindings, atoms, () => ({
          kind: 'sort',
          pattern: this.createPattern(node.input),
          keys: node.keys.map((key) => ({ ...key, column: getColumnNames(node.schema).indexOf(key.column) })),
          limit: node.limit,
          offset: node.offset,
        }));
      case 'union':
        return this.#addRelation(node, bindings, atoms, () => ({
          kind: 'union',
          branches: node.inputs.map((input) => this.createPattern(input)),
        }));
      case 'input':
        return this.#addRelation(node, bindings, atoms, () => node);
      case 'values':
        if (node.rows.length !== 1) return this.#addRelation(node, bindings, atoms, () => node);
        return new Map(
          node.schema.map(({ name }, index) => [name, this.#builder.substitution.apply(node.rows[0][index])]),
        );
      case 'window':
        throw new Error('A window node is not among the capabilities of adjacency');
    }
  }

  #addUndirected(node: PlanNode & { kind: 'undirected' }, bindings: ColumnBindings, atoms: Atom[]): Columns {
    const source = matchUndirectedSource(node, [...bindings.keys()], this.#builder.dataset);
    if (!source) {
      this.#sharedNodes.add(node.input);
      return this.#addOperator(lowerUndirected(node), bindings, atoms);
    }
    const firstAtom = atoms.length;
    const columns = this.#addNode(node.input, bindings, atoms);
    const index = atoms.findIndex((atom, position) => position >= firstAtom && atom.kind === 'table');
    Object.assign(atoms[index], { source });
    return columns;
  }

  #addRelation(node: PlanNode, bindings: ColumnBindings, atoms: Atom[], create: () => Relation): Columns {
    const relation = this.#relations.get(node) ?? create();
    this.#relations.set(node, relation);
    const columns: Columns = new Map();
    atoms.push({
      kind: 'relation',
      relation,
      readerCount: this.#sharedNodes.has(node) ? 2 : undefined,
      variables: this.#builder.createVariables(node, 0, bindings, columns),
    });
    return columns;
  }

  #addJoin(node: JoinNode, bindings: ColumnBindings, atoms: Atom[]): Columns {
    const firstAtom = atoms.length;
    const isInner = node.joinType === 'inner';
    const findLeftColumn = (name: string): string | undefined =>
      hasColumn(node.left, name) ? name : node.keys.find(({ right }) => right === name)?.left;
    const columns = this.#addNode(node.left, this.#builder.rebind(bindings, findLeftColumn, atoms), atoms);
    const keyVariables = node.keys.map(({ left }) =>
      this.#builder.toVariable(columns.get(left) as Expression, atoms, firstAtom),
    );
    const outerVariableCount = this.#builder.variables.length;
    const rightAtoms = isInner ? atoms : [];
    for (const [index, { nullsEqual }] of node.keys.entries())
      if (!nullsEqual) rightAtoms.push({ kind: 'filter', predicate: createNotNull(keyVariables[index]) });
    const rightBindings = this.#builder.rebind(
      [
        ...node.keys.map(({ right }, index): [string, Variable] => [right, keyVariables[index]]),
        ...selectBindings(bindings, node.right),
      ],
      (name) => name,
      rightAtoms,
    );
    const rightColumns = this.#addNode(node.right, rightBindings, rightAtoms);
    const allColumns = new Map([...columns, ...rightColumns]);
    this.#builder.addFilters(node.condition, node, allColumns, rightAtoms, isInner ? firstAtom : 0);
    if (isInner) return allColumns;

    const joinType = node.joinType as 'left' | 'semi' | 'anti' | 'mark';
    const innerNames = rightAtoms.reduce((names, atom) => collectVariables(atom, names), new Set<string>());
    const imports = this.#builder.variables
      .slice(0, outerVariableCount)
      .filter(({ name }) => innerNames.has(name));
    const outputs =
      joinType === 'left' ? node.right.schema.map(({ name }) => rightColumns.get(name) as Expression) : [];
    const pattern = { atoms: rightAtoms, outputs };
    const added = this.#builder.createVariables(node, node.left.schema.length, NO_BINDINGS, columns);
    const matched = joinType === 'mark' ? added[0] : this.#builder.createVariable(BOOLEAN);
    for (const [index, output] of outputs.entries())
      if (isNeverNull(output, pattern, this.#builder.dataset))
        this.#builder.substitution.setNullFlag(added[index], matched);
    const canGenerate = joinType === 'semi' && !node.condition && node.keys.length > 0;
    let generator: RelationAtom | undefined;
    const createGenerator = (): RelationAtom => (generator ??= this.#createKeyGenerator(node, keyVariables));
    atoms.push({
      kind: 'subquery',
      joinType,
      pattern,
      imports,
      variables: joinType === 'left' ? added : [],
      matched,
      createGenerator: canGenerate ? createGenerator : undefined,
      after: rightAtoms.some(({ after }) => after) ? atoms.slice(firstAtom) : undefined,
    });
    return columns;
  }

  #createKeyGenerator({ right, keys }: JoinNode, variables: readonly Variable[]): RelationAtom {
    const { atoms, outputs } = this.createPattern(
      right,
      keys.map((key) => key.right),
    );
    const filters = outputs.flatMap((output, index): Atom[] =>
      keys[index].nullsEqual ? [] : [{ kind: 'filter', predicate: createNotNull(output) }],
    );
    const pattern = { atoms: [...atoms, ...filters], outputs };
    return {
      kind: 'relation',
      relation: { kind: 'aggregate', pattern, keyCount: keys.length, calls: [] },
      variables,
    };
  }

  #createAggregate({ input, groupBy, calls: nodeCalls }: AggregateNode): Relation {
    const pattern = this.createPattern(input);
    const getOutput = (name: string): Expression =>
      pattern.outputs[getColumnNames(input.schema).indexOf(name)];
    const outputs = groupBy.map(getOutput);
    const calls = nodeCalls.map(({ func, column, distinct, orderBy = [] }): Call => {
      let operands = [...(column === undefined ? [] : [column]), ...orderBy.map((key) => key.column)].map(
        getOutput,
      );
      // A count depends only on whether its argument is NULL, so the argument need not be enumerated.
      if (func === 'count' && operands.length === 1)
        operands = isNeverNull(operands[0], pattern, this.#builder.dataset)
          ? []
          : [this.#builder.substitution.reduceToNullFlag(operands[0])];
      return { func, distinct, orderBy, columns: operands.map((operand) => outputs.push(operand) - 1) };
    });
    return { kind: 'aggregate', pattern: { atoms: pattern.atoms, outputs }, keyCount: groupBy.length, calls };
  }
}

function selectBindings(bindings: ColumnBindings, node: PlanNode): ColumnBindings {
  return new Map([...bindings].filter(([name]) => hasColumn(node, name)));
}

function countTerms(expression: Expression): number {
  return getOperands(expression).reduce((count, operand) => count + countTerms(operand), 1);
}
