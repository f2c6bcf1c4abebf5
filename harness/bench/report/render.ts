import { buffer } from 'node:stream/consumers';
import { renderAsync } from '@resvg/resvg-js';
import { type Font, openSync } from 'fontkit';
import PdfDocument from 'pdfkit';
import drawSvg from 'svg-to-pdfkit';
import * as vega from 'vega';
import { compile } from 'vega-lite';
import { FONT_FILES } from './font.ts';

const POINTS_PER_PIXEL = 0.75;
/** About 300 dots an inch at the size of the PDF. */
const PNG_ZOOM = 3;

const FONTS = { regular: openSync(FONT_FILES.regular) as Font, bold: openSync(FONT_FILES.bold) as Font };

interface TextItem {
  readonly fontSize?: number;
  readonly fontWeight?: string | number;
  /** The width at which Vega truncates the text. */
  readonly limit?: number;
}

// Without a canvas Vega only guesses widths. Its type declarations omit this documented hook.
const { textMetrics } = vega as unknown as { textMetrics: { width(item: TextItem, text: unknown): number } };
textMetrics.width = ({ fontSize = 11, fontWeight, limit }, text) => {
  const font = fontWeight === 'bold' || Number(fontWeight) >= 600 ? FONTS.bold : FONTS.regular;
  const glyphs = font.glyphsForString(String(text ?? '').trim());
  const ems = glyphs.reduce((total, glyph) => total + glyph.advanceWidth, 0) / font.unitsPerEm;
  return Math.min(ems * fontSize, limit || Number.POSITIVE_INFINITY);
};

export async function renderSvg(specText: string): Promise<string> {
  const view = new vega.View(vega.parse(compile(JSON.parse(specText)).spec), { renderer: 'none' });
  // Vega only logs an error in its dataflow, and would render an incomplete figure.
  const errors: unknown[] = [];
  view.logger(vega.logger(vega.Error, undefined, (_method, _level, [error]) => errors.push(error)));
  try {
    const svg = await view.toSVG();
    if (errors.length > 0) throw errors[0];
    return svg;
  } finally {
    view.finalize();
  }
}

export async function renderPng(svg: string): Promise<Uint8Array> {
  const font = { loadSystemFonts: false, fontFiles: Object.values(FONT_FILES), defaultFontFamily: 'Arimo' };
  const image = await renderAsync(svg, { font, fitTo: { mode: 'zoom', value: PNG_ZOOM } });
  return image.asPng();
}

/** Renders a vector PDF with the font embedded. */
export function renderPdf(svg: string): Promise<Uint8Array> {
  const [, ...pixels] = /width="([\d.]+)" height="([\d.]+)"/.exec(svg) ?? [];
  const [width, height] = pixels.map((length) => Number(length) * POINTS_PER_PIXEL);
  const document = new PdfDocument({
    size: [width, height],
    margin: 0,
    font: FONT_FILES.regular,
    // PDF 1.4 is the first version with transparency. A fixed date makes the output deterministic.
    pdfVersion: '1.4',
    info: { CreationDate: new Date(0) },
  });
  drawSvg(document, svg, 0, 0, {
    width,
    height,
    fontCallback: (_family, bold) => FONT_FILES[bold ? 'bold' : 'regular'],
  });
  document.end();
  return buffer(document);
}
