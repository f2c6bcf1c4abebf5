import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "connect-src 'self'",
  // CodeMirror writes its own style sheet.
  "style-src 'self' 'unsafe-inline'",
  'font-src data:',
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const SECURITY_HEADERS = {
  'content-security-policy': CONTENT_SECURITY_POLICY,
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/**
 * Rejects unexpected Host headers (DNS rebinding) and cross-origin requests. Top-level navigation to the page or
 * to a report is allowed, because the linking site cannot read the response.
 */
export const requireSameOrigin: MiddlewareHandler<{ Bindings: HttpBindings }> = async (context, next) => {
  const { host, origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = context.req.header();
  const port = context.env.incoming.socket.localPort;
  const allowedHosts = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${port}`).host);
  const isNavigation =
    context.req.method === 'GET' && destination === 'document' && !context.req.path.startsWith('/api/');
  const isSameOrigin =
    (origin === undefined || origin === `http://${host}`) &&
    ['same-origin', 'none', undefined].includes(site);
  if (!allowedHosts.includes(host))
    context.res = context.text(`This server answers only as ${allowedHosts[0]}.`, 403);
  else if (!isSameOrigin && !isNavigation)
    context.res = context.text('This server answers only its own page.', 403);
  else await next();
  for (const [name, value] of Object.entries(SECURITY_HEADERS)) {
    if (!context.res.headers.has(name)) context.header(name, value);
  }
};
