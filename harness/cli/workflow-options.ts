import type { WorkflowOptions } from '../bench/workflow/run-workflow.ts';

const MAX_LISTED_ITEMS = 20;

export function formatItemList(heading: string, items: readonly string[]): string {
  const overflowLines =
    items.length > MAX_LISTED_ITEMS ? [`and ${items.length - MAX_LISTED_ITEMS} more`] : [];
  return [heading, ...items.slice(0, MAX_LISTED_ITEMS), ...overflowLines].join('\n  ');
}

/** A commander argument parser that collects the values of a repeatable option. */
export function collectRepeatedOption(value: string, previousValues: readonly string[] = []): string[] {
  return [...previousValues, value];
}

/** Runs `work` with a progress display, and aborts it gracefully on Ctrl-C. A second Ctrl-C exits immediately. */
export async function withTerminalProgress<Result>(
  work: (options: WorkflowOptions) => Promise<Result>,
): Promise<Result> {
  const { InterruptedError } = await import('../bench/workflow/workflow-errors.ts');
  const { showProgress } = await import('../bench/workflow/progress.ts');
  const controller = new AbortController();
  const interrupt = (): void => {
    if (controller.signal.aborted) process.exit(controller.signal.reason.exitCode);
    controller.abort(new InterruptedError());
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, interrupt);
  // Ignore SIGXFSZ: at the file size limit, the failing write gives a clearer error than the signal.
  process.on('SIGXFSZ', () => {});
  const onWarning = (message: string): void => void process.stderr.write(`warning: ${message}\n`);
  return work({ signal: controller.signal, display: showProgress, onWarning });
}
