import type { EditorInput, JobRequest } from '../messages.ts';
import { Observable } from './observable.ts';

interface CurrentQuery extends EditorInput {
  /** The ids in `text`, as of its last check. */
  readonly queryIds: readonly string[];
}

/** What the editor would run now. */
export const currentQuery = new Observable<CurrentQuery>({ text: '', queryIds: [] });

/** Lists the inputs that differ between `request` and the `current` state. If none do, its results are current. */
export function listChangedInputs(
  request: JobRequest,
  current: CurrentQuery & Pick<JobRequest, 'dataset' | 'routing'>,
): string[] {
  if (request.dataset !== current.dataset) return ['dataset'];
  const { queryIds } = current;
  const resolveId = (id?: string): string | undefined =>
    queryIds.length === 0 || queryIds.some((candidate) => candidate === id) ? id : queryIds[0];
  const hasQueryChanged =
    request.text !== current.text ||
    request.language !== current.language ||
    resolveId(request.queryId) !== resolveId(current.queryId);
  const haveParametersChanged = JSON.stringify(request.parameters) !== JSON.stringify(current.parameters);
  // A progressive run does not use the routing.
  const hasRoutingChanged = request.action !== 'progressive' && request.routing !== current.routing;
  return [
    ...(hasQueryChanged ? ['query'] : []),
    ...(haveParametersChanged && !hasQueryChanged ? ['parameter values'] : []),
    ...(hasRoutingChanged ? ['routing'] : []),
  ];
}
