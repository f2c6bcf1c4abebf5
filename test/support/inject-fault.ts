// Preloaded into the measuring worker through NODE_OPTIONS. HIFUN_TEST_FAULT names the fault to inject.
import { register } from 'node:module';

const fault = process.env.HIFUN_TEST_FAULT;
const toDataUrl = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
const walkUrl = new URL('../../harness/plan/walk.ts', import.meta.url).href;

/** Makes the module `importer` load `name` as a rule that removes every node of `kind`. */
function replaceRule(importer: string, file: string, name: string, kind: string) {
  const rule = toDataUrl(`import { rewritePlan } from '${walkUrl}';
    export const ${name} = (plan) => rewritePlan(plan, (node) => (node.kind === '${kind}' ? node.input : node));`);
  register(
    toDataUrl(`export const resolve = (specifier, context, next) =>
      specifier.endsWith('${file}') && context.parentURL.includes('${importer}')
        ? { url: ${JSON.stringify(rule)}, shortCircuit: true }
        : next(specifier, context);`),
  );
}

if (fault === 'drop-filters') replaceRule('/optimize.ts', '/predicate-pushdown.ts', 'pushFilters', 'filter');
// The optimizer discards the result of a rule that removes the root sort, so this fault replaces `optimize` itself.
if (fault === 'drop-sorts') replaceRule('/router/analyze.ts', '/optimize.ts', 'optimize', 'sort');
if (fault === 'sql-compiler-rule')
  replaceRule('/sql/compile.ts', '/semi-join-reduction.ts', 'applySemiJoinReduction', 'filter');

if (fault === 'engine-fails' || fault === 'check-fails') {
  const { Router } = await import('../../harness/router/router.ts');
  const { execute, runUnoptimized } = Router.prototype;
  Router.prototype.execute = function (stage, ...rest) {
    if (fault === 'engine-fails' && stage.engine === 'adjacency') throw new Error('injected engine failure');
    return execute.call(this, stage, ...rest);
  };
  Router.prototype.runUnoptimized = function (query, ...rest) {
    if (fault === 'check-fails' && query.id === 'adults') throw new Error('injected check failure');
    return runUnoptimized.call(this, query, ...rest);
  };
}
