import { Decompress } from 'fzstd';

/** Node 20's zlib does not support Zstandard. */
export async function* decompressZstd(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const decodedBlocks: Buffer[] = [];
  const decoder = new Decompress((block) => decodedBlocks.push(Buffer.from(block)));
  for await (const chunk of chunks) {
    decoder.push(chunk);
    yield* decodedBlocks.splice(0);
  }
  decoder.push(new Uint8Array(), true);
  yield* decodedBlocks;
}
