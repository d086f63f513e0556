// What the worker remembers of a stream. Everything here has a cap.

import { at, postOf, textOf } from "./post.js";

/** @typedef {import("./post.js").Post} Post */

/** The plot and the hashtags come from this many of the newest statuses, and the list shows this many. */
const MAX_KEPT = 2000;
const MAX_SHOWN = 50;
const TOP_TAGS = 8;
const RATE_SECONDS = 120;
/** Removals wait for a digest, or for this many others, so that one pass over the statuses serves them all. */
const MAX_PENDING = 1000;

/**
 * @typedef {object} Digest
 * @property {Post[]} posts Newest first.
 * @property {[number, number][]} points Oldest first.
 * @property {[string, number][]} tags Most used first.
 * @property {number[]} rates Statuses in each whole second, oldest first.
 * @property {number} received
 */

const thisSecond = () => Math.floor(performance.now() / 1000);

export class Recent {
  /** @type {Post[]} Oldest first. */
  #kept = [];
  /** @type {Post[]} What the list shows, newest first. */
  #shown = [];
  /** @type {Set<string>} */
  #goneStatuses = new Set();
  /** @type {Map<number, number>} */
  #perSecond = new Map();
  #started = thisSecond();
  #received = 0;

  /** @param {unknown} message A status or a removal. */
  add(message) {
    if (at(message, "id_str")) return this.#keep(postOf(message));
    const gone = textOf(at(message, "delete", "status", "id_str") ?? at(message, "status_withheld", "id_str"));
    if (gone && this.#goneStatuses.add(gone).size >= MAX_PENDING) this.#applyDeletes();
    const user = textOf(at(message, "user_delete", "id_str") ?? at(message, "user_protect", "id_str") ?? at(message, "user_withheld", "id_str"));
    if (user) this.#remove((post) => post.authorId === user);
    const scrubbed = textOf(at(message, "scrub_geo", "user_id_str") ?? at(message, "scrub_geo", "id_str"));
    if (scrubbed) this.#remove((post) => post.authorId === scrubbed && Boolean(post.point || post.place));
  }

  /**
   * @param {boolean} paused Holds the list still, but for removals.
   * @returns {Digest}
   */
  digest(paused) {
    this.#applyDeletes();
    if (!paused) this.#shown = this.#kept.slice(-MAX_SHOWN).reverse();
    const newest = this.#kept.slice(-MAX_KEPT);
    /** @type {Map<string, number>} */
    const uses = new Map();
    for (const tag of newest.flatMap((post) => post.tags)) uses.set(tag, (uses.get(tag) ?? 0) + 1);
    const now = thisSecond();
    const length = Math.min(RATE_SECONDS, now - this.#started);
    return {
      posts: this.#shown,
      points: newest.flatMap((post) => (post.point ? [post.point] : [])),
      tags: [...uses].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1)).slice(0, TOP_TAGS),
      rates: Array.from({ length }, (_, i) => this.#perSecond.get(now - length + i) ?? 0),
      received: this.#received,
    };
  }

  /** @param {Post} post */
  #keep(post) {
    if (this.#kept.push(post) >= 2 * MAX_KEPT) this.#kept = this.#kept.slice(-MAX_KEPT);
    const now = thisSecond();
    this.#perSecond.set(now, (this.#perSecond.get(now) ?? 0) + 1);
    for (const second of this.#perSecond.keys()) {
      if (second >= now - RATE_SECONDS) break;
      this.#perSecond.delete(second);
    }
    this.#received++;
  }

  #applyDeletes() {
    if (this.#goneStatuses.size > 0) this.#remove((post) => this.#goneStatuses.has(post.id));
    this.#goneStatuses.clear();
  }

  /**
   * Drops statuses and their reposts, and takes them out of quotes.
   * @param {(post: Post) => boolean} isGone
   */
  #remove(isGone) {
    /**
     * @param {Post} post
     * @returns {boolean}
     */
    const survives = (post) => {
      if (post.quoted && !survives(post.quoted)) post.quoted = undefined;
      return !isGone(post) && (!post.reposted || survives(post.reposted));
    };
    this.#kept = this.#kept.filter(survives);
    this.#shown = this.#shown.filter(survives);
  }
}
