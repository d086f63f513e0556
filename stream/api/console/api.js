// Calls to the server, from the page and from its worker.

/** The server's root, which a proxy may have put under a path. */
export const ROOT = new URL("..", import.meta.url);

/** A call without a signal of its own fails after this long, so that no view stays stale in silence. */
const PATIENCE_MS = 30_000;

/** A refusal by the server, or with status 0, a failure to reach it. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {{detail: string, parameter?: string, position?: number}} body
   * @param {number} [retrySeconds]
   */
  constructor(status, { detail, parameter, position }, retrySeconds = 0) {
    super(detail);
    this.status = status;
    this.parameter = parameter;
    this.position = position;
    this.retrySeconds = retrySeconds;
  }

  /** Whether the same request may succeed later. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** @param {unknown} error */
export function problemOf(error) {
  return error instanceof Problem ? error : new Problem(0, { detail: "The server cannot be reached." });
}

/**
 * Returns a successful response, or throws.
 * @param {string} token
 * @param {string} method
 * @param {string} path
 * @param {{body?: URLSearchParams | string, signal?: AbortSignal}} [options]
 */
export async function call(token, method, path, options) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(new URL(path, ROOT), { signal: AbortSignal.timeout(PATIENCE_MS), ...options, method, headers, cache: "no-store" });
  if (response.ok) return response;
  // A proxy's refusal is no problem document, and its Retry-After may be a date.
  const body = await response.json().catch(() => ({}));
  throw new Problem(response.status, { detail: `The server answered ${response.status}.`, ...body }, Number(response.headers.get("Retry-After")) || 0);
}

/** @param {string} stream "filter", "sample" or "firehose". */
export const streamPath = (stream) => `1.1/statuses/${stream}.json`;
