import type { Batch } from '../../../common/batch.ts';
import type { AnswerCheck, Checksum } from '../samples.ts';
import { ExpectedAnswer } from './expected-answer.ts';

const VERDICTS_BY_SEVERITY = ['exact', 'tolerance', 'wrong'];

/**
 * Verifies that all tasks of one query or fragment return the same batches. The first result passed to `verifyResult`
 * becomes the expected result, so pass the trusted engine's result first.
 */
export class ResultVerifier {
  readonly ordered: boolean;
  readonly #checks = new Map<string, AnswerCheck>();
  #expected?: readonly ExpectedAnswer[];

  constructor(ordered: boolean) {
    this.ordered = ordered;
  }

  get expectedBatch(): Batch | undefined {
    return this.#expected?.[0].batch;
  }

  get checksum(): Checksum | undefined {
    return this.#expected?.[0].checksum;
  }

  /** Compares `batches` with the expected result, and records the worst verdict seen for `task`. */
  verifyResult(task: string, batches: readonly Batch[]): void {
    this.#expected ??= batches.map((batch) => new ExpectedAnswer(batch, this.ordered));
    for (const [index, expected] of this.#expected.entries()) {
      const verdict = expected.compare(batches[index]);
      const worstSeverity = VERDICTS_BY_SEVERITY.indexOf(this.#checks.get(task)?.verdict ?? '');
      if (VERDICTS_BY_SEVERITY.indexOf(verdict) > worstSeverity)
        this.#checks.set(task, expected.check(batches[index], verdict));
    }
  }

  /** Discards the expected result and all verdicts. Call it when the first result turns out to be wrong. */
  reset(): void {
    this.#expected = undefined;
    this.#checks.clear();
  }

  getCheck(task: string): AnswerCheck | undefined {
    return this.#checks.get(task);
  }
}
