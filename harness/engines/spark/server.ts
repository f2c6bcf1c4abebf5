import { createServerSettingsSchema, type ServerDefinition } from '../server/server.ts';
import { SPARK_IMAGE, SPARK_SETTINGS } from './settings.ts';

/** One Spark application, whose driver is containers/spark-driver.py. */
export const SPARK_SERVER: ServerDefinition = {
  name: 'spark',
  image: SPARK_IMAGE,
  settings: createServerSettingsSchema('spark', ['http'], SPARK_SETTINGS),
  start: async (context) => (await import('./start.ts')).startSpark(context),
};
