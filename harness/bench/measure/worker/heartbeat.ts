import { openSync, readFileSync, rmSync, writeSync } from 'node:fs';

/** The worker's current task, which the parent's watchdog polls. */
export interface Heartbeat {
  readonly count: number;
  /** Absent between tasks. */
  readonly task?: string;
  /** Maximum time until the next heartbeat. */
  readonly limitMs?: number;
}

export type HeartbeatWriter = (task?: string, limitMs?: number) => void;

/** Each heartbeat overwrites the previous one, and is padded to this size so that the file never grows. */
const HEARTBEAT_BYTES = 512;

/** Heartbeats go to a file because an IPC message would wake the parent process during a timed run. */
export function createHeartbeatWriter(file: string, betweenTasksMs: number): HeartbeatWriter {
  const descriptor = openSync(file, 'w');
  // A parent that was killed cannot remove it.
  process.on('disconnect', () => rmSync(file, { force: true }));
  let count = 0;
  return (task, limitMs = betweenTasksMs) => {
    writeSync(
      descriptor,
      `${JSON.stringify({ count: ++count, task, limitMs })}\n`.padEnd(HEARTBEAT_BYTES),
      0,
    );
  };
}

export function readHeartbeat(file: string): Heartbeat {
  try {
    return JSON.parse(readFileSync(file, 'utf8').split('\n')[0]);
  } catch {
    return { count: 0 };
  }
}
