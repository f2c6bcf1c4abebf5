/** Thrown when the reader has closed standard output. The command exits without a message. */
export class OutputClosedError extends Error {}

/** Writes to standard output, with backpressure, so that a slow reader does not cause unbounded buffering. */
export function print(text: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(new OutputClosedError(error.message)) : resolve()));
  });
}
