import { createSeededRandom, type Random } from '../../../common/random.ts';
import { createEvaluator, type Evaluator } from '../../../execution/evaluate.ts';
import { collectReferencedColumns } from '../../../plan/expression.ts';
import {
  type ChangeStream,
  createNullRow,
  getColumnIndexes,
  type Row,
  type Sink,
  StatefulOperator,
} from '../operators/change-stream.ts';
import type { Dictionary } from '../store/dictionary.ts';
import { NO_ROW } from '../store/row-index.ts';
import { RowStore } from '../store/row-store.ts';
import type { Field, JoinGraph } from './join-graph.ts';
import { type JoinMove, JoinOrders } from './orders.ts';
import { type Alias, JoinSearch, type Probe, type Step } from './search.ts';

export interface JoinOptions {
  /** A static order: each step binds the adjacent alias that comes first here. Aliases count from 0, in query order. */
  readonly joinOrder?: readonly number[];
}

interface FieldLocation {
  readonly alias: Alias;
  readonly column: number;
}

const SEARCHES_PER_RANDOM_ORDER = 100_000;

/**
 * An inner join that stores indexes on its inputs and no intermediate results. Each change starts a search from its
 * row. The aliases of one table process a change in sequence, and each sees the old row until it has done so, so a row
 * that joins with itself counts once.
 */
export class MultiJoin extends StatefulOperator implements ChangeStream {
  readonly #fieldLocations = new Map<string, FieldLocation>();
  /** The output fields, in the order of their `getColumnIndex` calls. */
  readonly #outputs: string[] = [];
  readonly #aliases: Alias[] = [];
  readonly #probes: readonly Probe[];
  readonly #conditions: readonly { readonly aliases: number; readonly test: Evaluator<undefined> }[];
  readonly #orders: JoinOrders;
  readonly #joinOrder?: readonly number[];
  readonly #search: JoinSearch;
  readonly #random: Random = createSeededRandom('join orders');
  #searchesLeft = SEARCHES_PER_RANDOM_ORDER;

