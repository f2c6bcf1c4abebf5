import { getErrorMessage } from '../../common/errors.ts';
import { getLanguageSpellings } from '../literals.ts';
import { mergeStreams, type RowStream } from '../streams.ts';
import { isBlank, isLiteral, isVariable, RDF, type Row, type Term, type Triple, toJson } from '../terms.ts';
import { type Dialect, STANDARD_DIALECT } from './dialect.ts';
import { type FragmentPage, HYDRA, parseFragmentPage } from './fragment-page.ts';
import type { MemberHttpClient } from './member-http-client.ts';
import {
  matchTriples,
  type PerformanceProfile,
  type Session,
  type Source,
  type Statistics,
  substituteVariables,
} from './source.ts';

const ACCEPT = 'application/trig, application/n-quads;q=0.9, text/turtle;q=0.5, application/n-triples;q=0.4';
const DEFAULT_PAGE_SIZE = 100;

/** The search form: an address, and its parameter for each position of a triple. */
interface SearchForm {
  readonly address: string;
  readonly parameters: readonly string[];
}

let serverCount = 0;

/** A Triple Pattern Fragments server. */
export class FragmentsSource implements Source {
  readonly kind = 'Triple Pattern Fragments';
  readonly name: string;
  readonly #httpClient: MemberHttpClient;
  /** Paging only works if a server keeps its blank nodes' labels from one page to the next. */
  readonly #scope = `t${serverCount++}_`;
  #form?: SearchForm;
  #pageSize = DEFAULT_PAGE_SIZE;

  constructor(httpClient: MemberHttpClient) {
    this.name = httpClient.member;
    this.#httpClient = httpClient;
  }

  getProfile(): PerformanceProfile {
    return { latencyMs: this.#httpClient.latencyMs, keysPerRequest: 1, rowsPerRequest: this.#pageSize };
  }

  getDialect(): Dialect {
    return STANDARD_DIALECT;
  }

  async probe(patterns: readonly Triple[], session: Session): Promise<Statistics[]> {
    this.#form ??= this.#parseSearchForm(await this.#fetchPage(this.#httpClient.address.href, session));
    return Promise.all(
      patterns.map(async (pattern) => {
        const pages = await Promise.all(this.#getUrls(pattern).map((url) => this.#fetchPage(url, session)));
        const counts = pages.map(({ data, nextUrl, estimatedCount = 0 }) =>
          Math.max(estimatedCount, data.length + (nextUrl ? 1 : 0)),
        );
        return { rows: counts.reduce((sum, count) => sum + count) };
      }),
    );
  }

  match(pattern: Triple, keys: readonly Row[] = [{}], session: Session): RowStream {
    const isForeign = (term: Term): boolean => isBlank(term) && !term.startsWith(`_:${this.#scope}`);
    const boundPatterns = keys.map((key) => substituteVariables(pattern, key));
    const matchablePatterns = boundPatterns.filter(
      (triple) => !triple.some(isForeign) && !triple.slice(0, 2).some(isLiteral),
    );
    const urls = new Set(matchablePatterns.flatMap((triple) => this.#getUrls(triple)));
    return mergeStreams([...urls].map((url) => this.#fetchPages(url, pattern, session)));
  }

  async *#fetchPages(firstUrl: string, pattern: Triple, session: Session): RowStream {
    const visited = new Set<string>();
    let tripleCount = 0;
    for (let url: string | undefined = firstUrl; url; ) {
      if (visited.has(url)) throw this.#httpClient.createError(`links back to its page ${url}`);
      visited.add(url);
      const page: FragmentPage = await this.#fetchPage(url, session);
      tripleCount += page.data.length;
      if (await this.#isTruncated(page, tripleCount, session))
        throw this.#httpClient.createError(
          `cut its answer off after ${tripleCount} of ${page.estimatedCount} triples`,
          'truncated',
        );
      yield matchTriples(pattern, page.data);
      url = page.nextUrl;
    }
  }

  /**
   * A fragment ends at the page without a next link, and its count is only an estimate. The link is taken to be missing
   * only if the page is full, `tripleCount` is below the count, and the server counts exactly.
   */
  async #isTruncated(page: FragmentPage, tripleCount: number, session: Session): Promise<boolean> {
    const { data, nextUrl, estimatedCount = 0, pageSize = Infinity } = page;
    if (nextUrl || data.length < pageSize || tripleCount >= estimatedCount) return false;
    const sample = await this.#fetchPage(this.#buildUrl(data[0]), session);
    return sample.nextUrl === undefined && sample.estimatedCount === sample.data.length;
  }

  /** A server may compare language tags in the case in which it stores them. */
  #getUrls([subject, predicate, object]: Triple): string[] {
    return getLanguageSpellings(object).map((spelling) => this.#buildUrl([subject, predicate, spelling]));
  }

  #buildUrl(pattern: Triple): string {
    const { address, parameters } = this.#form as SearchForm;
    const fields = pattern.flatMap((term, position) => {
      if (isVariable(term) || isBlank(term)) return [];
      const { value, datatype, 'xml:lang': language } = toJson(term);
      const text = isLiteral(term)
        ? `"${value}"${language ? `@${language}` : datatype ? `^^${datatype}` : ''}`
        : value;
      return `${parameters[position]}=${encodeURIComponent(text)}`;
    });
    return fields.length === 0
      ? address
      : `${address}${address.includes('?') ? '&' : '?'}${fields.join('&')}`;
  }

  #parseSearchForm({ metadata: controls, searchForm: form }: FragmentPage): SearchForm {
    const mappings = form ? controls.getObjects(form.node, `<${HYDRA}mapping>`) : [];
    const parameters = ['subject', 'predicate', 'object'].flatMap((position) => {
      const mapping = mappings.find((node) =>
        controls.getObjects(node, `<${HYDRA}property>`).includes(`<${RDF}${position}>`),
      );
      return mapping ? controls.getObjects(mapping, `<${HYDRA}variable>`).slice(0, 1) : [];
    });
    const address = form && /^([^{]*)\{[?&][^{}]*\}$/.exec(form.template)?.[1];
    if (!address || parameters.length < 3)
      throw this.#httpClient.createError('shows no search form for triple patterns');
    return { address, parameters: parameters.map((term) => toJson(term).value) };
  }

  async #fetchPage(requestUrl: string, session: Session): Promise<FragmentPage> {
    const { url, text, headers } = await this.#httpClient.send(requestUrl, ACCEPT, session);
    let page: FragmentPage;
    try {
      page = parseFragmentPage(text, url, this.#scope);
    } catch (error) {
      throw this.#httpClient.createError(
        `gave no complete RDF (${headers.get('content-type')}): ${getErrorMessage(error)}`,
      );
    }
    if (page.estimatedCount === undefined && !page.nextUrl)
      throw this.#httpClient.createError('gave a page without a count, which is no whole fragment');
    this.#pageSize = page.pageSize ?? (page.nextUrl ? page.data.length || this.#pageSize : this.#pageSize);
    return page;
  }
}
