// The worker thread of pglite.mjs.
import { readFile } from 'node:fs/promises';
import { parentPort, workerData } from 'node:worker_threads';

const { PGlite, types } = await import(workerData.pgliteUrl);
const database = await PGlite.create({ loadDataDir: workerData.snapshot });
// Generated statements name the collation "C.utf8", which PGlite lacks.
await database.exec(`CREATE COLLATION IF NOT EXISTS "C.utf8" (provider = builtin, locale = 'C.UTF-8')`);
/** Leaves every cell as PostgreSQL's text, which loses no precision. */
const parsers = Object.fromEntries(Object.keys(types.parsers).map((typeId) => [typeId, (text) => text]));

const formatValue = (value) =>
  !Array.isArray(value) ? value : `{${value.map((cell) => (cell === null ? 'NULL' : `"${cell.replace(/["\\]/g, '\\$&')}"`))}}`;

const methods = {
  execute: ({ text }) => database.exec(text),
  copyCsv: async ({ table, file }) =>
    database.query(`COPY ${table} FROM '/dev/blob' (FORMAT csv)`, [], {
      blob: new Blob([await readFile(file)]),
    }),
  query: async ({ text, values = [] }) =>
    (await database.query(text, values.map(formatValue), { rowMode: 'array', parsers, serializers: parsers })).rows,
  createSnapshot: () => database.dumpDataDir('none'),
};

parentPort.on('message', (request) =>
  methods[request.method](request).then(
    (result) => parentPort.postMessage({ result }),
    ({ message, code }) => parentPort.postMessage({ error: { message, code } }),
  ),
);
