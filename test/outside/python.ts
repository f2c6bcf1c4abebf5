import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const python = process.env.HIFUN_OUTSIDE_PYTHON;
assert.ok(python, 'Run these checks with test/outside/run.');

const pythonProcess = execa(python, [fileURLToPath(new URL('tools.py', import.meta.url))], {
  stderr: 'inherit',
  buffer: false,
});
const responses = pythonProcess.iterable();

/** Calls a function of tools.py. NaN arrives there as a missing value. */
export async function callPython<Answer = number[]>(functionName: string, args: object): Promise<Answer> {
  pythonProcess.stdin.write(`${JSON.stringify({ call: functionName, arguments: args })}\n`);
  return JSON.parse((await responses.next()).value);
}
