import type { JSX } from 'preact';
import type { Explanation, FragmentExplanation } from '../../router/explain.ts';
import { Card, EngineTag, getEngineColor } from './components.tsx';

/** In pixels. */
const BOX = { width: 168, height: 54, gapX: 48, gapY: 22 };

interface Box {
  readonly fragment: FragmentExplanation;
  readonly engines: readonly string[];
  readonly column: number;
  readonly row: number;
}

/** The engines that execute fragment `id`, including the SQL engine if unsupported operators fall back to it. */
export function getFragmentEngines({ stages }: Explanation, id: string): string[] {
  return [...new Set(stages.filter(({ fragments }) => fragments.includes(id)).map(({ engine }) => engine))];
}

export function Diagram({ explanation }: { readonly explanation: Explanation }): JSX.Element {
  const boxes = layOutBoxes(explanation);
  const allBoxes = [...boxes.values()];
  const width = Math.max(...allBoxes.map(getBoxLeft)) + BOX.width;
  const height = Math.max(...allBoxes.map(getBoxTop)) + BOX.height;
  const arrows = allBoxes.flatMap((to) =>
    [...new Set(to.fragment.inputs)].map((id) => {
      const from = boxes.get(id) as Box;
      const isExchange = from.engines.at(-1) !== to.engines[0];
      return { key: `${id} ${to.fragment.id}`, path: createArrowPath(from, to), handsOver: isExchange };
    }),
  );
  return (
    <Card
      title="Fragments"
      aside={
        arrows.some(({ handsOver: isExchange }) => isExchange) &&
        'A dashed arrow hands rows to another engine'
      }
    >
      <section class="scroll" aria-label="Diagram" tabindex={0}>
        <div class="diagram" style={{ width: `${width}px`, height: `${height}px` }}>
          <svg width={width} height={height} aria-hidden="true">
            <marker
              id="arrow"
              viewBox="0 0 8 8"
              refX="8"
              refY="4"
              markerWidth="6"
              markerHeight="6"
              orient="auto"
            >
              <polygon points="0,0 8,4 0,8" />
            </marker>
            {arrows.map(({ key, path, handsOver: isExchange }) => (
              <path
                key={key}
                d={path}
                class={isExchange ? 'hand-over' : undefined}
                marker-end="url(#arrow)"
              />
            ))}
          </svg>
          {allBoxes.map((box) => (
            <FragmentBox key={box.fragment.id} box={box} />
          ))}
        </div>
      </section>
    </Card>
  );
}

function FragmentBox({ box }: { readonly box: Box }): JSX.Element {
  const { id, operations, inputs } = box.fragment;
  const [left, top, width, height] = [getBoxLeft(box), getBoxTop(box), BOX.width, BOX.height].map(
    (size) => `${size}px`,
  );
  return (
    <div class="fragment" style={{ left, top, width, height, '--engine': getEngineColor(box.engines[0]) }}>
      <div>
        <b>{id}</b>
        {box.engines.map((engine) => (
          <EngineTag key={engine} engine={engine} />
        ))}
      </div>
      <div title={operations.join(', ')}>{operations.join(', ')}</div>
      {inputs.length > 0 && <span class="unseen">reads {inputs.join(' and ')}</span>}
    </div>
  );
}

/** `fragments` are in topological order. Each box is left of its consumers, in the next free row of its column. */
function layOutBoxes(explanation: Explanation): Map<string, Box> {
  const { fragments } = explanation;
  const distanceToRoot = new Map<string, number>();
  for (const { id, inputs } of fragments.toReversed()) {
    const distance = distanceToRoot.get(id) ?? 0;
    for (const input of inputs)
      distanceToRoot.set(input, Math.max(distanceToRoot.get(input) ?? 0, distance + 1));
  }
  const lastColumn = Math.max(0, ...distanceToRoot.values());
  const rowCountByColumn: number[] = [];
  return new Map(
    fragments.map((fragment) => {
      const column = lastColumn - (distanceToRoot.get(fragment.id) ?? 0);
      const row = rowCountByColumn[column] ?? 0;
      rowCountByColumn[column] = row + 1;
      return [fragment.id, { fragment, engines: getFragmentEngines(explanation, fragment.id), column, row }];
    }),
  );
}

function getBoxLeft({ column }: Box): number {
  return column * (BOX.width + BOX.gapX);
}

function getBoxTop({ row }: Box): number {
  return row * (BOX.height + BOX.gapY);
}

/** An arrow that passes a column runs in the gap below its row, where no box hides it. */
function createArrowPath(from: Box, to: Box): string {
  const createCurve = (x: number, y: number, toY: number): string =>
    `C${x + BOX.gapX / 2} ${y} ${x + BOX.gapX / 3} ${toY} ${x + BOX.gapX} ${toY}`;
  const [startX, lastGapX] = [getBoxLeft(from) + BOX.width, getBoxLeft(to) - BOX.gapX];
  const [startY, endY] = [from, to].map((box) => getBoxTop(box) + BOX.height / 2);
  if (to.column === from.column + 1) return `M${startX} ${startY}${createCurve(startX, startY, endY)}`;
  const gapY = getBoxTop(from) + BOX.height + BOX.gapY / 2;
  return `M${startX} ${startY}${createCurve(startX, startY, gapY)}H${lastGapX}${createCurve(lastGapX, gapY, endY)}`;
}
