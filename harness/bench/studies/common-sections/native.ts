import { formatCountWithNoun } from '../../../common/format-count.ts';
import { computeTiming, findWholePlan } from '../../measure/observe.ts';
import type { RunRecord } from '../../measure/record.ts';
import type { Section } from '../../report/section.ts';
import { QUERY_COLUMNS } from './answers.ts';

/** Each native text beside our statement for its engine. Undefined if the run has no native baseline. */
export function createNativeSection({ queries }: RunRecord): Section | undefined {
  const rows = queries.flatMap(({ dataset, template, queryId, plans, native = {} }) =>
    Object.entries(native).map(([engine, series]) => {
      const [nativeTiming, generatedTiming] = [series, findWholePlan(plans, engine)].map((candidate) =>
        candidate?.samples.length ? computeTiming(candidate) : undefined,
      );
      return {
        dataset,
        template,
        query_id: queryId,
        engine,
        native_ms: nativeTiming?.ms,
        native_stopped: nativeTiming?.lowerBound,
        generated_ms: generatedTiming?.ms,
        generated_stopped: generatedTiming?.lowerBound,
        setup_ms: series.setupMs,
        verdict: series.check?.verdict ?? series.status,
        reason: series.reason,
        text_sha256: series.textSha256,
      };
    }),
  );
  if (rows.length === 0) return undefined;
  const untimedCount = rows.filter(({ native_ms }) => native_ms === undefined).length;
  const correctCount = rows.filter(({ verdict }) => verdict === 'exact' || verdict === 'tolerance').length;
  const remark =
    untimedCount > 0 ? ` ${untimedCount} failed or were rejected by their engine, and are no baseline.` : '';
  return {
    title: 'Native baselines',
    findings: [
      `${correctCount} of ${formatCountWithNoun(rows.length, 'native text')} gave the expected answer.${remark}`,
    ],
    tables: [
      {
        name: 'native-baselines',
        caption:
          "Each engine's own text beside our statement for it. Texts with the same set-up share its time, which no other time includes.",
        columns: [
          ...QUERY_COLUMNS,
          { name: 'engine', title: 'Engine' },
          { name: 'native_ms', title: 'Native (ms)', format: 'ms', atLeast: 'native_stopped' },
          { name: 'native_stopped', csvOnly: true },
          { name: 'generated_ms', title: 'Generated (ms)', format: 'ms', atLeast: 'generated_stopped' },
          { name: 'generated_stopped', csvOnly: true },
          { name: 'setup_ms', title: 'Set-up (ms)', format: 'ms' },
          { name: 'verdict', title: 'Verdict' },
          { name: 'reason', title: 'Reason', printedLength: 60 },
          { name: 'text_sha256', csvOnly: true },
        ],
        rows,
      },
    ],
  };
}
