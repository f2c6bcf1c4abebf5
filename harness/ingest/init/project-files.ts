import { lstatSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { sha256 } from '../../common/hash.ts';

const STATE_FILE = '.hifun-init.json';

interface InitState {
  /** By file name, the SHA-256 of the text that `init` last generated. */
  readonly checksums: Record<string, string>;
  /** The descriptor's settings that were ever proposed, so that one which the user deleted stays deleted. */
  proposedSettings?: readonly string[];
}

/** The files that `init` writes in a directory. It replaces only its own earlier output, and only if unedited. */
export class ProjectFiles {
  readonly written = new Set<string>();
  readonly state: InitState;
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
    this.state = readState(join(directory, STATE_FILE));
  }

  getPath(name: string): string {
    return join(this.#directory, name);
  }

  /** Whether the file exists, and is anything but what `init` generated. */
  isEdited(name: string): boolean {
    const status = lstatSync(this.getPath(name), { throwIfNoEntry: false });
    if (!status) return false;
    return !status.isFile() || sha256(readFileSync(this.getPath(name))) !== this.state.checksums[name];
  }

  async generate(name: string, text: string): Promise<void> {
    const file = this.getPath(name);
    if (this.isEdited(name)) return;
    const exists = lstatSync(file, { throwIfNoEntry: false }) !== undefined;
    if (exists && this.state.checksums[name] === sha256(text)) return;
    await (exists ? writeFileAtomic(file, text) : writeFile(file, text, { flag: 'wx' }));
    this.written.add(file);
    this.state.checksums[name] = sha256(text);
    await this.saveState();
  }

  async saveState(): Promise<void> {
    await writeFileAtomic(this.getPath(STATE_FILE), `${JSON.stringify(this.state)}\n`);
  }
}

/** Without a readable state, every existing file counts as the user's. */
function readState(file: string): InitState {
  try {
    const { checksums, proposedSettings } = JSON.parse(readFileSync(file, 'utf8'));
    return { checksums: { ...checksums }, proposedSettings: proposedSettings && [...proposedSettings] };
  } catch {
    return { checksums: {} };
  }
}
