// Owns the worker of the stream on show, and passes its reports to the views.

import { drawRate, showTags } from "./charts.js";
import { byId, find, formatCount, formatLag, setText } from "./dom.js";
import { showPosts } from "./feed.js";
import { Marker } from "./marker.js";

const POLL_MS = 250;
const READER_URL = new URL("reader.js", import.meta.url).href;

/** @type {{trustedTypes?: {createPolicy(name: string, rules: {createScriptURL(): string}): {createScriptURL(url: string): string}}}} */
const { trustedTypes } = /** @type {object} */ (window);
// The page's one policy, which can name no script but the reader.
const readerURL = trustedTypes?.createPolicy("reader", { createScriptURL: () => READER_URL }).createScriptURL("") ?? READER_URL;

/** @param {string} state */
function showState(state) {
  setText(byId("state"), state);
  byId("state").dataset.state = state;
  find("stop", HTMLButtonElement).disabled = state === "stopped" || state === "ended";
}

export class Watcher {
  /** @type {Worker | undefined} */
  #worker;
  #nextPoll = 0;
  #paused = false;
  #token;
  #plot;
  #onTag;
  #signOut;

  /**
   * @param {string} token
   * @param {import("./plot.js").Plot} plot
   * @param {(tag: string) => void} onTag
   * @param {(refusal: string) => void} signOut
   */
  constructor(token, plot, onTag, signOut) {
    this.#token = token;
    this.#plot = plot;
    this.#onTag = onTag;
    this.#signOut = signOut;
    byId("pause").onclick = () => this.#pause(!this.#paused);
    byId("stop").onclick = () => this.#stop("stopped");
  }

  /** @param {import("./composer.js").Filter} filter */
  watch({ stream, params }) {
    this.#stop("connecting");
    this.#pause(false);
    byId("feed").replaceChildren(); // The rows' marks belong to the last filter.
    const marker = new Marker(params);
    const worker = (this.#worker = new Worker(readerURL, { type: "module" }));
    const poll = () => worker.postMessage({ paused: this.#paused });
    /** @param {MessageEvent<import("./reader.js").Report>} event */
    worker.onmessage = ({ data: report }) => {
      this.#nextPoll = setTimeout(poll, POLL_MS);
      this.#show(report, marker);
    };
    worker.onerror = () => {
      this.#stop("ended");
      setText(byId("notice"), "The console could not load its reader. Check that the server is up, and press Watch.");
    };
    worker.postMessage({ token: this.#token, stream, query: String(params) });
    poll();
  }

  /** @param {string} state */
  #stop(state) {
    clearTimeout(this.#nextPoll);
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    showState(state);
  }

  /** @param {boolean} paused */
  #pause(paused) {
    this.#paused = paused;
    byId("pause").ariaPressed = String(paused);
  }

  /**
   * @param {import("./reader.js").Report} report
   * @param {Marker} marker
   */
  #show(report, marker) {
    if (report.signedOut) return this.#signOut(report.notice);
    if (report.state === "ended") this.#stop("ended");
    else showState(report.state);
    setText(byId("notice"), report.notice);
    setText(byId("received"), formatCount(report.received));
    setText(byId("lag"), formatLag(report.lagMillis));
    showPosts(report.posts, marker);
    showTags(report.tags, this.#onTag);
    drawRate(report.rates);
    this.#plot.showPoints(report.points);
  }
}