  constructor(dictionary: Dictionary, graph: JoinGraph<ChangeStream>, { joinOrder }: JoinOptions) {
    super();
    const { inputs, edges, fields } = graph;
    const links = edges.flatMap(({ aliases, columns }) =>
      [0, 1].map((end) => ({
        from: aliases[end],
        to: aliases[1 - end],
        fromPositions: getColumnIndexes(inputs[aliases[end]], columns[end]),
        toPositions: getColumnIndexes(inputs[aliases[1 - end]], columns[1 - end]),
      })),
    );
    for (const [aliasIndex, input] of inputs.entries()) {
      const aliasFields = [...fields].filter(([, { alias }]) => alias === aliasIndex);
      const fieldPositions = aliasFields.map(([, { column }]) => input.getColumnIndex(column));
      const keys = links.flatMap((end) => (end.from === aliasIndex ? end.fromPositions : []));
      const { shared } = input;
      const rows = shared?.rows ?? new RowStore(dictionary, [...new Set([...keys, ...fieldPositions])]);
      const alias = {
        rows,
        shared,
        outputs: Int32Array.of(),
        boundRowId: NO_ROW,
        changeEpoch: 0,
        firstStep: undefined,
      };
      for (const [index, [name]] of aliasFields.entries())
        this.#fieldLocations.set(name, { alias, column: rows.addColumn(fieldPositions[index]) });
      this.#aliases.push(alias);
      input.subscribe((row, weight) => this.#applyChange(aliasIndex, row, weight));
    }
    this.#orders = new JoinOrders(inputs.length, links);
    this.#probes = links.map(({ from, to, fromPositions: aliasFields, toPositions }, link) => ({
      from: this.#aliases[from],
      columns: Int32Array.from(aliasFields, (position) => this.#aliases[from].rows.addColumn(position)),
      column: aliasFields.length === 1 ? this.#aliases[from].rows.addColumn(aliasFields[0]) : -1,
      index: this.#aliases[to].rows.reserveIndex(toPositions),
      degree: this.#orders.degrees[link],
    }));
    const getAlias = (name: string): number => (fields.get(name) as Field).alias;
    this.#conditions = graph.conditions.map((condition) => ({
      aliases: [...collectReferencedColumns(condition)].reduce(
        (bits, name) => bits | (1 << getAlias(name)),
        0,
      ),
      test: createEvaluator<undefined>(condition, (name) => {
        const { alias, column } = this.#fieldLocations.get(name) as FieldLocation;
        return () => alias.rows.getValue(alias.boundRowId, column);
      }),
    }));
    this.#joinOrder = joinOrder;
    this.#search = new JoinSearch(createNullRow(fields.size), !joinOrder);
  }

  getColumnIndex(name: string): number {
    if (!this.#outputs.includes(name)) {
      const { alias, column } = this.#fieldLocations.get(name) as FieldLocation;
      alias.outputs = Int32Array.of(...alias.outputs, column, this.#outputs.push(name) - 1);
    }
    return this.#outputs.indexOf(name);
  }

  replay(sink: Sink): void {
    this.#aliases[0].rows.visit((id, weight) => this.#searchFrom(0, id, weight, sink));
  }

  #applyChange(start: number, row: Row, weight: number): void {
    const alias = this.#aliases[start];
    const { rows, shared } = alias;
    const id = shared ? shared.changingRowId : rows.intern(row);
    this.#searchFrom(start, id, weight, this.emit);
    if (shared) alias.changeEpoch = shared.changeEpoch;
    else rows.addWeightOrRemove(id, weight);
  }

  #searchFrom(start: number, id: number, weight: number, sink: Sink): void {
    const alias = this.#aliases[start];
    let firstStep = alias.firstStep ?? this.#planBestOrder(start);
    if (firstStep === undefined) return;
    if (--this.#searchesLeft === 0) {
      this.#searchesLeft = SEARCHES_PER_RANDOM_ORDER;
      if (!this.#joinOrder)
        firstStep = this.#createSteps([alias], this.#orders.getRandomOrder(start, this.#random));
    }
    alias.boundRowId = id;
    this.#search.run(firstStep, weight, sink);
    if (this.#orders.needsRevision) this.#reviseOrders();
  }

  #reviseOrders(): void {
    this.#orders.revise();
    for (const alias of this.#aliases) alias.firstStep = undefined;
  }

  /** Undefined while a table is empty, as during loading: nothing can match, and the statistics would mislead. */
  #planBestOrder(start: number): Step | undefined {
    const aliases = this.#aliases;
    for (let index = 0; index < aliases.length; index++) if (aliases[index].rows.size === 0) return undefined;
    const order = this.#joinOrder
      ? this.#orders.getRankedOrder(start, this.#joinOrder)
      : this.#orders.getCheapestOrder(start);
    aliases[start].firstStep = this.#createSteps([aliases[start]], order);
    return aliases[start].firstStep;
  }

  /** Also builds the indexes that the steps probe, so an index is maintained only once a search needs it. */
  #createSteps(earlier: readonly Alias[], [move, ...rest]: readonly JoinMove[]): Step {
    const { boundAliases, links, selectivity } = move;
    const alias = this.#aliases[move.alias];
    const isFirst = earlier.length === 1;
    const checks = this.#conditions
      .filter(
        ({ aliases }) =>
          (aliases & ~(boundAliases | (1 << move.alias))) === 0 && (isFirst || aliases & ~boundAliases),
      )
      .map(({ test }) => test);
    const [probe, ...others] = links.map((link) => this.#probes[link]);
    for (const { index } of [probe, ...others]) alias.rows.buildIndex(index);
    const compares = others.some(({ index }) => index !== probe.index);
    const next = rest.length > 0 ? this.#createSteps([...earlier, alias], rest) : undefined;
    return {
      alias,
      boundAliases: earlier,
      probe,
      otherProbes: others,
      comparesKeys: compares,
      checks,
      selectivity,
      next,
    };
  }
}
