import type { Router } from '../../../router/router.ts';
import type { Strategy } from '../../../router/strategies/strategy.ts';
import type { HeartbeatWriter } from './heartbeat.ts';
import type { WorkerSetup } from './messages.ts';
import type { NativeDatabases } from './native-tasks.ts';

export interface WorkerContext {
  readonly router: Router;
  readonly setup: WorkerSetup;
  readonly writeHeartbeat: HeartbeatWriter;
  /** Present if the protocol has `routeOver`. */
  readonly routedStrategy?: Strategy;
  readonly nativeDatabases: NativeDatabases;
}
