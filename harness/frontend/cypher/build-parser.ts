// A step of `npm run build`: compiles the grammar ahead of time, so that a command does not load Peggy.
import { readFileSync, writeFileSync } from 'node:fs';
import peggy from 'peggy';

const grammar = readFileSync('harness/frontend/cypher/grammar.peggy', 'utf8');
writeFileSync(
  new URL('parser.js', import.meta.url),
  peggy.generate(grammar, { output: 'source', format: 'es' }),
);
