import type { ComponentChildren, JSX } from 'preact';
import { formatNumber } from '../../bench/report/format.ts';
import { COLORS } from '../../bench/report/theme.ts';

const ENGINE_COLORS: ReadonlyMap<string, string> = new Map([
  ['duckdb', COLORS.blue],
  ['adjacency', COLORS.orange],
  ['ladybug', COLORS.green],
  ['neo4j', COLORS.purple],
  ['postgres', COLORS.sky],
  ['spark', COLORS.vermilion],
  ['graphframes', COLORS.yellow],
]);

/** For accessibility, callers must show the engine's name next to its color. */
export function getEngineColor(engine: string): string {
  return ENGINE_COLORS.get(engine) ?? COLORS.grey;
}

export function formatMilliseconds(ms: number): string {
  return `${formatNumber(ms, 'ms')} ms`;
}

export function formatTime(time: string | number): string {
  return new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
}

export function toCssPercentage(fraction: number): string {
  return `${fraction * 100}%`;
}

export function EngineTag({ engine }: { readonly engine: string }): JSX.Element {
  return (
    <span class="engine" style={{ '--engine': getEngineColor(engine) }}>
      {engine}
    </span>
  );
}

interface CardProps {
  readonly title: string;
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <h2>{title}</h2>
        <small>{aside}</small>
      </div>
      {children}
    </section>
  );
}

export function Figure({
  name,
  value,
  detail,
}: Readonly<Record<'name' | 'value' | 'detail', string>>): JSX.Element {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <b>{value}</b> <small>{detail}</small>
      </dd>
    </div>
  );
}
