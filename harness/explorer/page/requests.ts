import type { ErrorView, JobEvent, JobRequest } from '../messages.ts';
import { Observable } from './observable.ts';

const UNREACHABLE: ErrorView = {
  code: 'unreachable',
  message:
    'The server does not answer. If `hifun serve` has stopped, start it and open the address that it prints.',
};

/** Set while the server is unreachable or rejects the token. */
export const connectionError = new Observable<ErrorView | undefined>(undefined);

class ApiError extends Error {
  readonly errorView: ErrorView;

  constructor(errorView: ErrorView) {
    super(errorView.message);
    this.errorView = errorView;
  }
}

export function extractErrorView(error: unknown): ErrorView {
  return error instanceof ApiError ? error.errorView : UNREACHABLE;
}

export function isConnectionError({ code }: ErrorView): boolean {
  return code === 'unreachable' || code === 'unauthorized';
}

export async function getJson<Reply>(path: string): Promise<Reply> {
  return (await sendRequest(path)).json();
}

export async function postJson<Reply>(path: string, body: object): Promise<Reply> {
  return (await sendRequest(path, body)).json();
}

/** Aborting the signal closes the connection, which is what cancels the job. */
export async function* streamJobEvents(request: JobRequest, signal: AbortSignal): AsyncGenerator<JobEvent> {
  const { body } = await sendRequest('job', request, signal);
  const reader = (body as NonNullable<Response['body']>).pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = `${partialLine}${chunk.value}`.split('\n');
    partialLine = lines.pop() as string;
    for (const line of lines) yield JSON.parse(line);
  }
}

/** A GET request, or with `body` a POST request. */
async function sendRequest(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const token = /^#token=(\w+)/.exec(location.hash)?.[1] ?? '';
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  try {
    const response = await fetch(`/api/${path}`, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) throw new ApiError((await response.json()).error ?? UNREACHABLE);
    connectionError.value = undefined;
    return response;
  } catch (error) {
    const errorView = extractErrorView(error);
    if (!signal?.aborted) connectionError.value = isConnectionError(errorView) ? errorView : undefined;
    throw error;
  }
}
