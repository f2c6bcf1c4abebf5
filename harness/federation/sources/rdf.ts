import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Parser } from 'n3';
import { getErrorMessage, InputError } from '../../common/errors.ts';
import { fromRdfJs, type RdfJsTerm, type Triple } from '../terms.ts';

const FORMATS: Readonly<Record<string, string>> = {
  '.trig': 'application/trig',
  '.nq': 'application/n-quads',
  '.rdf': 'application/rdf+xml',
  '.xml': 'application/rdf+xml',
  '.owl': 'application/rdf+xml',
};

let fileCount = 0;

export function quadToTriple(
  quad: Readonly<Record<'subject' | 'predicate' | 'object', RdfJsTerm>>,
  scope = '',
): Triple {
  return [fromRdfJs(quad.subject, scope), fromRdfJs(quad.predicate, scope), fromRdfJs(quad.object, scope)];
}

/** The triples of all graphs in a file. It is Turtle, or N-Triples, unless its extension says otherwise. */
export async function readTriples(file: string): Promise<Triple[]> {
  const format = FORMATS[extname(file).toLowerCase()] ?? 'text/turtle';
  const base = pathToFileURL(file).href;
  const scope = `f${fileCount++}_`;
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file));
    const quads = format.endsWith('xml')
      ? (await import('oxigraph')).parse(text, { format, base_iri: base })
      : new Parser({ format, baseIRI: base }).parse(text);
    return quads.map((quad) => quadToTriple(quad, scope));
  } catch (cause) {
    const { code, context } = cause as { code?: string; context?: { line?: number } };
    const reason =
      code === 'ENOENT'
        ? 'there is no such file'
        : `cannot read it as ${format} in UTF-8: ${getErrorMessage(cause).slice(0, 300)}`;
    throw new InputError('bad_rdf', reason, { place: { file, line: context?.line }, cause });
  }
}
