import { getFileFingerprint, isFingerprintStable } from '../common/file-fingerprint.ts';

export interface PathPattern {
  readonly directory: string;
  readonly pattern: string;
}

/** The fingerprints of a dataset's source files and directories, each taken before the path was read. */
export class FileFingerprints {
  readonly byPath = new Map<string, string>();
  readonly patterns: PathPattern[] = [];
  /** False if a file was modified so recently that an equal fingerprint does not prove it unchanged. */
  isReliable = true;

  /** Records the `path` of a table, which is relative to `directory` and may be a glob. */
  addPattern(directory: string, pattern: string): void {
    this.patterns.push({ directory, pattern });
  }

  add(path: string): void {
    if (this.byPath.has(path)) return;
    const fingerprint = getFileFingerprint(path);
    this.byPath.set(path, fingerprint);
    this.isReliable &&= isFingerprintStable(fingerprint);
  }
}
