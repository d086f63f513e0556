// Chooses between the views, and joins them.

import { startAdmin } from "./admin.js";
import { Composer } from "./composer.js";
import { byId, find } from "./dom.js";
import { Plot } from "./plot.js";
import { keepToken, sessionOf, takeToken } from "./session.js";
import { Watcher } from "./watcher.js";

const REFUSAL_KEY = "firehose-refusal";

/**
 * Starts over with another token. Loading the page again leaves nothing of what the last one could see.
 * @param {string} token
 * @param {string} [refusal] Why the last one is no good.
 */
function restart(token, refusal = "") {
  keepToken(token);
  sessionStorage.setItem(REFUSAL_KEY, refusal);
  location.reload();
}

/** @param {string} refusal */
function askForToken(refusal) {
  const input = find("token", HTMLInputElement);
  byId("sign-in").hidden = false;
  byId("sign-in-error").textContent = refusal;
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    restart(input.value.trim().replace(/^Bearer\s+/i, ""));
  };
  input.focus();
}

/** @param {string} view "stream" or "admin". */
function show(view) {
  for (const name of ["stream", "admin"]) {
    byId(name).hidden = name !== view;
    byId(`show-${name}`).ariaPressed = String(name === view);
  }
}

/** @param {import("./session.js").Session} session */
function open(session) {
  const reads = session.scopes.includes("filter") || session.scopes.includes("sample");
  const administers = session.scopes.includes("admin");
  if (!reads && !administers) {
    return askForToken("This token can read no stream. Use one with the sample, filter, firehose or admin scope.");
  }
  /** @param {string} refusal */
  const signOut = (refusal) => restart("", refusal);
  byId("holder").textContent = session.name;
  byId("forget").hidden = false;
  byId("forget").onclick = () => signOut("");
  byId("tabs").hidden = !(reads && administers);
  show(reads ? "stream" : "admin");
  byId("show-stream").onclick = () => show("stream");
  if (administers) {
    const refresh = startAdmin(session, signOut);
    byId("show-admin").onclick = () => {
      show("admin");
      refresh();
    };
  }
  if (reads) {
    const plot = new Plot((box, keepOthers) => composer.addBox(box, keepOthers));
    const watcher = new Watcher(session.token, plot, (tag) => composer.trackOnly(tag), signOut);
    const composer = new Composer(session, (filter) => plot.showBoxes(filter.params), (filter) => watcher.watch(filter));
  }
}

const token = takeToken();
const session = sessionOf(token);
if (session) open(session);
else askForToken(token ? "That is not a token: paste the whole line that `firehose token create` prints." : sessionStorage.getItem(REFUSAL_KEY) ?? "");
sessionStorage.removeItem(REFUSAL_KEY);
addEventListener("hashchange", () => location.reload());
