// The entry point of `hifun-bench/testing`. Its first import gives the tests a temporary cache.
import '../../support/setup.ts';
import { defineEngineSuite, type SuiteOptions } from './engine-suite.ts';
import { pluginsByEngine } from './engine-under-test.ts';

export function definePluginEngineSuite(plugin: string, engine: string, options?: SuiteOptions) {
  describe(`the plug-in engine ${engine}`, () => {
    pluginsByEngine.set(engine, [plugin]);
    defineEngineSuite(engine, options);
  });
}
