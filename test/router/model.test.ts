import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { InputError } from '../../harness/common/errors.ts';
import { resolvePackagePath } from '../../harness/common/paths.ts';
import {
  createStrategy,
  readModel,
  readShippedModel,
  trainModel,
  writeModel,
} from '../../harness/router/model.ts';
import { STRATEGIES } from '../../harness/router/strategies/registry.ts';
import { createScratchDirectory } from '../support/files.ts';
import { createSyntheticWorkload, ENGINES } from './observations.ts';

describe('a model file', () => {
  const observations = createSyntheticWorkload(1, 80, (features) => features.selectivity < 0.01);
  const writeTrainedModel = async (name: string) => {
    const model = trainModel(name, observations, { engines: ENGINES, seed: 1 });
    const file = join(createScratchDirectory(), 'models', `${name}.json`);
    await writeModel(file, model);
    return { model, file, text: readFileSync(file, 'utf8') };
  };
  const readModelText = (text: string) =>
    readModel(join(createScratchDirectory({ 'model.json': text }), 'model.json'));
  const assertRejected = (text: string, code: string, message: RegExp) =>
    assert.rejects(readModelText(text), (error: InputError) => {
      assert.ok(error instanceof InputError, String(error));
      assert.equal(error.code, code);
      assert.match(error.message, /model\.json: /);
      assert.match(error.message, message);
      return true;
    });

  for (const name of Object.keys(STRATEGIES)) {
    it(`of ${name} is the same each time, and decides as the model did`, async () => {
      const { model, file, text } = await writeTrainedModel(name);
      assert.equal((await writeTrainedModel(name)).text, text);
      const [before, after] = [model, await readModel(file)].map((item) => createStrategy(item));
      for (const { profile } of createSyntheticWorkload(2, 30, () => true)) {
        assert.deepEqual(
          after.decide(profile, ENGINES).assignment,
          before.decide(profile, ENGINES).assignment,
        );
      }
    });
  }

  it('is read after an editor has reformatted it', async () => {
    const { model, text } = await writeTrainedModel('threshold');
    assert.deepEqual(
      await readModelText(`\ufeff${JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n')}`),
      model,
    );
  });

  it('is rejected if its format version is newer', () =>
    assertRejected(
      '{"format": "hifun-model", "formatVersion": 2}',
      'newer_format',
      /version 2.*reads version 1/,
    ));

  it('is distinguished from other JSON', async () => {
    for (const text of ['null', '[]', '{"learner": {}}'])
      await assertRejected(text, 'bad_model', /not a model file/);
  });

  it('is rejected when truncated or empty', async () => {
    const { text } = await writeTrainedModel('logreg');
    for (const part of [text.slice(0, 200), '']) await assertRejected(part, 'bad_model', /damaged/);
  });

  for (const [name, from, to, message] of [
    ['learned_xgb', '"left_children":[1,', '"left_children":[0,', /broken tree/],
    ['learned_xgb', '"gradient_booster"', '"gradient"', /gradient_booster/],
    ['learned_xgb', '"max_hops"', '"most_hops"', /unknown feature "most_hops"/],
    ['learned_dt', /"split_conditions":\[[^,]+/, '"split_conditions":[null', /tree is broken/],
    ['logreg', /"coefficients":\[[^,]+,/, '"coefficients":[', /one coefficient/],
    ['threshold', '"<="', '"~"', /must be one of >=, <=/],
    ['threshold', '"threshold"', '"thresh"', /strategy is "thresh"/],
    ['logreg', /"meanMs":[^,]+/, '"meanMs":null', /history.0.meanMs/],
  ] as const) {
    it(`of ${name} is refused when damaged: ${message.source}`, async () =>
      assertRejected((await writeTrainedModel(name)).text.replace(from, to), 'bad_model', message));
  }
});

describe('a shipped model', () => {
  const directory = resolvePackagePath('harness', 'router', 'models');
  for (const file of globSync('*.json', { cwd: directory })) {
    it(`passes the checks that loading it skips: ${file}`, async () => {
      const model = await readModel(join(directory, file));
      assert.deepEqual(await readShippedModel(model.strategy), model);
    });
  }

  it('does not exist for a fixed rule', () =>
    assert.rejects(readShippedModel('always_sql'), /no model of "always_sql"/));
});
