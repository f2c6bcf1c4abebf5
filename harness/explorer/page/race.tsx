import { Fragment, type JSX } from 'preact';
import { formatNumber } from '../../bench/report/format.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import type { RaceEntry, RaceResult } from '../messages.ts';
import { Card, EngineTag, formatMilliseconds, getEngineColor, toCssPercentage } from './components.tsx';

const AGREEMENT_LABELS = {
  exact: ['good', 'The checksums agree'],
  tolerance: ['good', 'The answers agree; doubles differ in their last digits'],
  wrong: ['bad', 'The checksums differ'],
  unconfirmed: ['open', 'Unconfirmed: a second engine or the unoptimized plan gave no answer'],
} as const;

const ROLE_LABELS = {
  chosen: "router's choice",
  alternative: '',
  outsider: 'not open to the router',
} as const;

export function RaceCard({ race }: { readonly race: RaceResult }): JSX.Element {
  const slowestMs = Math.max(
    ...race.lanes.map(({ timing, spread }) => spread?.upperQuartile ?? timing?.ms ?? 0),
  );
  return (
    <Card title="Race" aside="Warm, interleaved runs. A whisker spans the middle half of them">
      <p class="verdicts">
        {[describeVerdict(race), AGREEMENT_LABELS[race.agreement]].map(([tone, text]) => (
          <span key={text} class={`verdict ${tone}`}>
            {text}
          </span>
        ))}
      </p>
      {race.verdict === 'noisy' && <NoiseNotice race={race} />}
      <section class="scroll" aria-label="Plans" tabindex={0}>
        <table class="race">
          <thead>
            <tr>
              <th>Plan</th>
              <th colspan={2}>Median time</th>
              <th class="number">Middle half</th>
              <th class="number">Min to max</th>
              <th class="number">Runs</th>
              <th>SHA-256</th>
            </tr>
          </thead>
          <tbody>
            {race.lanes.map((entry, index) => (
              <LaneRow key={index} lane={entry} slowestMs={slowestMs} />
            ))}
          </tbody>
        </table>
      </section>
    </Card>
  );
}

function describeVerdict({
  verdict,
  ratio = 1,
  ratioIsBound,
}: RaceResult): readonly [tone: string, text: string] {
  const ratioText = `${ratioIsBound ? 'at least ' : ''}${formatNumber(Math.max(ratio, 1 / ratio), 'ratio')}`;
  const verdicts = {
    right: ['good', `The router was right: ${ratioText} faster than its next best plan`],
    tie: ['good', "A tie: the router's plan and the next are within 10%"],
    noisy: ['open', 'Too noisy to tell which plan is faster'],
    wrong: ['bad', `The router was wrong: another of its plans is ${ratioText} faster`],
    unopposed: ['open', 'The router had no other plan'],
    undecided: ['open', 'The race does not show whether the router was right'],
  } as const;
  return verdicts[verdict];
}

function NoiseNotice({ race: { lanes, comparedLaneIndex = 0 } }: { readonly race: RaceResult }): JSX.Element {
  const describeEntry = ({ timing, spread }: RaceEntry): string =>
    `${timing?.lowerBound ? 'at least ' : ''}${formatMilliseconds(timing?.ms ?? Number.NaN)}${spread ? ` (middle half ${formatRange(spread.lowerQuartile, spread.upperQuartile)})` : ''}`;
  return (
    <p class="notice">
      The router's plan took {describeEntry(lanes.find(({ role }) => role === 'chosen') as RaceEntry)}, and
      another took {describeEntry(lanes[comparedLaneIndex])}. Race again when the machine is idle.
    </p>
  );
}

function formatRange(lowMs: number, highMs: number): string {
  return `${formatNumber(lowMs, 'ms')} to ${formatMilliseconds(highMs)}`;
}

function LaneRow({
  lane: entry,
  slowestMs,
}: {
  readonly lane: RaceEntry;
  readonly slowestMs: number;
}): JSX.Element {
  const { steps, role, status, timing, spread, measuredRuns, check, reason } = entry;
  return (
    <tr class={role}>
      <th scope="row">
        {steps.map(({ engine, fragments }, index) => (
          <Fragment key={index}>
            {index > 0 && ' → '}
            <EngineTag engine={engine} /> {fragments.join('+')}
          </Fragment>
        ))}{' '}
        {ROLE_LABELS[role] && <small class="role">{ROLE_LABELS[role]}</small>}
      </th>
      {timing ? (
        <>
          <td class="lane">
            <div class="track">
              <i
                style={{
                  width: toCssPercentage(timing.ms / slowestMs),
                  background: createEngineGradient(entry),
                }}
              />
              {spread && (
                <span
                  class="spread"
                  style={{
                    left: toCssPercentage(spread.lowerQuartile / slowestMs),
                    width: toCssPercentage((spread.upperQuartile - spread.lowerQuartile) / slowestMs),
                  }}
                />
              )}
            </div>
          </td>
          <td class="number">{`${timing.lowerBound ? '≥ ' : ''}${formatMilliseconds(timing.ms)}`}</td>
          <td class="number">{spread ? formatRange(spread.lowerQuartile, spread.upperQuartile) : '–'}</td>
          <td class="number">{spread ? formatRange(spread.min, spread.max) : '–'}</td>
          <td class="number">{timing.lowerBound ? status : measuredRuns}</td>
          <td title={check?.sha256}>
            <code>{check?.sha256.slice(0, 10) ?? 'no answer'}</code>
            {check?.verdict === 'wrong' &&
              ` differs: ${formatCountWithNoun(check.rowCount, 'row')}; ${check.differingColumns.join(', ')}`}
            {check?.verdict === 'tolerance' && ' within tolerance'}
          </td>
        </>
      ) : (
        <td colspan={6}>
          {status}: {reason}
        </td>
      )}
    </tr>
  );
}

/** One stripe of equal size per engine. The sizes do not represent fractions of the execution time. */
function createEngineGradient({ steps }: RaceEntry): string {
  const colors = [...new Set(steps.map(({ engine }) => getEngineColor(engine)))];
  const stops = colors.map(
    (color, index) =>
      `${color} ${toCssPercentage(index / colors.length)} ${toCssPercentage((index + 1) / colors.length)}`,
  );
  return `linear-gradient(${stops.join(', ')})`;
}
