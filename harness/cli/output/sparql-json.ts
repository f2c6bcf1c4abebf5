import type { FederatedAnswer } from '../../federation/federation.ts';
import { toJson } from '../../federation/terms.ts';
import { print } from './print.ts';

/** Prints SPARQL 1.1 Query Results JSON. A failure leaves it unterminated, so that a partial result does not parse. */
export async function printSparqlJson({
  variables,
  rows,
}: Pick<FederatedAnswer, 'variables' | 'rows'>): Promise<void> {
  const prefix = `{"head":{"vars":${JSON.stringify(variables)}},"results":{"bindings":[\n`;
  let hasStarted = false;
  for await (const chunk of rows) {
    const lines = chunk.map((row) => {
      const boundVariables = variables.filter((name) => row[`?${name}`] !== undefined);
      return JSON.stringify(
        Object.fromEntries(boundVariables.map((name) => [name, toJson(row[`?${name}`] as string)])),
      );
    });
    await print(`${hasStarted ? ',\n' : prefix}${lines.join(',\n')}`);
    hasStarted = true;
  }
  await print(`${hasStarted ? '\n' : prefix}]}}\n`);
}
