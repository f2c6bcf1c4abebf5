import type { JSX } from 'preact';
import type { JsonValue } from '../../common/value-text.ts';
import type { Interval } from '../../modes/progressive/jackknife.ts';
import { formatAxisLabel, formatEstimate, formatExact, formatPercentage } from './number-format.ts';

const CHART = { width: 260, height: 118, left: 66, right: 252, top: 8, bottom: 98 };

export interface Estimate {
  readonly progress: number;
  /** The nearest double to `cell`, for drawing. */
  readonly value: number;
  readonly cell: JsonValue;
  readonly interval: Interval | null;
}

interface Props {
  readonly title: string;
  readonly estimates: readonly Estimate[];
  /** The fraction of rows read at the first snapshot. Must be below 1. */
  readonly initialProgress: number;
}

/** Plots one cell's estimates and intervals. `progress` doubles with each snapshot, so the x axis is logarithmic. */
export function Convergence({ title, estimates, initialProgress }: Props): JSX.Element {
  const { width, height, left, right, top, bottom } = CHART;
  const extent = estimates.flatMap(({ value, interval }) => [value, ...(interval ?? [])]);
  const [low, high] = [Math.min(...extent), Math.max(...extent)];
  const scaleX = (progress: number): number =>
    right - (Math.log(progress) / Math.log(initialProgress)) * (right - left);
  const scaleY = (value: number): number =>
    bottom - (high > low ? (value - low) / (high - low) : 0.5) * (bottom - top);
  const latest = estimates[estimates.length - 1];
  const latestText = latest.progress < 1 ? `≈ ${formatEstimate(latest.value)}` : formatExact(latest.cell);
  return (
    <figure>
      <figcaption>
        <span title={title}>{title}</span> <b>{latestText}</b>
      </figcaption>
      <svg viewBox={`0 0 ${width} ${height}`} role="img" aria-label={`${title}: ${latestText}`}>
        <path class="axis" d={`M${left} ${top}V${bottom + 4}H${right}`} />
        {[...new Set([low, high])].map((value) => (
          <text key={value} x={left - 5} y={scaleY(value) + 3} text-anchor="end">
            ≈{formatAxisLabel(value)}
          </text>
        ))}
        <text x={left} y={height - 3}>
          {formatPercentage(initialProgress)}
        </text>
        <text x={right} y={height - 3} text-anchor="end">
          100% read
        </text>
        {estimates.map(
          ({ progress, interval }) =>
            interval && (
              <path
                key={progress}
                class="whisker"
                d={`M${scaleX(progress)} ${scaleY(interval[0])}V${scaleY(interval[1])}`}
              />
            ),
        )}
        <polyline
          points={estimates.map(({ progress, value }) => `${scaleX(progress)},${scaleY(value)}`).join(' ')}
        />
        {estimates.map(({ progress, value }) => (
          <circle key={progress} cx={scaleX(progress)} cy={scaleY(value)} r={progress === 1 ? 3.5 : 2} />
        ))}
      </svg>
    </figure>
  );
}
