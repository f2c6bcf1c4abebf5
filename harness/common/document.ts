import { readFile, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { ErrorObject, Schema as JsonSchema, ValidateFunction } from 'ajv';
import type { Node, YAMLError } from 'yaml';
import {
  coerceRejectedString,
  findScalarAmbiguity,
  replaceStructuralNoBreakSpaces,
  stripJsonCommentLines,
  stripPasteMarkup,
} from './document-normalization.ts';
import { getErrorMessage, InputError, type Place, suggestName } from './errors.ts';
import { toExact } from './values.ts';

export const MAX_DOCUMENT_BYTES = 16 * 1024 * 1024;
/** YAML's parser takes about a second for this much JSON, so errors in a larger file have no line number. */
const MAX_LOCATED_JSON_LENGTH = 2 ** 20;
const DOUBLE_PRECISION_DIGITS = 15;
/** The values of these keys are only displayed, so an ambiguous value changes no result. */
const FREE_TEXT_KEYS: ReadonlySet<string> = new Set(['description', 'provenance']);
const NO_BREAK_SPACE_HINT = 'It holds a no-break space (U+00A0): replace that with an ordinary one.';

/** Hints for causes of syntax errors that the parser's message omits. The first matching pattern applies. */
const SYNTAX_ERROR_HINTS: readonly (readonly [RegExp, string])[] = [
  [/^[ \t]*```/m, 'Remove the Markdown fence (```) and the text outside it.'],
  [/^\s*\/[/*]|[,[{][ \t]+\/[/*] /m, 'Remove the comments that start with // or /*, or start them with #.'],
  [/\u00a0/, NO_BREAK_SPACE_HINT],
  [/: +(!=|>=?|\*|%\w*%?) *([,}]|$)/m, 'Put quotes around a value that starts with one of ! > * %.'],
];

export type Path = readonly (string | number)[];

/** A parsed YAML or JSON file that maps any path in its content to a source location. */
export interface Document<Content = unknown> {
  /** A number that a double cannot represent is a bigint if it is an integer, and otherwise a digit string. */
  readonly content: Content;
  /** The source location of the node at `path`, or of its nearest existing ancestor. */
  getLocation(path: Path): Place;
}

export async function readText(file: string): Promise<string> {
  const { size } = await stat(file).catch((cause: unknown) => throwUnreadableError(file, cause));
  checkDocumentSize(size, file);
  return decodeText(await readFile(file).catch((cause: unknown) => throwUnreadableError(file, cause)), file);
}

/** As `readText`, for a stream that `name` identifies in errors. */
export async function readStreamText(stream: AsyncIterable<Uint8Array>, name: string): Promise<string> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of stream) {
    byteCount += chunk.length;
    checkDocumentSize(byteCount, name);
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks), name);
}

function checkDocumentSize(byteCount: number, file: string): void {
  if (byteCount <= MAX_DOCUMENT_BYTES) return;
  const reason = `the file has ${byteCount} bytes, and the limit is ${MAX_DOCUMENT_BYTES}`;
  throw new InputError('too_large', reason, { place: { file } });
}

function decodeText(bytes: Uint8Array, file: string): string {
  const text = stripPasteMarkup(decodeUtf8(bytes, file));
  warnOfDecomposedAccents(text, file);
  return text;
}

function decodeUtf8(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const suggestion = 'Save it as UTF-8.';
    throw new InputError('bad_encoding', 'the file is not UTF-8 text', {
      place: { file },
      suggestion,
      cause,
    });
  }
}

