import type { ExpandNode, PathOutput } from '../plan/nodes.ts';

/** The name of the column in which `node` returns `output`, if it does. */
export function getOutputName(
  { schema, input, outputs }: ExpandNode,
  output: PathOutput,
): string | undefined {
  return outputs.includes(output) ? schema[input.schema.length + outputs.indexOf(output)].name : undefined;
}
