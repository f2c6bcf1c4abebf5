import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import { validateDocument } from '../common/document.ts';
import { createUnknownNameError, InputError } from '../common/errors.ts';
import type { DatasetRegistry } from './datasets.ts';
import type { Draft } from './draft.ts';
import { readDrafts, writeDraft } from './draft-files.ts';
import { checkText, convertText } from './editor-queries.ts';
import { toErrorView } from './error-view.ts';
import { ACTIONS, type JobEvent, type JobRequest, type Overview, STATEMENT_LANGUAGES } from './messages.ts';
import type { Routing } from './routings.ts';
import type { JobRunner } from './worker/runner.ts';

const MAX_REQUEST_BYTES = 1 << 20;

const text = { type: 'string' } as const;
const language = { enum: STATEMENT_LANGUAGES };
const INPUT_PROPERTIES = {
  language,
  queryId: text,
  parameters: { type: 'object', additionalProperties: text },
};
const CHECK_SCHEMA = createRequestSchema({ dataset: text, text }, INPUT_PROPERTIES);
const CONVERT_SCHEMA = createRequestSchema({ text, to: { enum: ['JSON', 'YAML'] } });
const DRAFT_SCHEMA = createRequestSchema(
  {
    id: { ...text, pattern: '^[0-9a-f-]{36}$' },
    dataset: text,
    text,
    updatedAt: { type: 'integer' },
  },
  { language },
);
const JOB_SCHEMA = createRequestSchema(
  { action: { enum: ACTIONS }, dataset: text, text },
  { ...INPUT_PROPERTIES, routing: text },
);

/** An error response has the body `{error}`, with status 400 for bad input. A job's errors are events in its stream. */
export function createApiRoutes(
  datasets: DatasetRegistry,
  routings: readonly Routing[],
  runner: JobRunner,
): Hono {
  const overview: Overview = {
    datasets: datasets.names,
    routings: routings.map(({ name, options }) => ({ name, kind: options.engine ? 'engine' : 'strategy' })),
  };
  const tooLargeError = new InputError('too_large', `a request may have at most ${MAX_REQUEST_BYTES} bytes`);
  return new Hono()
    .onError((error, context) =>
      context.json({ error: toErrorView(error) }, error instanceof InputError ? 400 : 500),
    )
    .use(
      bodyLimit({
        maxSize: MAX_REQUEST_BYTES,
        onError: (context) => context.json({ error: toErrorView(tooLargeError) }, 413),
      }),
    )
    .get('/overview', (context) => context.json(overview))
    .get('/dataset', async (context) => context.json(await datasets.getView(context.req.query('name') ?? '')))
    .get('/drafts', async (context) => context.json(await readDrafts()))
    .post('/drafts', async (context) => {
      await writeDraft(await parseRequestBody<Draft>(context, DRAFT_SCHEMA));
      return context.json({});
    })
    .post('/check', async (context) => {
      const request = await parseRequestBody<Omit<JobRequest, 'action'>>(context, CHECK_SCHEMA);
      return context.json(await checkText(request, await datasets.open(request.dataset)));
    })
    .post('/convert', async (context) => {
      const request = await parseRequestBody<{ text: string; to: 'JSON' | 'YAML' }>(context, CONVERT_SCHEMA);
      return context.json({ text: await convertText(request.text, request.to) });
    })
    .post('/job', async (context) => {
      const { routing = routings[0].name, ...request } = await parseRequestBody<JobRequest>(
        context,
        JOB_SCHEMA,
      );
      const policy = routings.find(({ name }) => name === routing)?.options;
      if (!policy)
        throw createUnknownNameError(
          'routing',
          routing,
          routings.map(({ name }) => name),
        );
      const job = { ...request, dataset: await datasets.open(request.dataset), policy };
      context.header('content-type', 'application/x-ndjson');
      // Closing the connection cancels the job, so a closed tab leaves nothing running.
      return stream(context, async (responseStream) => {
        let lastWrite: Promise<unknown> = Promise.resolve();
        const emit = (event: JobEvent): void => {
          lastWrite = responseStream.writeln(JSON.stringify(event));
        };
        await runner.run(job, emit, context.req.raw.signal);
        await lastWrite;
      });
    });
}

function createRequestSchema(required: object, optional: object = {}): object {
  const properties = { ...required, ...optional };
  return { type: 'object', additionalProperties: false, required: Object.keys(required), properties };
}

/** A form on another site cannot send this content type, even from a browser that sends no Origin header. */
async function parseRequestBody<Body>(context: Context, schema: object): Promise<Body> {
  const isJson = context.req.header('content-type')?.startsWith('application/json');
  const content = isJson ? await context.req.json().catch(() => undefined) : undefined;
  if (content === undefined) throw new InputError('invalid', 'the request must be application/json');
  return (await validateDocument<Body>({ content, getLocation: () => ({ within: 'the request' }) }, schema))
    .content;
}
