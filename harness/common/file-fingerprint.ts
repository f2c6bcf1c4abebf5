import { statSync } from 'node:fs';

/** A file's size, times and inode: any write changes its ctime, which a program cannot set back. */
export function getFileFingerprint(path: string): string {
  try {
    const { size, mtimeMs, ctimeMs, ino } = statSync(path);
    return `${ctimeMs} ${mtimeMs} ${size} ${ino}`;
  } catch {
    return '0 missing';
  }
}

/** Whether any later write changes `fingerprint`. A write within the same file system clock tick may not. */
export function isFingerprintStable(fingerprint: string): boolean {
  const changeTimeMs = Number.parseFloat(fingerprint);
  const tickMs = changeTimeMs % 1000 === 0 ? 2000 : 20;
  return Date.now() - changeTimeMs > tickMs;
}
