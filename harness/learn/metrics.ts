export interface ConfusionMatrix {
  readonly truePositives: number;
  readonly falsePositives: number;
  readonly falseNegatives: number;
  readonly trueNegatives: number;
}

/** A score is NaN where it is undefined, such as F1 without any actual or predicted positive. */
export interface ClassificationScores {
  readonly accuracy: number;
  readonly precision: number;
  readonly recall: number;
  readonly f1: number;
}

export function computeConfusionMatrix(
  actual: readonly boolean[],
  predicted: readonly boolean[],
): ConfusionMatrix {
  const counts = [0, 0, 0, 0];
  for (let row = 0; row < actual.length; row++) counts[2 * Number(actual[row]) + Number(predicted[row])]++;
  const [trueNegatives, falsePositives, falseNegatives, truePositives] = counts;
  return { truePositives, falsePositives, falseNegatives, trueNegatives };
}

export function computeClassificationScores(confusion: ConfusionMatrix): ClassificationScores {
  const { truePositives, falsePositives, falseNegatives, trueNegatives } = confusion;
  const errorCount = falsePositives + falseNegatives;
  return {
    accuracy: (truePositives + trueNegatives) / (truePositives + trueNegatives + errorCount),
    precision: truePositives / (truePositives + falsePositives),
    recall: truePositives / (truePositives + falseNegatives),
    f1: (2 * truePositives) / (2 * truePositives + errorCount),
  };
}
