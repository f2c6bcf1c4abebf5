import { type Dataset, getTable } from '../../../catalog/dataset.ts';
import { createEvaluator } from '../../../execution/evaluate.ts';
import type { Expression } from '../../../plan/expression.ts';
import type { Codes } from '../storage/arrays.ts';
import { type DictionaryData, openDictionary } from '../storage/dictionary.ts';
import {
  type Domain,
  getDomain,
  getKeyColumn,
  isSameDomain,
  type RowSource,
  type Structure,
} from '../storage/structures.ts';
import { matchBound, matchNotNull, type TableAtom } from './pattern.ts';

/** Values of a variable, each as likely as it is among the rows that bind the variable. */
export interface Sample {
  readonly domain: Domain;
  readonly codes: readonly number[];
  /** The column that was sampled, unless it is a key, and its table's size. */
  readonly origin?: { readonly source: RowSource; readonly column: string; readonly rowCount: number };
}

/** Rows of a table that pass its filters. */
export interface RowSample {
  readonly positions: readonly number[];
  /** An estimate for the whole table. */
  readonly rowCount: number;
}

const SAMPLE_SIZE = 256;
/** With fewer passing rows than this, an incomplete sample says less than the catalog does. */
const MIN_PASSING_ROWS = 4;
const GOLDEN_RATIO = 0.6180339887;

/**
 * Measures what the catalog cannot tell: the degrees of the particular vertices that a filter or an edge leads to.
 * A method returns undefined if it needs a structure that is not loaded, and adds that to `missingStructures`.
 */
export class Sampler {
  readonly missingStructures: Structure[] = [];
  readonly #dataset: Dataset;
  readonly #getLoaded: (structure: Structure) => object | undefined;

  constructor(dataset: Dataset, getLoaded: (structure: Structure) => object | undefined) {
    this.#dataset = dataset;
    this.#getLoaded = getLoaded;
  }

  /** `selectivePredicate` is an equality among `predicates`, whose index gives the candidates. */
  sampleRows(
    atom: TableAtom,
    predicates: readonly Expression[],
    selectivePredicate?: Expression,
  ): RowSample | undefined {
    const test = this.#createRowTest(atom, predicates);
    const candidates = this.#findCandidates(atom, selectivePredicate);
    if (!test || !candidates) return undefined;
    const { count, getPosition } = candidates;
    const size = Math.min(count, SAMPLE_SIZE);
    // One row from each stratum, at an offset that does not resonate with periodic data.
    const positions = Array.from({ length: size }, (_, index) =>
      getPosition(
        size === count ? index : Math.floor(((index + ((index * GOLDEN_RATIO) % 1)) * count) / size),
      ),
    ).filter(test);
    if (positions.length < (size === count ? 1 : MIN_PASSING_ROWS)) return undefined;
    return { positions, rowCount: (count * positions.length) / size };
  }

  sampleColumn(atom: TableAtom, column: string, { positions }: RowSample): Sample | undefined {
    const domain = getDomain(this.#dataset, atom.source.table, column);
    if (this.#isPosition(atom, column)) return { domain, codes: positions };
    const codes = this.#getCodes(atom, column);
    return (
      codes && {
        domain,
        origin: { source: atom.source, column, rowCount: codes.length },
        codes: positions.map((position) => codes[position]).filter((code) => code >= 0),
      }
    );
  }

  /** The mean number of rows of `source` that have a value of `sample` in `column`, which is not the key. */
  measureDegree(source: RowSource, column: string, sample: Sample): number | undefined {
    if (!this.#canMatch(source, column, sample)) return undefined;
    const offsets = this.#require<Codes>({ kind: 'offsets', source, column });
    return (
      offsets &&
      (0.5 + sample.codes.reduce((total, code) => total + offsets[code + 2] - offsets[code + 1], 0)) /
        sample.codes.length
    );
  }

  /** The fraction of the rows with the keys in `sample` that pass `predicates`. */
  measurePassFraction(
    atom: TableAtom,
    column: string,
    sample: Sample,
    predicates: readonly Expression[],
  ): number | undefined {
    const test = this.#canMatch(atom.source, column, sample) && this.#createRowTest(atom, predicates);
    const passingCount = test ? sample.codes.filter(test).length : 0;
    return passingCount >= Math.min(MIN_PASSING_ROWS, sample.codes.length || 1)
      ? passingCount / sample.codes.length
      : undefined;
  }

  #canMatch({ table }: RowSource, column: string, { domain, codes }: Sample): boolean {
    return codes.length > 0 && isSameDomain(domain, getDomain(this.#dataset, table, column));
  }

  #isPosition({ source }: TableAtom, column: string): boolean {
    return !source.undirected && column === getKeyColumn(getTable(this.#dataset, source.table));
  }

  #findCandidates(
    atom: TableAtom,
    predicate?: Expression,
  ): { readonly count: number; readonly getPosition: (index: number) => number } | undefined {
    const { source } = atom;
    for (const [column, { name }] of predicate ? atom.variables : []) {
      const constant = matchBound(predicate as Expression, name)?.right;
      if (!constant || !('value' in constant)) continue;
      const dictionary = this.#require<DictionaryData>({
        kind: 'dictionary',
        domain: getDomain(this.#dataset, source.table, column),
      });
      const code = dictionary ? openDictionary(dictionary).encode(constant.value) : -1;
      if (this.#isPosition(atom, column)) return code < 0 ? undefined : { count: 1, getPosition: () => code };
      const offsets = this.#require<Codes>({ kind: 'offsets', source, column });
      const positions = this.#require<Codes>({ kind: 'positions', source, order: [column] });
      if (code < 0 || !offsets || !positions) return undefined;
      return {
        count: offsets[code + 2] - offsets[code + 1],
        getPosition: (index) => positions[offsets[code + 1] + index],
      };
    }
    const count = source.undirected
      ? this.#getCodes(atom, source.undirected[0])?.length
      : getTable(this.#dataset, source.table).rowCount;
    return count === undefined ? undefined : { count, getPosition: (index) => index };
  }

  #createRowTest(
    atom: TableAtom,
    predicates: readonly Expression[],
  ): ((position: number) => boolean) | undefined {
    let isComplete = true;
    const evaluators = predicates.map((predicate) =>
      createEvaluator<number>(predicate, (name) => {
        const [column] = [...atom.variables].find(([, variable]) => variable.name === name) as [
          string,
          unknown,
        ];
        const codes = this.#isPosition(atom, column) ? null : this.#getCodes(atom, column);
        const getCode = (position: number): number => (codes ? codes[position] : position);
        isComplete &&= codes !== undefined;
        if (matchNotNull(predicate)) return (position) => (getCode(position) < 0 ? null : true);
        const data = this.#require<DictionaryData>({
          kind: 'dictionary',
          domain: getDomain(this.#dataset, atom.source.table, column),
        });
        const dictionary = data && openDictionary(data);
        isComplete &&= dictionary !== undefined;
        return (position) => dictionary?.decode(getCode(position)) ?? null;
      }),
    );
    return isComplete ? (position) => evaluators.every((evaluate) => evaluate(position) === true) : undefined;
  }

  #getCodes({ source }: TableAtom, column: string): Codes | undefined {
    return this.#require({ kind: 'codes', source, order: [], column });
  }

  #require<Data>(structure: Structure): Data | undefined {
    const data = this.#getLoaded(structure);
    if (!data) this.missingStructures.push(structure);
    return data as Data | undefined;
  }
}
