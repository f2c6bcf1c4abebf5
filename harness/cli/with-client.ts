import type { OpenedDataset } from '../ingest/opened-dataset.ts';
import { type Client, connect } from '../router/client.ts';
import { getDatasetArguments, printDatasetNotes } from './dataset-flags.ts';
import { type FederationFlags, getFederationOptions } from './federation-flags.ts';
import type { DatasetFlags, RoutingFlags } from './options.ts';

/** Runs `work` with the client that the flags describe. Invalid flags are rejected before any data is read. */
export async function withClient(
  flags: DatasetFlags & RoutingFlags & FederationFlags,
  oneOff: boolean,
  work: (client: Client) => Promise<void>,
): Promise<void> {
  const { source, options } = getDatasetArguments(flags);
  const client = await connect(source, {
    ...flags,
    ...options,
    oneOff,
    federation: getFederationOptions(flags),
  });
  printDatasetNotes(client.dataset as OpenedDataset);
  try {
    await work(client);
  } finally {
    await client.close();
  }
}
