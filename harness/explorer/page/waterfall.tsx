import type { JSX } from 'preact';
import { formatNumber } from '../../bench/report/format.ts';
import { formatCountWithNoun } from '../../common/format-count.ts';
import type { Attribution } from '../../router/strategies/strategy.ts';
import { toCssPercentage } from './components.tsx';

/** Beyond this count, the smallest contributions are summed into one bar. */
const MAX_BARS = 5;

interface Step {
  readonly name: string;
  readonly kind: 'level' | 'up' | 'down';
  readonly from: number;
  readonly to: number;
}

export function computeModelOutput({ baseline, contributions }: Attribution): number {
  return Object.values(contributions).reduce((total, value) => total + value, baseline);
}

/** A waterfall chart of the SHAP contributions, from the model's baseline to its output. */
export function Waterfall({ attribution }: { readonly attribution: Attribution }): JSX.Element {
  const steps = computeSteps(attribution);
  const levels = steps.map(({ to }) => to);
  const [minLevel, span] = [Math.min(...levels), Math.max(...levels) - Math.min(...levels) || 1];
  return (
    <table class="waterfall" aria-label="SHAP waterfall">
      <tbody>
        {steps.map(({ name, kind, from, to }) => (
          <tr key={name} class={kind}>
            <th scope="row">{name}</th>
            <td>
              <div class="track">
                <i
                  style={{
                    left: toCssPercentage((Math.min(from, to) - minLevel) / span),
                    width: toCssPercentage(Math.abs(to - from) / span),
                  }}
                />
              </div>
            </td>
            <td class="number">
              {kind === 'up' && '+'}
              {formatNumber(kind === 'level' ? to : to - from, 'score')}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function computeSteps({ baseline, contributions }: Attribution): Step[] {
  const sorted = Object.entries(contributions)
    .filter(([, value]) => value !== 0)
    .sort(([, left], [, right]) => Math.abs(right) - Math.abs(left));
  const rest = sorted.length > MAX_BARS ? sorted.splice(MAX_BARS - 1) : [];
  if (rest.length > 0)
    sorted.push([
      formatCountWithNoun(rest.length, 'other'),
      rest.reduce((total, [, value]) => total + value, 0),
    ]);
  let level = baseline;
  const bars = sorted.map(([name, value]): Step => {
    const from = level;
    level += value;
    return { name, kind: value > 0 ? 'up' : 'down', from, to: level };
  });
  const createLevelStep = (name: string, value: number): Step => ({
    name,
    kind: 'level',
    from: value,
    to: value,
  });
  return [createLevelStep('baseline', baseline), ...bars, createLevelStep('output', level)];
}
