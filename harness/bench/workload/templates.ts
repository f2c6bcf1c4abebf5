import { type Document, type Path, validateDocument } from '../../common/document.ts';
import { InputError, type Place } from '../../common/errors.ts';
import { type Parameter, substituteParameters } from './substitute.ts';
import { countGridPoints, type Grid, listGridPoints, type Point } from './sweep.ts';
import { DRAW_SCHEMAS, type Draw, TEMPLATES_SCHEMA, type TemplateFile } from './template-schema.ts';

const MAX_SWEEP_POINTS = 1000;

export interface Template {
  readonly id: string;
  readonly description?: string;
  readonly grids: readonly Grid[];
  /** How many queries it gives, unless the manifest says otherwise. */
  readonly count: number;
  /** Draw definitions by parameter name, before swept parameters are substituted. */
  readonly draws: Readonly<Record<string, object>>;
  readonly operations: readonly unknown[];
  /** Source location of `path`, where the `followed_by` operations are indexed as if appended to `operations`. */
  getLocation(path: Path): Place;
}

export function hasTemplates({ content }: Document): boolean {
  return typeof content === 'object' && content !== null && 'templates' in content;
}

/** Validates a template file, and creates one template for each `followed_by` alternative. */
export async function parseTemplates(document: Document): Promise<Template[]> {
  const { content } = await validateDocument<TemplateFile>(document, TEMPLATES_SCHEMA);
  const templates = content.templates.flatMap((entry, index) => {
    const { id, description, sweep = {}, draw = {}, operations, followed_by } = entry;
    const suffixes = followed_by ? Object.entries(followed_by) : [['', []] as const];
    return suffixes.map(([suffixName, suffixOperations]): Template => {
      const name = suffixName ? `${id}-${suffixName}` : id;
      const getLocation = (path: Path): Place => {
        const position = path[0] === 'operations' ? Number(path[1]) - operations.length : -1;
        const sourcePath = position >= 0 ? ['followed_by', suffixName, position, ...path.slice(2)] : path;
        return { ...document.getLocation(['templates', index, ...sourcePath]), within: `template "${name}"` };
      };
      const grids = [sweep].flat() as Grid[];
      const count = entry.queries ?? content.queries_per_template ?? countSweepPoints(grids);
      return {
        id: name,
        description,
        grids,
        count,
        draws: draw,
        operations: [...operations, ...suffixOperations],
        getLocation,
      };
    });
  });
  for (const template of templates) await validateTemplate(template);
  return templates;
}

function countSweepPoints(grids: readonly Grid[]): number {
  return grids.reduce((total, grid) => total + countGridPoints(grid), 0);
}

export function createSweepParameters(point: Point): Map<string, Parameter> {
  return new Map([...point].map(([name, value]) => [name, { value, isDrawn: false }]));
}

/** Returns the validated draw `name`, with the parameters of `point` substituted. */
export async function resolveDraw(template: Template, name: string, point: Point): Promise<Document<Draw>> {
  const getLocation = (path: Path): Place => template.getLocation(['draw', name, ...path]);
  const drawDefinition = template.draws[name];
  const [, schema] = Object.entries(DRAW_SCHEMAS).find(([kind]) => kind in drawDefinition) ?? [];
  if (!schema) {
    const reason = `the draw "${name}" needs one of the keys ${Object.keys(DRAW_SCHEMAS).join(', ')}`;
    throw new InputError('invalid', reason, { place: getLocation([]) });
  }
  if ('range' in drawDefinition && 'share' in drawDefinition === 'rows' in drawDefinition) {
    throw new InputError('invalid', `the range "${name}" needs either share or rows`, {
      place: getLocation([]),
    });
  }
  // Nested under `draw`, so that a validation error for the whole object has a property to name.
  const content = { draw: substituteParameters(drawDefinition, createSweepParameters(point), getLocation) };
  await validateDocument(
    { content, getLocation: (path) => getLocation(path.slice(1)) },
    NAMED_SCHEMAS.get(schema) as object,
  );
  return { content: content.draw as Draw, getLocation };
}

const NAMED_SCHEMAS = new Map(Object.values(DRAW_SCHEMAS).map((draw) => [draw, { properties: { draw } }]));

/** Validates every sweep point, so that whether a file is accepted does not depend on the seed. */
async function validateTemplate(template: Template): Promise<void> {
  const size = countSweepPoints(template.grids);
  if (size > MAX_SWEEP_POINTS) {
    const reason = `the sweep has ${size} points, and the limit is ${MAX_SWEEP_POINTS}`;
    throw new InputError('too_large', reason, { place: template.getLocation(['sweep']) });
  }
  for (const point of template.grids.flatMap(listGridPoints)) {
    for (const name of Object.keys(template.draws)) {
      if (point.has(name)) {
        const location = template.getLocation(['draw', name]);
        throw new InputError('invalid', `the parameter "${name}" is both swept and drawn`, {
          place: location,
        });
      }
      await resolveDraw(template, name, point);
    }
  }
}
