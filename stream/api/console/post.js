// Reduces a status to what the console shows. Publishers choose its fields, so none is trusted to have its usual type.

/** These bound the memory and the work for a status. Lengths are in UTF-16 units. */
const MAX_TEXT = 2000;
const MAX_LINK = 300;
const MAX_NAME = 100;
const MAX_TAGS = 20;
const HASHTAG = /(?<![\p{L}\p{M}\p{N}_&/])[#＃]([\p{L}\p{M}\p{N}_]*\p{L}[\p{L}\p{M}\p{N}_]*)/gu;
const ESCAPES = new Map([["&amp;", "&"], ["&lt;", "<"], ["&gt;", ">"]]);

/**
 * @typedef {object} Post
 * @property {string} id
 * @property {string} authorId
 * @property {string} author The screen name, if there is one.
 * @property {string} text
 * @property {string} lang
 * @property {number} time In Unix milliseconds, or NaN.
 * @property {string[]} tags
 * @property {string} place
 * @property {[number, number]} [point] Longitude and latitude: its own, or the middle of its place.
 * @property {Post} [reposted]
 * @property {Post} [quoted]
 */

/**
 * @param {unknown} value
 * @param {string[]} path
 * @returns {unknown}
 */
export function at(value, ...path) {
  for (const key of path) value = value && typeof value === "object" ? /** @type {Record<string, unknown>} */ (value)[key] : undefined;
  return value;
}

/**
 * Returns a string, cut to a length. It is copied, since a slice would keep the whole in memory.
 * @param {unknown} value
 */
export function textOf(value, most = MAX_NAME) {
  if (typeof value !== "string") return "";
  return value.length > most ? [...value.slice(0, most), "…"].join("") : value;
}

/**
 * @param {unknown} value
 * @returns {unknown[]}
 */
const listOf = (value) => (Array.isArray(value) ? value : []);

/**
 * @param {unknown} status
 * @returns {[number, number] | undefined}
 */
function pointOf(status) {
  const own = at(status, "coordinates", "coordinates");
  const corners = (own ? [own] : listOf(at(status, "place", "bounding_box", "coordinates", "0"))).map(listOf);
  /** @param {number} axis */
  const middle = (axis) => {
    const values = corners.slice(0, 8).map((corner) => (typeof corner[axis] === "number" ? corner[axis] : NaN));
    return (Math.min(...values) + Math.max(...values)) / 2;
  };
  const [lon, lat] = [middle(0), middle(1)];
  return Math.abs(lon) <= 180 && Math.abs(lat) <= 90 ? [lon, lat] : undefined;
}

/**
 * Returns the full text as filters read it, with links expanded.
 * @param {unknown} body A status, or its extended_tweet.
 */
function readableText(body) {
  const escaped = textOf(at(body, "full_text"), 2 * MAX_TEXT) || textOf(at(body, "text"), 2 * MAX_TEXT);
  const links = new Map(listOf(at(body, "entities", "urls")).map((link) => [at(link, "url"), textOf(at(link, "expanded_url"), MAX_LINK)]));
  return textOf(escaped.replace(/&(?:amp|lt|gt);|https?:\/\/[\w./-]*\w/g, (found) => ESCAPES.get(found) || links.get(found) || found), MAX_TEXT);
}

/**
 * @param {unknown} status
 * @param {number} [depth] How many levels of reposted and quoted statuses to keep.
 * @returns {Post}
 */
export function postOf(status, depth = 2) {
  const body = at(status, "extended_tweet", "full_text") ? at(status, "extended_tweet") : status;
  const text = readableText(body);
  /** @param {string} key */
  const embedded = (key) => (depth > 0 && at(status, key) ? postOf(at(status, key), depth - 1) : undefined);
  const reposted = embedded("retweeted_status");
  const tags = [
    ...listOf(at(body, "entities", "hashtags")).slice(0, MAX_TAGS).map((tag) => textOf(at(tag, "text"))),
    ...Array.from(text.matchAll(HASHTAG), (match) => textOf(match[1])),
  ];
  return {
    id: textOf(at(status, "id_str")),
    authorId: textOf(at(status, "user", "id_str")),
    author: textOf(at(status, "user", "screen_name")),
    text,
    lang: textOf(at(status, "lang")),
    time: Date.parse(textOf(at(status, "created_at"))),
    tags: reposted?.tags ?? [...new Set(tags.filter(Boolean).map((tag) => tag.normalize("NFKC").toLowerCase()))].slice(0, MAX_TAGS),
    place: textOf(at(status, "place", "full_name")),
    point: pointOf(status),
    reposted,
    quoted: embedded("quoted_status"),
  };
}
