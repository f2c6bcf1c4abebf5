// Spawned synchronously by an exit handler, which can wait for a child process but not for a promise.
import { connectDaemon } from './daemon.ts';
import { listManagedResources, removeManagedResources } from './ownership.ts';

const { docker } = await connectDaemon();
await removeManagedResources(await listManagedResources(docker, process.argv[2]));
