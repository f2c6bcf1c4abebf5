import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';
import { globSync } from 'tinyglobby';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import * as api from '../../harness/index.ts';

const readPackageFile = (path: string) => readFileSync(resolvePackagePath(path), 'utf8');
const readProse = (path: string) => readPackageFile(path).replace(/^```.*?^```/gms, '');
const findFiles = (...patterns: string[]) => globSync(patterns, { cwd: resolvePackagePath() });
const findCaptures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([, capture]) => capture);

/** The heading anchors that GitHub generates for `path`. */
function getHeadingAnchors(path: string) {
  return findCaptures(readProse(path), /^#+ (.*)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

async function loadCommands() {
  const program = new Command();
  for (const file of findFiles('harness/cli/commands/*.ts'))
    (await import(pathToFileURL(resolvePackagePath(file)).href)).register(program);
  return program.commands;
}

describe('the docs', () => {
  it('link only to files and headings that exist', () => {
    const brokenLinks = findFiles('README.md', 'docs/**/*.md').flatMap((page) =>
      findCaptures(readProse(page).replace(/`[^`\n]*`/g, ''), /\]\(([^)\s]+)\)/g)
        .filter((link) => {
          if (/^[a-z]+:/.test(link)) return false;
          const [path, anchor] = link.split('#');
          const target = path ? join(dirname(page), path) : page;
          return (
            !existsSync(resolvePackagePath(target)) || (anchor && !getHeadingAnchors(target).includes(anchor))
          );
        })
        .map((link) => `${page}: ${link}`),
    );
    assert.deepEqual(brokenLinks, []);
  });

  it('name every command and flag, and no other', async () => {
    const page = readPackageFile('docs/commands.md');
    const allCommands = await loadCommands();
    assert.deepEqual(
      new Set(findCaptures(page, /`hifun ([a-z]+)/g)),
      new Set(allCommands.map((command) => command.name())),
    );
    const flags = allCommands.flatMap(({ options }) => options.map(({ long }) => long));
    assert.deepEqual(
      new Set(findCaptures(page, /(--[a-z][a-z-]+)/g)),
      new Set([...flags, '--help', '--version']),
    );
  });

  it('name every export of the package', () => {
    const page = readProse('docs/api.md');
    assert.deepEqual(
      Object.keys(api).filter((name) => !page.includes(`\`${name}`)),
      [],
    );
  });

  it('list the layers in the order that the linter enforces', () => {
    const layers = findCaptures(readPackageFile('docs/architecture.md'), /^\| `([a-z]+)` \|/gm);
    const directories = findFiles('harness/*/**').map((path) => path.split('/')[1]);
    assert.deepEqual(new Set(layers), new Set(directories));
    const { overrides } = JSON.parse(readPackageFile('biome.json'));
    for (const [index, layer] of layers.slice(0, -1).entries()) {
      const { linter } = overrides.find(
        ({ includes }: { includes: string[] }) => includes[0] === `harness/${layer}/**`,
      );
      const higherLayerGlobs = layers.slice(index + 1).map((name) => `**/../${name}/**`);
      assert.deepEqual(linter.rules.style.noRestrictedImports.options.patterns[0].group, [
        ...higherLayerGlobs,
        '**/../index.ts',
      ]);
    }
  });
});
