import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

export interface Step {
  text: string;
  docString?: string;
  table: string[][];
}

/** A scenario, or one example of an outline. The examples of an outline share its `scenario`. */
export interface TestCase {
  scenario: string;
  name: string;
  steps: Step[];
}

/** Reads the Gherkin files below `directory`. */
export function readTestCases(directory: string): TestCase[] {
  const files = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.feature'),
  );
  return files
    .sort()
    .flatMap((file) => parseFeature(readFileSync(join(directory, file), 'utf8'), basename(file, '.feature')));
}

function parseFeature(text: string, feature: string): TestCase[] {
  const [header, ...sections] = text
    .replaceAll('\r', '')
    .replace(/^[ \t]+/gm, '')
    .split(/^Scenario(?: Outline)?: */m);
  const background = parseSteps(header.split('Background:')[1] ?? '');
  return sections.flatMap((section) => {
    const scenario = `${feature} ${section.slice(0, section.indexOf('\n'))}`;
    const steps = [...background, ...parseSteps(section)];
    const examples = steps.at(-1)?.text === 'Examples:' ? steps.pop() : undefined;
    if (!examples) return [{ scenario, name: scenario, steps }];
    const [names, ...rows] = examples.table;
    return rows.map((row, index) => {
      const substitute = (template: string) =>
        template.replace(/<(\w+)>/g, (match, name) => row[names.indexOf(name)] ?? match);
      return {
        scenario,
        name: `${scenario} #${index + 1}`,
        steps: steps.map(({ text, docString, table }) => ({
          text: substitute(text),
          docString: docString && substitute(docString),
          table: table.map((cells) => cells.map(substitute)),
        })),
      };
    });
  });
}

function parseSteps(text: string): Step[] {
  const steps: Step[] = [];
  const tokens = /^(?:(?:Given|When|Then|And) (.*)|(Examples:).*|""" *\n([\s\S]*?)\n"""|\|(.*)\| *)$/gm;
  for (const [, stepText, examples, docString, row] of text.matchAll(tokens)) {
    if (stepText ?? examples) steps.push({ text: (stepText ?? examples).trim(), table: [] });
    else if (docString !== undefined) steps[steps.length - 1].docString = docString;
    else
      steps[steps.length - 1].table.push(
        row.split(/(?<!\\)\|/).map((cell) => cell.trim().replace(/\\([|\\])/g, '$1')),
      );
  }
  return steps;
}
