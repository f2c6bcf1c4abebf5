import { COLORS, FONT_FAMILY } from './theme.ts';

export const PAGE_STYLE = `
body { font: 16px/1.5 ${FONT_FAMILY}; color: #1a1a1a; background: white; max-width: 68rem; margin: 0 auto;
  padding: 1.5rem 1.25rem 4rem; overflow-wrap: break-word; }
h1 { margin-bottom: 0; }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid #ddd; }
p, figcaption { max-width: 50rem; }
a { color: ${COLORS.blue}; }
nav a { margin-right: 1rem; display: inline-block; }
.findings { border-left: 4px solid ${COLORS.blue}; background: #f3f8fc; padding: 0.1rem 1rem; margin: 1rem 0;
  max-width: 50rem; }
.findings p:first-child { font-size: 1.1rem; }
figure { margin: 1.75rem 0; }
figure svg { max-width: 100%; height: auto; }
figcaption, summary { font-size: 0.875rem; color: #444; margin: 0.4rem 0; }
figcaption a { margin-left: 0.4rem; }
summary { cursor: pointer; color: ${COLORS.blue}; }
.scroll { overflow: auto; max-height: 80vh; }
table { border-collapse: collapse; font-size: 0.8125rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.55rem; text-align: left; vertical-align: top; }
th { position: sticky; top: 0; background: white; box-shadow: inset 0 -1px #1a1a1a; vertical-align: bottom; }
tbody tr:nth-child(even) { background: #f6f6f6; }
.number { text-align: right; }
td.number { white-space: nowrap; }
@media print { .scroll { max-height: none; } nav { display: none; } figure { break-inside: avoid; } }
`;
