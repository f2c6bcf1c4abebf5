import type { JSX } from 'preact';
import type { ParameterTexts } from '../messages.ts';

interface Props {
  /** The parameters of the selected query. */
  readonly names: readonly string[];
  readonly texts: ParameterTexts;
  onEdit(texts: ParameterTexts): void;
}

/** One field for each parameter. Its text is read as that of `--param`. */
export function ParameterEditor({ names, texts, onEdit }: Props): JSX.Element | null {
  if (names.length === 0) return null;
  return (
    <fieldset class="parameters" aria-label="Parameters">
      {names.map((name) => (
        <label key={name}>
          <span title={name}>${name}</span>
          <input
            value={Object.hasOwn(texts, name) ? texts[name] : ''}
            placeholder="42, text, 2024-02-29, [1, 2]"
            spellcheck={false}
            autocomplete="off"
            onInput={(event) => onEdit({ ...texts, [name]: event.currentTarget.value })}
          />
        </label>
      ))}
    </fieldset>
  );
}
