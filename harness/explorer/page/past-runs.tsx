import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PastRun } from '../messages.ts';
import { formatTime } from './components.tsx';
import { useReply } from './use-reply.ts';

/** The newest run is linked in the header, and the list of all is read again whenever it opens. */
export function PastRuns(): JSX.Element {
  const [openCount, setOpenCount] = useState(0);
  const { reply: runs, error } = useReply<PastRun[]>(`runs?${openCount}`);
  const [newest] = runs ?? [];
  return (
    <nav aria-label="Past runs">
      {newest && (
        <a class="latest" href={newest.url} target="_blank" rel="noopener">
          Latest report: {newest.name}
        </a>
      )}
      <button type="button" popovertarget="runs" onClick={() => setOpenCount(openCount + 1)}>
        Past runs
      </button>
      <div id="runs" popover="auto">
        {error && <p role="alert">{error.message}</p>}
        {runs?.length === 0 && (
          <p>
            No runs yet. Make one with <code>hifun run cross-dataset.yaml</code>, or start the server with{' '}
            <code>--runs DIR</code>.
          </p>
        )}
        {runs?.map(({ name, path, measuredAt, url }) => (
          <a key={url} href={url} target="_blank" rel="noopener">
            <b>{name}</b>
            <time>{formatTime(measuredAt)}</time>
            <small>{path}</small>
          </a>
        ))}
      </div>
    </nav>
  );
}
