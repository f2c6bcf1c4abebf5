import { basename, extname } from 'node:path';
import { HifunError, InputError } from '../../common/errors.ts';
import type { PlanNode } from '../../plan/nodes.ts';
import { ValueResolver } from '../parameters/resolver.ts';
import type { ParsedQuery } from '../parsed-query.ts';
import { bindStatement } from './bind.ts';
import { parseStatements, Source } from './parse.ts';
import { findTerms } from './syntax.ts';

export interface CypherOptions {
  /** A label or type that the graph lacks matches nothing, and such a property is NULL. By default they are errors. */
  readonly allowUnknownNames?: boolean;
}

/** The statements of `text`. Each is named after `file`, with its number if there are several. */
export function parseCypherQueries(
  text: string,
  file: string,
  { allowUnknownNames = false }: CypherOptions = {},
): ParsedQuery[] {
  const source = new Source(text, file);
  const statements = parseStatements(source);
  if (statements.length === 0)
    throw new InputError('invalid', 'the file holds no query', { place: { file } });
  const name = basename(file, extname(file)) || 'query';
  return statements.map((query, index) => ({
    id: statements.length === 1 ? name : `${name}-${index + 1}`,
    parameterNames: [...new Set(findTerms(query, 'parameter').map((parameter) => parameter.name))],
    bind(dataset, parameters = new ValueResolver({})): PlanNode {
      try {
        return bindStatement(query, { source, dataset, parameters, allowUnknownNames });
      } catch (error) {
        // Decorrelating deeply nested subqueries can give a plan that is too deep to traverse.
        if (error instanceof RangeError)
          throw source.createError('too_large', 'the subqueries are nested too deeply', query);
        // The shared binder's errors have no location.
        if (!(error instanceof HifunError) || error.place) throw error;
        throw source.createError(error.code, error.reason, query, error.suggestion);
      }
    },
  }));
}
