/** A step as passed to a `Display`. `run` reports through `progress`, and returns a short summary. */
export interface DisplayStep {
  readonly title: string;
  run(progress: (message: string) => void): Promise<string>;
}

/** Runs the steps in order, and shows them. */
export type Display = (steps: readonly DisplayStep[]) => Promise<void>;

/** Redrawing competes with the engines for CPU, so it is throttled. */
const REFRESH_MS = { terminal: 500, lines: 10_000 };

export const showNothing: Display = async (steps) => {
  for (const step of steps) await step.run(() => {});
};

/** A live list on a terminal and plain lines elsewhere, on standard error. */
export const showProgress: Display = (steps) => (process.stderr.isTTY ? showList(steps) : showLines(steps));

export function formatDuration(ms: number): string {
  if (ms < 100_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  return ms < 6_000_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

async function showList(steps: readonly DisplayStep[]): Promise<void> {
  const { Listr, ListrLogger, ProcessOutput } = await import('listr2');
  const logger = new ListrLogger<never>({
    useIcons: true,
    processOutput: new ProcessOutput(process.stderr, process.stderr),
  });
  const tasks = steps.map((step) => ({
    title: step.title,
    task: async (_: unknown, task: { title: string }): Promise<void> => {
      task.title = await runWithProgress(step, REFRESH_MS.terminal, (line) => {
        task.title = line;
      });
    },
  }));
  const rendererOptions = { logger, lazy: true, showErrorMessage: false };
  await new Listr(tasks, { forceTTY: true, registerSignalListeners: false, rendererOptions }).run();
}

async function showLines(steps: readonly DisplayStep[]): Promise<void> {
  for (const [index, step] of steps.entries()) {
    const print = (line: string): void =>
      void process.stderr.write(`[${index + 1}/${steps.length}] ${line}\n`);
    print(await runWithProgress(step, REFRESH_MS.lines, print));
  }
}

/** Returns the step's last line. */
async function runWithProgress(
  { title, run }: DisplayStep,
  refreshMs: number,
  show: (line: string) => void,
): Promise<string> {
  const startTime = performance.now();
  let lastShownAt = startTime;
  const summary = await run((message) => {
    if (performance.now() - lastShownAt < refreshMs) return;
    lastShownAt = performance.now();
    show(`${title}: ${message}`);
  });
  return `${title}: ${summary} (${formatDuration(performance.now() - startTime)})`;
}
