import { useEffect, useState } from 'preact/hooks';
import type { ErrorView } from '../messages.ts';
import { extractErrorView, getJson } from './requests.ts';

/** The server's reply for `path`. It is empty while that loads, and never the reply for an earlier path. */
export function useReply<Reply>(path: string): { readonly reply?: Reply; readonly error?: ErrorView } {
  const [loaded, setLoaded] = useState<{ path: string; reply?: Reply; error?: ErrorView }>();
  useEffect(() => {
    let isCurrent = true;
    getJson<Reply>(path).then(
      (reply) => isCurrent && setLoaded({ path, reply }),
      (error: unknown) => isCurrent && setLoaded({ path, error: extractErrorView(error) }),
    );
    return () => {
      isCurrent = false;
    };
  }, [path]);
  return loaded?.path === path ? loaded : {};
}
