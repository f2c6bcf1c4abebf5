import type { JSX } from 'preact';
import { formatConjunctionList } from '../../bench/report/format.ts';
import type { StageExplanation } from '../../router/explain.ts';
import { Card, EngineTag } from './components.tsx';

export function Statements({ stages }: { readonly stages: readonly StageExplanation[] }): JSX.Element {
  return (
    <Card title="Statements">
      {stages.map(({ engine, fragments, inputs, statements }, index) => (
        <div key={index} class="statement">
          <h3>
            {index + 1}. <EngineTag engine={engine} /> runs {fragments.join(' + ')}
            {inputs.length > 0 &&
              `, with the rows of ${formatConjunctionList(inputs.map((input) => String(input + 1)))}`}
          </h3>
          <pre>{statements.join('\n')}</pre>
        </div>
      ))}
    </Card>
  );
}
