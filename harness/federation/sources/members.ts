import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../common/errors.ts';
import { type Term, toJson, unique } from '../terms.ts';
import { EndpointSource } from './endpoint.ts';
import { FragmentsSource } from './fragments.ts';
import { createMappedSource, readMapping } from './mapped.ts';
import { MemberHttpClient } from './member-http-client.ts';
import { createMemorySource, Graph } from './memory.ts';
import { readTriples } from './rdf.ts';
import type { RequestLimits, Source } from './source.ts';

const FD = 'http://w3id.org/hefquin/feddesc#';
const SOURCE_CLASSES: Readonly<Record<string, new (link: MemberHttpClient) => Source>> = {
  [`${FD}SPARQLProtocol`]: EndpointSource,
  [`${FD}TPFProtocol`]: FragmentsSource,
  // A brTPF server is a TPF server too.
  [`${FD}brTPFProtocol`]: FragmentsSource,
};

/** Sources by service IRI term. A member with an unsupported protocol maps to the protocol's name. */
export type Members = ReadonlyMap<Term, Source | string>;

/** Reads a federation description in HeFQUIN's vocabulary. No member is contacted. */
export async function readMembers(file: string, limits: RequestLimits): Promise<Members> {
  const graph = new Graph(await readTriples(file));
  const createError = (reason: string, within?: string): InputError =>
    new InputError('bad_federation', reason, { place: { file, within } });
  const nodes = unique(
    ['serviceURI', 'interface'].flatMap((name) =>
      graph.find(['?member', `<${FD}${name}>`, '?value']).map(([node]) => node),
    ),
  );
  if (nodes.length === 0)
    throw createError(`it describes no member: nothing has a serviceURI in the namespace <${FD}>`);
  const members = new Map<Term, Source | string>();
  const addresses: URL[] = [];
  for (const node of nodes) {
    const within = `member ${node}`;
    const getOptionalValue = (subject: Term, ...names: string[]): Term | undefined => {
      const found = names.flatMap((name) => graph.getObjects(subject, `<${FD}${name}>`));
      if (found.length > 1) throw createError(`it has more than one fd:${names[0]}`, within);
      return found[0];
    };
    const getRequiredValue = (subject: Term, ...names: string[]): Term => {
      const found = getOptionalValue(subject, ...names);
      if (!found) throw createError(`it has no ${names.map((name) => `fd:${name}`).join(' or ')}`, within);
      return found;
    };
    const name = toJson(getRequiredValue(node, 'serviceURI')).value;
    if (members.has(`<${name}>`))
      throw createError(`another member has the serviceURI <${name}> too`, within);
    const interfaceNode = getRequiredValue(node, 'interface');
    const protocolTerm = getOptionalValue(interfaceNode, 'supportedProtocol');
    const protocol = protocolTerm && toJson(protocolTerm).value;
    if (protocol && !Object.hasOwn(SOURCE_CLASSES, protocol)) {
      members.set(`<${name}>`, protocol.replace(FD, 'fd:'));
      continue;
    }
    const address = toJson(
      getRequiredValue(interfaceNode, 'endpointAddress', 'exampleFragmentAddress'),
    ).value;
    let source: Source;
    if (/^file:/i.test(address) || !/^[a-z][\w+.-]+:/i.test(address)) {
      source = createMemorySource(
        name,
        'local file',
        () => readTriples(resolvePath(address, file)),
        () => getFileVersion(resolvePath(address, file)),
      );
    } else {
      if (!/^https?:/i.test(address) || !URL.canParse(address))
        throw createError(`"${address}" is no HTTP address and no file`, within);
      const url = new URL(address);
      if (url.username || url.password)
        throw createError('its address holds credentials, and authentication is not supported', within);
      addresses.push(url);
      source = new SOURCE_CLASSES[toJson(getRequiredValue(interfaceNode, 'supportedProtocol')).value](
        new MemberHttpClient(name, url, addresses, limits),
      );
    }
    const mappings = getOptionalValue(node, 'vocabularyMappingsFile');
    members.set(
      `<${name}>`,
      mappings
        ? createMappedSource(source, await readMapping(resolvePath(toJson(mappings).value, file)))
        : source,
    );
  }
  return members;
}

/** Changes whenever the file does. Empty if it cannot be examined, which reading it then reports. */
function getFileVersion(path: string): string {
  if (!existsSync(path)) return '';
  const { ino, size, mtimeNs, ctimeNs } = statSync(path, { bigint: true });
  return [ino, size, mtimeNs, ctimeNs].join();
}

/** Resolves `path` against the federation file's directory, else the working directory, as HeFQUIN does. */
function resolvePath(path: string, federationFile: string): string {
  if (/^file:/i.test(path)) return fileURLToPath(path);
  const relativePath = resolve(dirname(federationFile), path);
  return !existsSync(relativePath) && existsSync(path) ? path : relativePath;
}
