import { hasWrongAnswer } from '../measure/observe.ts';
import type { RunRecord } from '../measure/record.ts';
import type { Section } from '../report/section.ts';
import { createAnswersSection } from './common-sections/answers.ts';
import { createLabelsSection } from './common-sections/labels.ts';
import { createNativeSection } from './common-sections/native.ts';
import { createSetupSection } from './common-sections/setup.ts';
import { loadStudy } from './registry.ts';
import { listSkippedStudies } from './run-plugins.ts';
import { markFrozenLearning } from './scoring/frozen-learning.ts';

/** The study sections in manifest order, then the common sections. Studies with no data or no loaded plug-in are skipped. */
export async function createReportSections(run: RunRecord): Promise<Section[]> {
  const studySections: Section[] = [];
  const skippedStudies = listSkippedStudies(run);
  for (const { name, settings } of run.info.manifest.studies) {
    if (skippedStudies.includes(name)) continue;
    const study = await loadStudy(name, run.registry);
    if (run.collected[name] === undefined) continue;
    const section = study.present(run.collected[name], run, settings);
    studySections.push(markFrozenLearning(section, { name, settings }, run.info));
  }
  const answerSections = run.queries.length > 0 ? [createAnswersSection(run)] : [];
  const hasLabels = run.observations.length > 0 && !run.info.manifest.protocol.routeOver;
  const labelSections = hasLabels ? [createLabelsSection(run)] : [];
  const resultSections = run.queries.some(hasWrongAnswer)
    ? [...answerSections, ...studySections]
    : [...studySections, ...answerSections];
  return [
    ...resultSections,
    ...[createNativeSection(run) ?? []].flat(),
    ...labelSections,
    createSetupSection(run),
  ];
}
