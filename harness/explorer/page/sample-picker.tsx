import type { JSX } from 'preact';
import type { SampleQuery } from '../messages.ts';

interface Props {
  readonly samples: readonly SampleQuery[];
  readonly selectedSample?: SampleQuery;
  onPick(sample: SampleQuery): void;
}

export function SamplePicker({ samples, selectedSample, onPick }: Props): JSX.Element {
  const groups = [...new Set(samples.map(({ group }) => group))];
  return (
    <label>
      Sample
      <select
        value={selectedSample ? samples.indexOf(selectedSample) : ''}
        onChange={(event) => onPick(samples[Number(event.currentTarget.value)])}
      >
        <option value="" disabled hidden>
          Your own query
        </option>
        {groups.map((group) => (
          <optgroup key={group} label={group}>
            {samples.map(
              (sample, index) =>
                sample.group === group && (
                  <option key={sample.id} value={index}>
                    {[sample.id, sample.description].filter(Boolean).join(': ')}
                  </option>
                ),
            )}
          </optgroup>
        ))}
      </select>
    </label>
  );
}
