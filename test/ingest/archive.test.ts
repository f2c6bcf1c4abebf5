import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar';
import { sha256 } from '../../harness/common/hash.ts';
import { resolveCachePath } from '../../harness/common/paths.ts';
import { openDatasetFiles, readTableContent } from './support.ts';

const BLOCK_BYTES = 512;
const PEOPLE = { path: 'data/people.csv', text: 'id\n1\n2\n' };

function createTar(...entries: (HeaderData & { text?: string })[]) {
  const blocks = entries.flatMap(({ text = '', ...data }) => {
    const header = Buffer.alloc(BLOCK_BYTES);
    new Header({ type: 'File', mode: 0o644, size: text.length, ...data }).encode(header);
    return [header, Buffer.from(text.padEnd(Math.ceil(text.length / BLOCK_BYTES) * BLOCK_BYTES, '\0'))];
  });
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK_BYTES)]);
}

/** A Zstandard frame of one stored block (RFC 8878), as Node 20 cannot compress. */
function createZstdFrame(content: Buffer) {
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0]);
  header.writeUIntLE(content.length * 8 + 1, 6, 3);
  return Buffer.concat([header, content]);
}

describe('an archive by URL', () => {
  const files = new Map<string | undefined, Buffer>();
  let requestCount = 0;
  const server = createServer(({ url }, response) => {
    requestCount++;
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  const getUrl = (path: string) => `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  const openArchive = (content: Buffer, overrides = {}) => {
    const path = `/${sha256(content)}`;
    files.set(path, content);
    const generator = { name: 'archive', url: getUrl(path), sha256: sha256(content), ...overrides };
    return openDatasetFiles({ generator, tables: { people: { path: PEOPLE.path } } }, {});
  };
  before(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  after(() => server.close());

  it('is downloaded once, as zstd, gzip or plain tar', async () => {
    for (const content of [
      createZstdFrame(createTar(PEOPLE)),
      gzipSync(createTar(PEOPLE)),
      createTar(PEOPLE),
    ]) {
      const before = requestCount;
      await openArchive(content);
      const dataset = await openArchive(content);
      assert.deepEqual((await readTableContent(dataset, 'people')).rows, [[1], [2]]);
      assert.match(dataset.provenance, new RegExp(`SHA-256 ${sha256(content)}`));
      assert.equal(requestCount, before + 1);
    }
  });

  const validArchive = createZstdFrame(createTar(PEOPLE, { path: 'more.txt', text: 'x'.repeat(2000) }));
  const ERROR_CASES: [string, Buffer, RegExp, (() => object)?][] = [
    [
      'a wrong checksum',
      validArchive,
      /SHA-256 of .* is \w+, expected 0+$/,
      () => ({ sha256: '0'.repeat(64) }),
    ],
    ['no checksum', validArchive, /needs its `url` and its `sha256`/, () => ({ sha256: undefined })],
    ['a missing file', validArchive, /the server responded with 404/, () => ({ url: getUrl('/absent') })],
    [
      'a password in the URL',
      validArchive,
      /^[^@]*no user or password/,
      () => ({ url: getUrl('/').replace('//', '//a:b@') }),
    ],
    ['a scale', validArchive, /takes no scale/, () => ({ scale: 2 })],
    ['a truncated stream', validArchive.subarray(0, 2000), /cannot unpack/],
    [
      'a truncated tar',
      createTar(PEOPLE, { path: 'more.txt', text: 'x'.repeat(2000) }).subarray(0, 2000),
      /cannot unpack/,
    ],
    ['a web page', Buffer.from('<html>Sign in</html>'), /cannot unpack/],
    [
      'an entry above the output directory',
      createZstdFrame(createTar(PEOPLE, { path: 'a/../../out.txt' })),
      /outside the output directory/,
    ],
    [
      'an absolute entry',
      createTar(PEOPLE, { path: resolveCachePath('generated', 'out.txt') }),
      /outside the output directory/,
    ],
    [
      'a link',
      createTar({ path: 'data', type: 'SymbolicLink', linkpath: '..' }, PEOPLE),
      /is a SymbolicLink/,
    ],
  ];
  for (const [title, content, message, overrides] of ERROR_CASES) {
    it(`is rejected for ${title}, and leaves no cache entry`, async () => {
      const before = readdirSync(resolveCachePath('generated'));
      await assert.rejects(
        openArchive(content, overrides?.()),
        ({ message: actualMessage }: Error) => assert.match(actualMessage, message) ?? true,
      );
      assert.deepEqual(readdirSync(resolveCachePath('generated')), before);
    });
  }
});
