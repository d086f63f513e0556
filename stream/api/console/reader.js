// The worker that reads one stream, and resumes it. It speaks only when the page
// asks for a report, so the page's work does not grow with the stream's rate.

import { call, Problem, problemOf, streamPath } from "./api.js";
import { Recent } from "./recent.js";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 10_000;
/** Checkpoints come every 10 s by default, so a longer silence is a dead connection. */
const STALL_MS = 45_000;

/**
 * @typedef {{token: string, stream: string, query: string}} Start
 * @typedef {{paused: boolean}} Poll
 * @typedef {object} Health
 * @property {"connecting" | "live" | "reconnecting" | "ended"} state
 * @property {string} notice
 * @property {number} lagMillis
 * @property {boolean} signedOut Whether the token is no good any more.
 * @typedef {Health & import("./recent.js").Digest} Report
 *
 * @typedef {object} Message
 * @property {string} cursor
 * @property {string} [id_str]
 * @property {{lag_ms: number, storage: string}} [checkpoint]
 * @property {{message: string}} [warning]
 * @property {{reason: string}} [gap]
 * @property {{code: number, reason: string, retry: boolean}} [disconnect]
 */

const TOKEN_ENDED = 6;
const recent = new Recent();
/** @type {Health} */
const health = { state: "connecting", notice: "", lagMillis: 0, signedOut: false };
let gapNotice = "";

/** @param {Message} message */
function handle(message) {
  // A status may have members of any name, so it is told apart first.
  const { checkpoint, warning, gap, disconnect } = message.id_str ? /** @type {Partial<Message>} */ ({}) : message;
  if (disconnect) {
    throw new Problem(disconnect.retry ? 503 : disconnect.code === TOKEN_ENDED ? 401 : 410, { detail: disconnect.reason });
  } else if (checkpoint) {
    health.lagMillis = checkpoint.lag_ms;
    health.notice = checkpoint.storage === "away" ? "The server cannot reach its storage." : gapNotice;
  } else if (warning) {
    health.notice = warning.message;
  } else if (gap) {
    health.notice = gapNotice = `Some statuses were passed over: that part of the log was ${gap.reason}.`;
  } else {
    recent.add(message);
  }
}

/**
 * Reads one connection to its end, and keeps the cursor in params current.
 * @param {Start} start
 * @param {URLSearchParams} params
 */
async function read({ token, stream }, params) {
  const connection = new AbortController();
  const watch = () => setTimeout(() => connection.abort(), STALL_MS);
  let stall = watch();
  try {
    const response = await call(token, "POST", streamPath(stream), { body: params, signal: connection.signal });
    health.state = "live";
    const chunks = /** @type {NonNullable<Response["body"]>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await chunks.read()).done; ) {
      clearTimeout(stall);
      stall = watch();
      const lines = (rest + chunk.value).split("\r\n");
      rest = lines.pop() ?? "";
      for (const line of lines.filter(Boolean)) {
        /** @type {Message} */
        const message = JSON.parse(line);
        params.set("cursor", message.cursor);
        handle(message);
      }
    }
  } finally {
    clearTimeout(stall);
    connection.abort();
  }
}

/** @param {Start} start */
async function follow(start) {
  // Every delete is asked for, since a status on show may embed one that the filter does not match.
  const params = new URLSearchParams(`${start.query}&checkpoints=true&stall_warnings=true&on_gap=skip&deletes=all`);
  for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, LAST_RETRY_MS)) {
    const problem = problemOf(await read(start, params).catch((error) => error));
    if (health.state === "live") wait = FIRST_RETRY_MS;
    health.state = problem.passing ? "reconnecting" : "ended";
    health.notice = problem.message;
    health.signedOut = problem.status === 401;
    if (!problem.passing) return;
    await new Promise((wake) => setTimeout(wake, problem.retrySeconds * 1000 + wait * (0.5 + Math.random())));
  }
}

/** @param {MessageEvent<Start | Poll>} event */
onmessage = ({ data }) => {
  if ("token" in data) follow(data);
  else postMessage({ ...health, ...recent.digest(data.paused) });
};
