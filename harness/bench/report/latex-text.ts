import { sanitizeText } from './format.ts';

const SYMBOLS: Readonly<Record<string, string>> = {
  '\\': '\\textbackslash{}',
  '{': '\\{',
  '}': '\\}',
  $: '\\$',
  '&': '\\&',
  '#': '\\#',
  '%': '\\%',
  _: '\\_',
  '^': '\\textasciicircum{}',
  '~': '\\textasciitilde{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  '`': '\\textasciigrave{}',
  '"': '\\texttt{\\char34}',
  // At the start of a row, these would be read as options of the line break before it.
  '[': '{[}',
  '*': '{*}',
  '−': '$-$',
  '×': '$\\times$',
  '≥': '$\\geq$',
  '≤': '$\\leq$',
  µ: '$\\mu$',
  '–': '--',
  ß: '\\ss{}',
  ø: '\\o{}',
  Ø: '\\O{}',
  æ: '\\ae{}',
  Æ: '\\AE{}',
  ł: '\\l{}',
  Ł: '\\L{}',
};

const ACCENTS: Readonly<Record<string, string>> = {
  '\u0300': '`',
  '\u0301': "'",
  '\u0302': '^',
  '\u0303': '~',
  '\u0306': 'u',
  '\u0307': '.',
  '\u0308': '"',
  '\u030a': 'r',
  '\u030b': 'H',
  '\u030c': 'v',
  '\u0327': 'c',
};

/** Text that compiles with every engine and font encoding, and needs no package. */
export function escapeLatex(text: string): string {
  return sanitizeText(text)
    .normalize('NFC')
    .replace(/(?<=^|[ [(])-(?=\d)/g, '−')
    .replace(/-(?=-)|[^a-zA-Z\d ,.:;!?'()/+=@\]-]/gu, escapeCharacter);
}

function escapeCharacter(character: string): string {
  if (character === '-') return '-{}';
  if (SYMBOLS[character]) return SYMBOLS[character];
  const [letter, accent, ...otherMarks] = character.normalize('NFD');
  if (/[a-z]/i.test(letter) && ACCENTS[accent] && otherMarks.length === 0)
    return `\\${ACCENTS[accent]}{${letter}}`;
  // pdfLaTeX stops at a character that it has no font for, so it prints the code point instead.
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  return `\\ifdefined\\Umathcode{}${character}\\else(U+${code})\\fi{}`;
}
