import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';
import type { ErrorView } from './messages.ts';

const TOKEN_BYTES = 24;

export const UNAUTHORIZED: ErrorView = {
  code: 'unauthorized',
  message:
    'The access token is missing or is from an earlier start of the server. Open the full address that `hifun serve` printed last.',
};

/**
 * The secret of one start of the server. It exists only in this process's memory and in the printed address. It is
 * never a cookie, because a browser sends a host's cookies to all of its ports.
 */
export class AccessToken {
  readonly value = randomBytes(TOKEN_BYTES).toString('hex');

  /** Responds with 401 unless the request has the header `Authorization: Bearer TOKEN`. */
  readonly requireBearer: MiddlewareHandler = async (context, next) => {
    if (isEqualInConstantTime(context.req.header('authorization') ?? '', `Bearer ${this.value}`))
      return next();
    return context.json({ error: UNAUTHORIZED }, 401, { 'www-authenticate': 'Bearer' });
  };

  /** A credential for `resource` alone, for links, which cannot carry a header. It does not reveal the token. */
  sign(resource: string): string {
    return createHmac('sha256', this.value).update(resource).digest('hex');
  }

  verifySignature(resource: string, signature: string): boolean {
    return isEqualInConstantTime(signature, this.sign(resource));
  }
}

/** Timing may reveal the length of `expected`, which is not secret. */
function isEqualInConstantTime(actual: string, expected: string): boolean {
  const [actualBytes, expectedBytes] = [Buffer.from(actual), Buffer.from(expected)];
  return actualBytes.length === expectedBytes.length && timingSafeEqual(actualBytes, expectedBytes);
}
