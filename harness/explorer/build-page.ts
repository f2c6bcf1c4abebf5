import { mkdir, writeFile } from 'node:fs/promises';
import { ASSETS_DIRECTORY } from './assets.ts';
import { bundlePage } from './bundle.ts';

// The last step of `npm run build`, which runs the copy in dist/.
await mkdir(ASSETS_DIRECTORY, { recursive: true });
for (const [name, text] of await bundlePage()) await writeFile(new URL(name, ASSETS_DIRECTORY), text);
