/** Resolves once `message` is sent, or the parent has disconnected. */
export function sendToParent(message: unknown): Promise<void> {
  return new Promise((resolve) => process.send?.(message, () => resolve()));
}

/**
 * The child's side of a `ChildProcess`. Replies to each request with the result of `handleRequest`, unless that is
 * undefined. When the parent disconnects or dies, it calls `close` and exits.
 */
export function serveParent<Request>(
  handleRequest: (request: Request) => unknown,
  close?: () => unknown,
): void {
  // Ctrl-C signals the whole process group. Ignore it, so that the parent controls shutdown and does not see a crash.
  process.on('SIGINT', () => {});
  process.on('message', async (request: Request) => {
    const reply = await handleRequest(request);
    if (reply !== undefined) await sendToParent(reply);
  });
  process.on('disconnect', () => Promise.resolve(close?.()).finally(() => process.exit()));
}