/** The text is not normalized, because the data or the file name that it refers to may be decomposed too. */
function warnOfDecomposedAccents(text: string, file: string): void {
  if (text === text.normalize()) return;
  const index = text.split(/\r\n?|\n/).findIndex((line) => line !== line.normalize() && !/^\s*#/.test(line));
  if (index < 0) return;
  process.emitWarning(
    `${file}:${index + 1}: accents are stored as separate characters (Unicode NFD), and match only data in that form. If the data is in the usual form (NFC), type the text again.`,
  );
}

export async function readDocument(file: string): Promise<Document> {
  return parseDocument(await readText(file), file);
}

/** Returns the value of a number that is not written as an integer, from its source text and the nearest double. */
type FractionParser = (digits: string, nearestDouble: number) => unknown;

export async function parseDocument(
  sourceText: string,
  file: string,
  parseFraction: FractionParser = parseExactFraction,
): Promise<Document> {
  // The YAML specification allows a lone carriage return as a line ending, but the parser does not.
  const text = stripJsonCommentLines(stripPasteMarkup(sourceText).replace(/\r(?!\n)/g, '\n'));
  if (!/^\s*[[{]/.test(text)) return parseYaml(text, file, parseFraction);
  // JSON is YAML, but a JSON parser is fifty times faster. The YAML parser still supplies locations and errors.
  const json = await import('lossless-json');
  try {
    const content = json.parse(text, null, (digits) =>
      json.isInteger(digits) ? toExact(BigInt(digits)) : parseFraction(digits, Number(digits)),
    );
    let yamlDocument: Document | undefined;
    return {
      content,
      getLocation: (path) => {
        if (text.length > MAX_LOCATED_JSON_LENGTH) return { file };
        yamlDocument ??= parseYaml(text, file, parseFraction);
        return yamlDocument.getLocation(path);
      },
    };
  } catch {
    return parseYaml(text, file, parseFraction);
  }
}

function parseExactFraction(digits: string, nearestDouble: number): number | string {
  const mayRound =
    /^-?\d+\.\d+$/.test(digits) && digits.replace(/^-?[0.]*|\.|0+$/g, '').length > DOUBLE_PRECISION_DIGITS;
  return mayRound && String(nearestDouble) !== digits ? digits : nearestDouble;
}

function parseYaml(source: string, file: string, parseFraction: FractionParser): Document {
  const yaml: typeof import('yaml') = createRequire(import.meta.url)('yaml');
  const text = replaceStructuralNoBreakSpaces(source, yaml);
  const lineCounter = new yaml.LineCounter();
  const getLocationAtOffset = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const parsed = yaml.parseDocument(text, {
    lineCounter,
    intAsBigInt: true,
    merge: true,
    prettyErrors: false,
    // The parser's own check takes quadratic time.
    uniqueKeys: false,
  });
  // The parser only warns of an unknown tag, but would parse `!=` or `!urgent` as an empty string.
  const [error] = [...parsed.errors, ...parsed.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
  if (error) throw createSyntaxError(error, text, getLocationAtOffset(error.pos[0]));
  const createNodeError = (reason: string, { range }: Node): InputError =>
    new InputError('syntax', reason, { place: getLocationAtOffset(range?.[0] ?? 0) });
  yaml.visit(parsed, {
    Scalar: (_, node, path) => {
      const ambiguity = findScalarAmbiguity(node, source);
      const parent = path.at(-1);
      if (ambiguity && !(yaml.isPair(parent) && FREE_TEXT_KEYS.has(String(parent.key)))) {
        const reason = `"${node.source}" has ${ambiguity.cause}, which may or may not be part of the value`;
        const location = getLocationAtOffset(node.range?.[0] ?? 0);
        throw new InputError('syntax', reason, { place: location, suggestion: ambiguity.suggestion });
      }
      if (typeof node.value === 'bigint') node.value = toExact(node.value);
      else if (typeof node.value === 'number') {
        // YAML also allows +0.5 and .5.
        const digits = (node.source ?? '').replace(/^\+/, '').replace(/(?<!\d)\./, '0.');
        node.value = parseFraction(digits, node.value);
      }
    },
    Map: (_, { items }) => {
      const seenKeys = new Set<string>();
      for (const { key } of items) {
        if (!yaml.isScalar(key) || key.source === '<<') continue;
        if (seenKeys.has(String(key.value)))
          throw createNodeError(`the key "${key.value}" is given twice`, key);
        seenKeys.add(String(key.value));
      }
    },
    Alias: (_, alias, ancestors) => {
      if (ancestors.some((node) => yaml.isCollection(node) && node.anchor === alias.source))
        throw createNodeError(
          `the alias *${alias.source} is inside its own anchor, which forms a cycle`,
          alias,
        );
    },
  });
  const getLocation = (path: Path): Place => {
    const node: unknown = path.length === 0 ? parsed.contents : parsed.getIn(path, true);
    if (yaml.isNode(node) && node.range) return getLocationAtOffset(node.range[0]);
    return path.length === 0 ? { file } : getLocation(path.slice(0, -1));
  };
  try {
    return { content: parsed.toJS(), getLocation };
  } catch (cause) {
    throw new InputError('syntax', getErrorMessage(cause), { place: { file }, cause });
  }
}

function createSyntaxError({ code, message }: YAMLError, text: string, location: Place): InputError {
  if (code === 'RESOURCE_EXHAUSTION')
    return new InputError('too_large', 'too many levels of nesting to read the file', { place: location });
  if (code === 'MULTIPLE_DOCS') {
    const suggestion = 'Write several queries as one list, each starting with "- ".';
    return new InputError('syntax', '`---` starts a second document, and a file holds one', {
      place: location,
      suggestion,
    });
  }
  const suggestion =
    code === 'TAB_AS_INDENT'
      ? 'Indent the line with spaces.'
      : SYNTAX_ERROR_HINTS.find(([pattern]) => pattern.test(text))?.[1];
  return new InputError('syntax', message, { place: location, suggestion });
}

const validators = new WeakMap<object, Promise<ValidateFunction>>();

/** Checks a document against a JSON schema, fills in the schema's defaults, and coerces unambiguous strings in place. */
export async function validateDocument<Content>(
  document: Document,
  schema: object,
): Promise<Document<Content>> {
  const validatorPromise = validators.get(schema) ?? compileValidator(schema);
  validators.set(schema, validatorPromise);
  const validate = await validatorPromise;
  do {
    if (validate(document.content)) return document as Document<Content>;
  } while (coerceRejectedStrings(document.content, validate.errors ?? []));
  // Among the branches of an anyOf, the error with the deepest path is most likely from the intended one.
  const getErrorDepth = (error: ErrorObject): number =>
    error.instancePath.split('/').length + (error.keyword === 'additionalProperties' ? 0.5 : 0);
  const [deepestError] = (validate.errors ?? []).toSorted(
    (left, right) => getErrorDepth(right) - getErrorDepth(left),
  );
  throw createValidationError(deepestError, document);
}

/** Returns whether `content` changed. */
function coerceRejectedStrings(content: unknown, errors: readonly ErrorObject[]): boolean {
  let hasChanged = false;
  for (const error of errors) {
    const value = coerceRejectedString(error);
    if (value === undefined) continue;
    const path = getErrorPath(error);
    const key = path.pop();
    const parent = path.reduce((node, step) => node[step], Object(content));
    // An error about a property name has the path of its object, not of the string.
    if (key !== undefined && parent[key] === error.data)
      hasChanged = Reflect.set(parent, key, value) || hasChanged;
  }
  return hasChanged;
}

function getErrorPath({ instancePath }: ErrorObject): string[] {
  return instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

async function compileValidator(schema: object): Promise<ValidateFunction> {
  const { Ajv } = await import('ajv');
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    useDefaults: true,
    discriminator: true,
    strict: false,
    // The schemas are built in and tested. Validating or optimizing them doubles a command's startup time.
    meta: false,
    validateSchema: false,
    code: { optimize: false },
  });
  return ajv.compile(schema as JsonSchema);
}

function createValidationError(error: ErrorObject, document: Document): InputError {
  const path = getErrorPath(error);
  const subject = path.length > 0 ? path.join('.') : 'the file';
  if (error.keyword === 'additionalProperties') {
    const key: string = error.params.additionalProperty;
    const suggestion = key.includes('\u00a0')
      ? NO_BREAK_SPACE_HINT
      : suggestName(key, Object.keys(error.parentSchema?.properties ?? {}));
    const location = document.getLocation([...path, key]);
    return new InputError('unknown_key', `unknown key "${key}" in ${subject}`, {
      place: location,
      suggestion,
    });
  }
  const location = document.getLocation(path);
  if (error.keyword === 'enum') {
    const allowedValues: string[] = error.params.allowedValues.map(String);
    const reason = `${subject} is "${String(error.data)}", and must be one of ${allowedValues.join(', ')}`;
    return new InputError('invalid', reason, {
      place: location,
      suggestion: suggestName(String(error.data), allowedValues),
    });
  }
  const customMessage = error.keyword === 'pattern' ? error.parentSchema?.patternErrorMessage : undefined;
  const reason = `${subject} ${customMessage ?? error.message}`;
  if (error.keyword === 'type' && (error.data === null || typeof error.data === 'string')) {
    const actual = error.data === null ? 'empty' : `the text ${JSON.stringify(error.data.slice(0, 80))}`;
    return new InputError('invalid', `${reason}, and is ${actual}`, { place: location });
  }
  return new InputError('invalid', reason, { place: location });
}

function throwUnreadableError(file: string, cause: unknown): never {
  const { code = '' } = cause as NodeJS.ErrnoException;
  const reason =
    { ENOENT: 'no such file', EISDIR: 'this is a directory, not a file' }[code] ??
    `cannot be read: ${getErrorMessage(cause)}`;
  throw new InputError('unreadable', reason, { place: { file }, cause });
}
