import type { JSX } from 'preact';
import { formatConjunctionList, formatNumber } from '../../bench/report/format.ts';
import type { Explanation, FragmentExplanation } from '../../router/explain.ts';
import { groupFragmentsByDecision } from '../decision-groups.ts';
import { Card, EngineTag, formatMilliseconds, getEngineColor } from './components.tsx';
import { getFragmentEngines } from './diagram.tsx';
import { computeModelOutput, Waterfall } from './waterfall.tsx';

export function Decisions({ explanation }: { readonly explanation: Explanation }): JSX.Element {
  const { fragments, strategy } = explanation;
  const unit = fragments[0].attribution?.unit;
  return (
    <Card
      title="Decisions"
      aside={unit ? `SHAP values, in ${unit}` : `${strategy} gives no SHAP values here`}
    >
      {groupFragmentsByDecision(explanation).map((group) => (
        <Decision key={group[0].id} group={group} explanation={explanation} />
      ))}
    </Card>
  );
}

function Decision({
  group,
  explanation,
}: {
  readonly group: readonly FragmentExplanation[];
  readonly explanation: Explanation;
}): JSX.Element {
  const [{ id, engine, attribution, features }] = group;
  const fallbackEngines = getFragmentEngines(explanation, id).filter((other) => other !== engine);
  return (
    <div class="decision" style={{ '--engine': getEngineColor(engine) }}>
      <h3>
        {group.map((fragment) => fragment.id).join(' + ')} to <EngineTag engine={engine} />
        {attribution?.unit === 'ln ms' && (
          <span class="cost">predicted {formatMilliseconds(Math.exp(computeModelOutput(attribution)))}</span>
        )}
      </h3>
      {fallbackEngines.length > 0 && (
        <small>
          What {engine} cannot run goes to {formatConjunctionList(fallbackEngines)}.
        </small>
      )}
      {attribution && <Waterfall attribution={attribution} />}
      <details>
        <summary>Features</summary>
        <table>
          <thead>
            <tr>
              <th>feature</th>
              {group.map((fragment) => (
                <th key={fragment.id} class="number">
                  {fragment.id}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(Object.keys(features) as (keyof typeof features)[]).map((name) => (
              <tr key={name}>
                <td>{name}</td>
                {group.map((fragment) => (
                  <td key={fragment.id} class="number">
                    {formatNumber(fragment.features[name], 'number')}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </details>
    </div>
  );
}
