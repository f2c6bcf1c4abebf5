import { isLosslessNumber, stringify } from 'lossless-json';
import { Document, type ScalarTag, visit } from 'yaml';
import { findPlainScalarAmbiguity } from './document-normalization.ts';

/** A collection whose JSON is at most this long is written on one line. */
const MAX_FLOW_STYLE_LENGTH = 44;

/** Writes a `LosslessNumber` with its own digits. */
const LOSSLESS_NUMBER_TAG: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: isLosslessNumber,
  resolve: Number,
  stringify: ({ value }) => String(value),
};

/** Formats `content` as readable YAML, with scalar lists and short collections in flow style. */
export function formatYaml(content: unknown): string {
  const document = new Document(content, {
    aliasDuplicateObjects: false,
    customTags: (tags) => [LOSSLESS_NUMBER_TAG, ...tags],
  });
  visit(document, {
    Scalar: (_, node) => {
      if (findPlainScalarAmbiguity(String(node.value))) node.type = 'QUOTE_DOUBLE';
    },
    Collection: (_, node) => {
      const value: object = node.toJSON();
      const isPlainList =
        Array.isArray(value) && value.every((item) => typeof item !== 'object' || isLosslessNumber(item));
      node.flow = isPlainList || (stringify(value) as string).length <= MAX_FLOW_STYLE_LENGTH;
    },
  });
  // Text that starts with a bracket would be parsed as JSON.
  if (document.contents && 'flow' in document.contents) document.contents.flow = false;
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
