// Connections with their lag, and tokens to create and revoke.

import { call, problemOf } from "./api.js";
import { byId, copies, element, find, formatCount, formatLag, setText, showList } from "./dom.js";

const REFRESH_MS = 2000;
/** A refresh reads this many pages of connections at most, and shows this many of them. */
const MAX_PAGES = 10;
const MAX_ROWS = 100;
const BEHIND_MS = 5000;
const SCOPES = ["sample", "filter", "firehose", "publish", "user", "social", "admin"];

/**
 * @typedef {{id: string, node: string, token: string, route: string, remote: string, connected_at: string, lag_events: number, lag_ms: number}} Connection
 * @typedef {{id: string, name: string, scopes: string[], max_connections: number, max_percent: number, max_rate: number, expires_at: string}} Token
 */

const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} cap */
const formatCap = (cap) => (cap ? String(cap) : "any");

/**
 * @param {string[]} cells
 * @param {string} action
 * @param {() => void} onclick
 */
function rowOf(cells, action, onclick) {
  return element("tr", {}, ...cells.map((text) => element("td", {}, text)), element("td", {}, element("button", { onclick }, action)));
}

/**
 * @param {string} question
 * @returns {Promise<boolean>}
 */
function confirmed(question) {
  const dialog = find("confirm", HTMLDialogElement);
  byId("question").textContent = question;
  for (const answer of ["agree", "refuse"]) byId(answer).onclick = () => dialog.close(answer);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "agree")));
}

/** @param {HTMLFormElement} form */
function tokenRequest(form) {
  const fields = new FormData(form);
  return {
    name: String(fields.get("name")).trim(),
    scopes: fields.getAll("scope"),
    ttl: `${24 * Number(fields.get("days"))}h`,
    user: String(fields.get("user")).trim() || undefined,
    ...Object.fromEntries(["max_connections", "max_percent", "max_rate"].map((cap) => [cap, Number(fields.get(cap))])),
  };
}

/**
 * Keeps the view current while it is on show, and returns a function that refreshes it at once.
 * @param {import("./session.js").Session} session
 * @param {(refusal: string) => void} signOut
 */
export function startAdmin({ token, name: ownName }, signOut) {
  /**
   * Does some work, and shows why it failed, if it did.
   * @param {string} errorId
   * @param {() => Promise<unknown>} work
   */
  async function attempt(errorId, work) {
    const problem = await work().then(() => undefined, problemOf);
    if (problem?.status === 401) signOut(problem.message);
    setText(byId(errorId), problem?.message ?? "");
    return !problem;
  }

  /** @param {string} path */
  async function remove(path) {
    if (await attempt("admin-error", () => call(token, "DELETE", path))) await refresh();
  }

  async function showConnections() {
    /** @type {Connection[]} */
    const connections = [];
    let next = "0";
    for (let page = 0; page < MAX_PAGES && next; page++) {
      /** @type {{data: Connection[], next?: string}} */
      const reply = await (await call(token, "GET", `v1/connections?after=${next}`)).json();
      connections.push(...reply.data);
      next = reply.next ?? "";
    }
    // Lag counts in whole seconds, so that level rows keep their places.
    connections.sort((a, b) => Math.floor(b.lag_ms / 1000) - Math.floor(a.lag_ms / 1000) || (a.id < b.id ? -1 : 1));
    const cut = connections.length > MAX_ROWS ? `; these ${MAX_ROWS} are the furthest behind` : "";
    setText(byId("connection-count"), `${next ? "the first " : ""}${formatCount(connections.length)} open${cut}`);
    showList(byId("connections"), connections.slice(0, MAX_ROWS), (c) => c.id,
      (c) => rowOf([c.token, c.route, c.remote, c.node, calendar.format(new Date(c.connected_at)), "", ""], "Close",
        () => remove(`v1/connections/${encodeURIComponent(c.id)}`)),
      (row, c) => {
        const [events, lag] = [...row.children].slice(-3);
        setText(events, formatCount(c.lag_events));
        setText(lag, formatLag(c.lag_ms));
        row.classList.toggle("behind", c.lag_ms >= BEHIND_MS);
      });
  }

  /** @param {string} name */
  async function revoke(name) {
    const own = name === ownName ? " This console is using it." : "";
    if (await confirmed(`Revoke ${name}? Its streams end, and it cannot be brought back.${own}`)) await remove(`v1/tokens/${encodeURIComponent(name)}`);
  }

  async function showTokens() {
    /** @type {{data: Token[]}} */
    const { data } = await (await call(token, "GET", "v1/tokens")).json();
    showList(byId("tokens"), data, (t) => t.id, (t) => rowOf(
      [t.name, t.scopes.join(", "), calendar.format(new Date(t.expires_at)), ...[t.max_connections, t.max_percent, t.max_rate].map(formatCap)],
      "Revoke", () => revoke(t.name)));
  }

  const refresh = () => attempt("admin-error", () => Promise.all([showConnections(), showTokens()]));

  async function keepCurrent() {
    if (!byId("admin").hidden && !document.hidden) await refresh();
    setTimeout(keepCurrent, REFRESH_MS);
  }

  const form = find("new-token", HTMLFormElement);
  for (const scope of SCOPES) {
    const box = element("input", { type: "checkbox", name: "scope", value: scope });
    byId("scopes").append(element("label", { className: "check" }, box, scope));
  }
  copies(byId("copy-token"), byId("created-token"));
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt("token-error", async () => {
      const response = await call(token, "POST", "v1/tokens", { body: JSON.stringify(tokenRequest(form)) });
      byId("created-token").textContent = (await response.json()).token;
      byId("created").hidden = false;
      form.reset();
      await refresh();
    });
  };
  keepCurrent();
  return refresh;
}
