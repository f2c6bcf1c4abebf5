import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { getErrorMessage } from '../../common/errors.ts';
import { type RequestLimits, type Session, SourceError } from './source.ts';

export interface HttpResponse {
  readonly url: string;
  readonly headers: Headers;
  readonly text: string;
  readonly ms: number;
}

const MAX_REDIRECTS = 5;
const INITIAL_BACKOFF_MS = 100;
const RETRYABLE_STATUSES = [408, 429, 500, 502, 503, 504];
const TOO_LARGE_STATUSES = [413, 414];

/** HTTP client for one member, which enforces `RequestLimits`. All federation requests use it. */
export class MemberHttpClient {
  readonly member: string;
  readonly address: URL;
  latencyMs = Infinity;
  readonly #limits: RequestLimits;
  readonly #addresses: readonly URL[];
  readonly #limitConcurrency: LimitFunction;

  /** `addresses` are those of all members. Nothing outside them is contacted. */
  constructor(member: string, address: URL, addresses: readonly URL[], limits: RequestLimits) {
    this.member = member;
    this.address = address;
    this.#addresses = addresses;
    this.#limits = limits;
    this.#limitConcurrency = pLimit(limits.parallelRequests);
  }

  /** Whether `url` is a member's address, with any query string, or lies below one. */
  isMemberUrl(url: string): boolean {
    if (!URL.canParse(url)) return false;
    const { origin, pathname } = new URL(url);
    return this.#addresses.some(
      (address) =>
        address.origin === origin && `${pathname}/`.startsWith(address.pathname.replace(/\/?$/, '/')),
    );
  }

  /** Sends a GET, or a POST of `form`. The body is buffered, so a retry never repeats a row. */
  send(url: string, accept: string, session: Session, form?: URLSearchParams): Promise<HttpResponse> {
    return this.#limitConcurrency(async () => {
      const { retries, timeoutMs } = this.#limits;
      for (let attempt = 0; ; attempt++) {
        const outcome = await this.#sendOnce(url, accept, session, form);
        if ('text' in outcome) return outcome;
        const { reason, pauseMs = INITIAL_BACKOFF_MS * 2 ** attempt } = outcome;
        if (outcome.pauseMs && pauseMs > timeoutMs)
          throw this.createError(
            `${reason}, and asks to wait ${Math.ceil(pauseMs / 1000)} s, which is longer than the timeout`,
          );
        if (attempt >= retries)
          throw this.createError(`${reason}${attempt > 0 ? ` (the last of ${attempt + 1} attempts)` : ''}`);
        await sleep(pauseMs, undefined, { signal: session.signal });
      }
    });
  }

  createError(reason: string, code?: string, suggestion?: string): SourceError {
    return new SourceError(this.member, reason, code, suggestion);
  }

  /** Returns the response or a retryable error. Throws any other error. */
  async #sendOnce(
    initialUrl: string,
    accept: string,
    session: Session,
    form?: URLSearchParams,
  ): Promise<HttpResponse | { reason: string; pauseMs?: number }> {
    const { timeoutMs } = this.#limits;
    const controller = new AbortController();
    const abortRequest = (): void => controller.abort();
    const timer = setTimeout(abortRequest, timeoutMs);
    session.signal.addEventListener('abort', abortRequest);
    // The first use loads Node's HTTP client, which is no part of a member's latency.
    const requestHeaders = new Headers({ accept, 'user-agent': 'hifun-bench' });
    const startTime = performance.now();
    try {
      let [url, body] = [initialUrl, form];
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        this.#checkAndCountRequest(url, session);
        const { signal } = controller;
        const response = await fetch(url, {
          method: body ? 'POST' : 'GET',
          body,
          headers: requestHeaders,
          redirect: 'manual',
          signal,
        });
        const { status, headers } = response;
        const text = await response.text();
        const location = headers.get('location');
        if (status >= 300 && status < 400 && location) {
          url = new URL(location, url).href;
          if (status === 303) body = undefined;
          continue;
        }
        const ms = performance.now() - startTime;
        if (status === 200) {
          this.latencyMs = Math.min(this.latencyMs, ms);
          return { url, headers, text, ms };
        }
        const reason = `answered HTTP ${status} ${JSON.stringify(text.slice(0, 200))}`;
        if (RETRYABLE_STATUSES.includes(status)) return { reason, pauseMs: parseRetryAfterMs(headers) };
        throw this.createError(reason, TOO_LARGE_STATUSES.includes(status) ? 'request_too_large' : undefined);
      }
      throw this.createError(`redirects more than ${MAX_REDIRECTS} times`);
    } catch (error) {
      session.signal.throwIfAborted();
      if (error instanceof SourceError) throw error;
      if (controller.signal.aborted) return { reason: `did not answer within ${timeoutMs} ms` };
      return {
        reason: `failed: ${getErrorMessage((error as Error).cause ?? error) || getErrorMessage(error)}`,
      };
    } finally {
      clearTimeout(timer);
      session.signal.removeEventListener('abort', abortRequest);
    }
  }

  #checkAndCountRequest(url: string, { requests, signal }: Session): void {
    signal.throwIfAborted();
    if (!this.isMemberUrl(url)) {
      throw this.createError(
        `leads to ${url}, which is outside the federation`,
        'not_a_member',
        'If it has moved, give its new address in the federation file.',
      );
    }
    const requestCount = requests.get(this.member) ?? 0;
    if (requestCount >= this.#limits.maxRequests) {
      throw this.createError(
        `would get more than ${requestCount} requests`,
        'too_many_requests',
        'Narrow the query, or raise --max-requests.',
      );
    }
    requests.set(this.member, requestCount + 1);
  }
}

/** Retry-After holds either seconds or an HTTP date. */
function parseRetryAfterMs(headers: Headers): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const ms = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
