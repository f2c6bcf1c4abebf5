// Compiles the grammar on import. build-parser.ts replaces this module in dist/ by the compiled parser.
import { readFileSync } from 'node:fs';
import peggy from 'peggy';

export const { parse } = peggy.generate(readFileSync(new URL('grammar.peggy', import.meta.url), 'utf8'));
