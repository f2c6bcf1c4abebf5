import { getGraph } from '../../catalog/dataset.ts';
import { collectReferencedColumns, getConjuncts } from '../../plan/expression.ts';
import type { JoinNode, PlanNode } from '../../plan/nodes.ts';
import type { OptimizerContext } from '../context.ts';
import { getOutputName } from '../expand-outputs.ts';
import { listTableKeys } from './constraints.ts';

/** Bounds the work on a plan whose shared nodes unfold into a large tree. */
const MAX_VISITED_NODES = 200;

/** Attributes are numbers: one for each column, and one for the identity of a row. */
interface Attributes {
  readonly columns: ReadonlyMap<string, number>;
  readonly row: number;
}

type Dependency = readonly [determinants: readonly number[], dependents: readonly number[]];

/** The functional dependencies among the columns of one node, under grouping equality: NULL equals NULL. */
export class FunctionalDependencies {
  readonly #context: OptimizerContext;
  readonly #dependencies: Dependency[] = [];
  readonly #root: Attributes;
  readonly #budget: { nodeCount: number };
  #attributeCount = 0;

  constructor(node: PlanNode, context: OptimizerContext, budget = { nodeCount: MAX_VISITED_NODES }) {
    this.#context = context;
    this.#budget = budget;
    this.#root = this.#derive(node);
  }

  /** Whether no two rows are equal in `names`. */
  isUnique(names: readonly string[]): boolean {
    return this.#computeClosure(names).has(this.#root.row);
  }

  /** Whether rows that are equal in `names` are equal in `dependentNames`. */
  determines(names: readonly string[], dependentNames: readonly string[]): boolean {
    const closure = this.#computeClosure(names);
    return getAttributes(this.#root, dependentNames).every((attribute) => closure.has(attribute));
  }

  #computeClosure(names: readonly string[]): Set<number> {
    const closure = new Set(getAttributes(this.#root, names));
    for (let previousSize = -1; previousSize < closure.size; ) {
      previousSize = closure.size;
      for (const [determinants, dependents] of this.#dependencies)
        if (determinants.every((attribute) => closure.has(attribute)))
          for (const attribute of dependents) closure.add(attribute);
    }
    return closure;
  }

  #add(determinants: readonly number[], ...dependents: number[]): void {
    this.#dependencies.push([determinants, dependents]);
  }

  /** Allocates the attributes of `node`, except for the columns that it takes from `inputs`. */
  #allocate(node: PlanNode, inputs: readonly Attributes[] = [], row = this.#attributeCount++): Attributes {
    const columns = new Map<string, number>();
    for (const { name } of node.schema)
      columns.set(
        name,
        inputs[0]?.columns.get(name) ?? inputs[1]?.columns.get(name) ?? this.#attributeCount++,
      );
    this.#add([row], ...columns.values(), ...inputs.map((input) => input.row));
    return { columns, row };
  }

  #derive(node: PlanNode): Attributes {
    if (--this.#budget.nodeCount < 0) return this.#allocate(node);
    switch (node.kind) {
      case 'scan':
      case 'traversal': {
        const output = this.#allocate(node);
        const keys =
          node.kind === 'scan'
            ? listTableKeys(node.table, this.#context)
            : [[getGraph(this.#context.dataset, node.graph).key]];
        for (const key of keys)
          if (
            key.every(
              (name) => output.columns.has(name) && (node.kind === 'scan' || name !== node.distanceAs),
            )
          )
            this.#add(getAttributes(output, key), output.row);
        return output;
      }
      case 'filter': {
        const input = this.#derive(node.input);
        for (const conjunct of getConjuncts(node.predicate)) {
          if (conjunct.kind !== 'compare' || conjunct.operator !== '=') continue;
          for (const [column, value] of [
            [conjunct.left, conjunct.right],
            [conjunct.right, conjunct.left],
          ])
            if (column.kind === 'column')
              this.#add(
                getAttributes(input, collectReferencedColumns(value)),
                ...getAttributes(input, [column.name]),
              );
        }
        return input;
      }
      case 'project': {
        const input = this.#derive(node.input);
        const columns = new Map<string, number>();
        node.expressions.forEach((expression, index) => {
          const sources = getAttributes(input, collectReferencedColumns(expression));
          const attribute = expression.kind === 'column' ? sources[0] : this.#attributeCount++;
          if (expression.kind !== 'column') this.#add(sources, attribute);
          columns.set(node.schema[index].name, attribute);
        });
        return { columns, row: input.row };
      }
      case 'aggregate': {
        // The input's dependencies hold for one representative row of each group.
        const input = this.#derive(node.input);
        const columns = new Map(node.groupBy.map((name) => [name, input.columns.get(name) as number]));
        const output = this.#allocate(node, [{ columns, row: input.row }]);
        this.#add([...columns.values()], output.row);
        return output;
      }
      case 'sort':
      case 'window': {
        const input = this.#derive(node.input);
        const output = this.#allocate(node, [input], input.row);
        if (node.kind === 'sort' && node.limit === 1) this.#add([], output.row);
        return output;
      }
      case 'unnest':
        return this.#allocate(node, [this.#derive(node.input)]);
      case 'expand': {
        const input = this.#derive(node.input);
        const output = this.#allocate(node, [input]);
        const end = node.end ?? getOutputName(node, 'end');
        if (end !== undefined && (node.mode === 'shortest' || node.mode === 'cheapest'))
          this.#add([input.row, ...getAttributes(output, [end])], output.row);
        return output;
      }
      case 'join':
        return this.#deriveJoin(node);
      case 'values':
      case 'input':
      case 'union':
      case 'undirected': {
        const output = this.#allocate(node);
        if (node.kind === 'values' && node.rows.length <= 1) this.#add([], output.row);
        return output;
      }
    }
  }

  #deriveJoin(node: JoinNode): Attributes {
    const { joinType, keys } = node;
    if (joinType === 'full') return this.#allocate(node);
    const [side, otherSide] =
      joinType === 'right' ? (['right', 'left'] as const) : (['left', 'right'] as const);
    const input = this.#derive(node[side]);
    if (joinType === 'inner') {
      const right = this.#derive(node.right);
      const output = this.#allocate(node, [input, right]);
      this.#add([input.row, right.row], output.row);
      for (const key of keys) {
        const [first, second] = getAttributes(output, [key.left, key.right]);
        this.#add([first], second);
        this.#add([second], first);
      }
      return output;
    }
    if (joinType !== 'left' && joinType !== 'right') return this.#allocate(node, [input], input.row);
    // The padded side's own dependencies may not hold for the padding.
    const isLookup = new FunctionalDependencies(node[otherSide], this.#context, this.#budget).isUnique(
      keys.map((key) => key[otherSide]),
    );
    if (!isLookup) return this.#allocate(node, [input]);
    const output = this.#allocate(node, [input], input.row);
    if (!node.condition)
      this.#add(
        getAttributes(
          input,
          keys.map((key) => key[side]),
        ),
        ...getAttributes(
          output,
          node[otherSide].schema.map(({ name }) => name),
        ),
      );
    return output;
  }
}

function getAttributes({ columns }: Attributes, names: Iterable<string>): number[] {
  return Array.from(names, (name) => columns.get(name) as number);
}

export function isUniqueKey(node: PlanNode, names: readonly string[], context: OptimizerContext): boolean {
  return new FunctionalDependencies(node, context).isUnique(names);
}
