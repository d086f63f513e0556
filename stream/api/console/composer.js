// The form that makes a filter, has the server check it, and shows its curl line.

import { call, problemOf, ROOT, streamPath } from "./api.js";
import { byId, copies, element, find, formatCount, formatRate } from "./dom.js";

/** How long typing must rest before the server is asked. */
const CHECK_DELAY_MS = 250;
const SELECTORS = ["track", "follow", "locations", "rule"];
/** Without a link, the console opens the first of these that the token may. */
const STREAMS = ["firehose", "sample", "filter"];

/**
 * @typedef {object} Filter
 * @property {string} stream "filter", "sample" or "firehose".
 * @property {URLSearchParams} params
 */

/** @param {string} text */
const shellQuote = (text) => `'${text.replaceAll("'", String.raw`'\''`)}'`;

/** @param {Filter} filter */
function curlLine({ stream, params }) {
  return [
    `curl -N ${shellQuote(new URL(streamPath(stream), ROOT).href)}`,
    '-H "Authorization: Bearer $FIREHOSE_TOKEN"',
    ...[...params].map(([name, value]) => `--data-urlencode ${shellQuote(`${name}=${value}`)}`),
  ].join(" ");
}

/**
 * @param {string} rule
 * @param {number} position Counts characters from 1.
 */
function pointAt(rule, position) {
  const characters = [...rule];
  const fault = element("mark", {}, characters[position - 1] ?? " ");
  return element("code", {}, characters.slice(0, position - 1).join(""), fault, characters.slice(position).join(""));
}

export class Composer {
  #form = find("composer", HTMLFormElement);
  #verdict = byId("verdict");
  #checking = new AbortController();
  #token;
  #onEdit;
  #onWatch;

  /**
   * Fills the form from the page's address, and watches what that names.
   * @param {import("./session.js").Session} session
   * @param {(filter: Filter) => void} onEdit
   * @param {(filter: Filter) => void} onWatch
   */
  constructor({ token, scopes }, onEdit, onWatch) {
    this.#token = token;
    this.#onEdit = onEdit;
    this.#onWatch = onWatch;
    this.#fill(new URLSearchParams(location.hash.slice(1)), scopes);
    this.#form.oninput = () => this.#edited();
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      this.#watch();
    };
    copies(byId("copy-curl"), byId("curl"));
    this.#edited();
    this.#watch();
  }

  /**
   * @param {number[]} box
   * @param {boolean} keepOthers
   */
  addBox(box, keepOthers) {
    const others = keepOthers ? this.#field("locations").value.trim() : "";
    this.#select("locations", [others, box.join()].filter(Boolean).join(", "));
  }

  /** @param {string} term */
  trackOnly(term) {
    this.#select("track", term);
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #select(name, value) {
    this.#field("stream").value = "filter";
    this.#field(name).value = value;
    this.#edited();
    this.#watch();
  }

  /** @param {string} name */
  #field(name) {
    return /** @type {{value: string}} */ (this.#form.elements.namedItem(name));
  }

  /**
   * @param {URLSearchParams} link
   * @param {string[]} scopes
   */
  #fill(link, scopes) {
    const wanted = [link.get("stream"), SELECTORS.some((name) => link.has(name)) ? "filter" : null, ...STREAMS];
    const stream = wanted.find((name) => name && STREAMS.includes(name) && scopes.includes(name));
    for (const input of this.#form.querySelectorAll("input")) {
      if (input.type === "radio") Object.assign(input, { checked: input.value === stream, disabled: !scopes.includes(input.value) });
      else if (input.type === "checkbox") input.checked = link.get(input.name) === input.value;
      else input.value = link.get(input.name) ?? "";
    }
    this.#field("cursor").value = link.get("cursor") === "oldest" ? "oldest" : "";
  }

  /** @returns {Filter} */
  #filter() {
    const params = new URLSearchParams();
    for (const [name, value] of new FormData(this.#form)) {
      if (name !== "stream" && String(value).trim()) params.set(name, String(value).trim());
    }
    return { stream: this.#field("stream").value, params };
  }

  #isBlank() {
    const { stream, params } = this.#filter();
    return stream === "filter" && !SELECTORS.some((name) => params.has(name));
  }

  #watch() {
    if (this.#isBlank()) return;
    const filter = this.#filter();
    history.replaceState(null, "", `#${new URLSearchParams([["stream", filter.stream], ...filter.params])}`);
    this.#onWatch(filter);
  }

  #edited() {
    const stream = this.#field("stream").value;
    find("selectors", HTMLFieldSetElement).disabled = stream !== "filter";
    Object.assign(this.#field("percent"), { placeholder: stream === "sample" ? "1" : "100" });
    const filter = this.#filter();
    byId("curl").textContent = curlLine(filter);
    this.#onEdit(filter);

    this.#checking.abort();
    const { signal } = (this.#checking = new AbortController());
    if (this.#isBlank()) return this.#say("Give words, people, a box or a rule.");
    setTimeout(async () => {
      try {
        this.#say(await this.#check(filter, signal));
      } catch (error) {
        if (!signal.aborted) this.#refuse(problemOf(error), filter);
      }
    }, CHECK_DELAY_MS);
  }

  /**
   * Returns what there is to say of a sound filter, or throws the server's refusal.
   * @param {Filter} filter
   * @param {AbortSignal} signal
   */
  async #check({ stream, params }, signal) {
    if (stream === "filter") {
      const response = await call(this.#token, "POST", "v1/explain", { body: JSON.stringify(Object.fromEntries(params)), signal });
      /** @type {{matches_per_minute: number, matches: number, scanned: number}} */
      const { matches_per_minute: rate, matches, scanned } = await response.json();
      if (scanned === 0) return "The filter is sound. The log has no statuses to try it on yet.";
      return `It matches ${formatCount(matches)} of the last ${formatCount(scanned)} statuses: about ${formatRate(rate)} a minute.`;
    }
    // explain knows only filters. A stream that ends where it starts goes through the same checks as a real one.
    const body = new URLSearchParams([...params, ["live", "false"]]);
    body.delete("cursor");
    await call(this.#token, "POST", streamPath(stream), { body, signal }).then((response) => response.text(), (error) => {
      if (problemOf(error).status !== 429) throw error; // The connection cap is checked last.
    });
    return stream === "sample" ? "The same sample on every connection." : "Every public status, unless you narrow it.";
  }

  /**
   * @param {string} text
   * @param {import("./api.js").Problem} [problem]
   */
  #say(text, problem) {
    this.#verdict.textContent = text;
    this.#verdict.classList.toggle("refused", Boolean(problem));
    for (const input of this.#form.querySelectorAll("input")) input.ariaInvalid = String(input.name === problem?.parameter);
  }

  /**
   * @param {import("./api.js").Problem} problem
   * @param {Filter} filter
   */
  #refuse(problem, { params }) {
    this.#say(problem.message, problem);
    if (problem.position) this.#verdict.append(pointAt(params.get("rule") ?? "", problem.position));
  }
}
