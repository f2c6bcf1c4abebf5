import type { Command } from 'commander';

export function register(program: Command): void {
  program
    .command('clean')
    .description('remove the containers and networks that a killed run left behind')
    .option('--dry-run', 'list them, and remove nothing')
    .option('--elsewhere', 'also those started from another machine or container, whose run cannot be seen')
    .action(runClean);
}

async function runClean({ dryRun, elsewhere }: { dryRun?: boolean; elsewhere?: boolean }): Promise<void> {
  const { connectDaemon } = await import('../../docker/daemon.ts');
  const { listManagedResources, removeManagedResources } = await import('../../docker/ownership.ts');
  const resources = await listManagedResources((await connectDaemon()).docker);
  const orphans = resources.filter(({ owner }) => owner === 'gone' || (elsewhere && owner === 'elsewhere'));
  if (!dryRun) await removeManagedResources(orphans);
  for (const resource of resources) {
    const description = `the ${resource.kind} ${resource.name}`;
    if (orphans.includes(resource)) console.log(`${dryRun ? 'Would remove' : 'Removed'} ${description}.`);
    else if (resource.owner === 'alive') console.log(`Kept ${description}: its run is still going.`);
    else console.log(`Kept ${description}: it was started elsewhere, and --elsewhere removes it.`);
  }
  if (orphans.length === 0) console.log('Nothing was left behind.');
}
