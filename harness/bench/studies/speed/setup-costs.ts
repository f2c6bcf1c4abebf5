import { InputError } from '../../../common/errors.ts';
import { createSeededRandom } from '../../../common/random.ts';
import type { RunRecord } from '../../measure/record.ts';
import { trainStrategy } from '../cross-validation/decisions.ts';
import { shuffleShapeGroups } from '../cross-validation/splits.ts';
import { reportProgress, type StudyContext } from '../study.ts';
import type { AdjacencyBuildTiming, TrainingTiming } from './data.ts';

const TRAINING_ROW_COUNT = 1000;
const SAMPLE_COUNT = 3;

/** Times training on 1,000 fragments, or on all if the run has fewer. */
export function measureTraining(run: RunRecord, strategy: string): TrainingTiming {
  let rows = 0;
  const observations = shuffleShapeGroups(
    run.observations,
    createSeededRandom(run.info.manifest.seed, 'training'),
  )
    .flat()
    .filter(({ profile }) => {
      if (rows >= TRAINING_ROW_COUNT) return false;
      rows += profile.length;
      return true;
    });
  const samplesMs = Array.from({ length: SAMPLE_COUNT }, () => {
    const startMs = performance.now();
    trainStrategy(run, strategy, observations);
    return performance.now() - startMs;
  });
  return { rows, samplesMs };
}

/** Builds the adjacency of a dataset's largest edge label at each scale, from an empty cache. */
export async function measureBuilds(
  context: StudyContext,
  source: string,
  scales: readonly number[],
): Promise<AdjacencyBuildTiming[]> {
  const [{ openDataset }, { measureAdjacencyBuild }] = await Promise.all([
    import('../../../ingest/open-dataset.ts'),
    import('../../../engines/adjacency/measure-build.ts'),
  ]);
  const { resources, onProgress } = context;
  const builds: AdjacencyBuildTiming[] = [];
  for (const scale of scales.toSorted((left, right) => left - right)) {
    const dataset = await openDataset(source, { parameters: { scale }, resources, onProgress });
    const [largestLabel] = [...dataset.graphs]
      .flatMap(([graph, { labels, labelStatistics }]) =>
        labels.map((label, index) => ({ graph, label, edges: labelStatistics[index].edgeCount })),
      )
      .sort((left, right) => right.edges - left.edges);
    if (!largestLabel)
      throw new InputError('invalid', `"${source}" has no graph`, { place: { within: 'study "speed"' } });
    const runs = [];
    for (let sample = 0; sample < SAMPLE_COUNT; sample++) {
      await reportProgress(context, `building the adjacency of ${source} at scale ${scale}`);
      runs.push(await measureAdjacencyBuild(dataset, largestLabel.graph, largestLabel.label, resources));
    }
    const [{ edges, directions, bytes }] = runs;
    builds.push({ scale, edges, directions, bytes, samplesMs: runs.map(({ ms }) => ms) });
  }
  return builds;
}
