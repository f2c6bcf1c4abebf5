import type { FromSchema } from 'json-schema-to-ts';
import { InputError } from '../../../common/errors.ts';
import type { Study } from '../study.ts';
import { createStandardSection } from './section.ts';

const SETTINGS = {
  type: 'object',
  additionalProperties: false,
  properties: {
    workloads: {
      description:
        "Prefixes of query names, each a workload in the report. Other queries go under their dataset's name.",
      type: 'array',
      items: { type: 'string', minLength: 1 },
      uniqueItems: true,
      default: [],
    },
  },
} as const;

/** Compares the shipped router with each engine alone, and with the engines' own texts. It trains nothing. */
export const standardStudy: Study<FromSchema<typeof SETTINGS>, null> = {
  settings: SETTINGS,
  async collect({ run }): Promise<null> {
    if (run.info.manifest.protocol.routeOver) return null;
    throw new InputError('invalid', 'the study "standard" needs protocol.routeOver', {
      suggestion: 'Set it to the engines that the router chooses among, such as [duckdb, adjacency].',
    });
  },
  present: (_, run, { workloads }) => createStandardSection(run, workloads),
};
