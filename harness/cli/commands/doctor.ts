import type { Command } from 'commander';
import { addPluginOption } from '../options.ts';

export function register(program: Command): void {
  addPluginOption(program.command('doctor'))
    .description('say what is missing on this machine, and how to get it')
    .option('--containers', 'fail unless the engines that need Docker can run too')
    .action(async ({ containers, plugins }: { containers?: boolean; plugins?: string[] }) => {
      const { runDiagnostics } = await import('../doctor/diagnostics.ts');
      const { loadRegistry } = await import('../../router/registry.ts');
      const findings = await runDiagnostics(await loadRegistry(plugins));
      const width = Math.max(...findings.map(({ subject }) => subject.length));
      for (const { status, subject, detail } of findings)
        console.log(`${status.padEnd('missing'.length)}  ${subject.padEnd(width)}  ${detail}`);
      const hasFailure = findings.some(
        ({ status }) => status === 'broken' || (containers && status === 'missing'),
      );
      if (hasFailure) process.exitCode = 1;
    });
}
