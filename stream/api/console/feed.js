// The list of the newest statuses.

import { byId, element, showList } from "./dom.js";

/**
 * @typedef {import("./post.js").Post} Post
 * @typedef {import("./marker.js").Marker} Marker
 */

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/**
 * @param {string} text
 * @param {boolean} marked
 */
const markIf = (text, marked) => (marked ? element("mark", {}, text) : text);

/**
 * @param {Post} post
 * @param {Marker} marker
 */
const nameOf = (post, marker) => element("bdi", {}, markIf(post.author ? `@${post.author}` : `user ${post.authorId}`, marker.marksAuthor(post)));

/**
 * @param {Post} post
 * @param {Marker} marker
 */
const textOf = (post, marker) => marker.split(post.text).map((run, i) => markIf(run, i % 2 === 1));

/**
 * @param {Post} post
 * @param {Marker} marker
 */
function bylineOf(post, marker) {
  const byline = element("div", { className: "byline" }, element("strong", {}, nameOf(post, marker)));
  if (post.reposted) byline.append(element("small", {}, "reposted ", nameOf(post.reposted, marker)));
  if (post.lang) byline.append(element("small", {}, post.lang));
  if (post.point) {
    const where = post.place || post.point.map((degrees) => degrees.toFixed(2)).join(", ");
    byline.append(element("small", {}, markIf(where, marker.marksPoint(post.point))));
  }
  if (!Number.isNaN(post.time)) {
    const time = new Date(post.time);
    const isToday = time.toDateString() === new Date().toDateString();
    byline.append(element("time", { dateTime: time.toISOString(), title: time.toLocaleString() }, (isToday ? clock : calendar).format(time)));
  }
  return byline;
}

/**
 * @param {Post} post
 * @param {Marker} marker
 */
function rowOf(post, marker) {
  const [initial = "·"] = post.author.toUpperCase();
  const avatar = element("span", { className: "avatar", ariaHidden: "true" }, initial);
  avatar.style.setProperty("--hue", String((Number(post.authorId.slice(-6)) * 47) % 360));
  const shown = post.reposted ?? post;
  const row = element("li", {}, avatar, bylineOf(post, marker), element("p", { dir: "auto", lang: shown.lang }, ...textOf(shown, marker)));
  if (shown.quoted) row.append(element("p", { className: "quote" }, nameOf(shown.quoted, marker), " ", element("bdi", {}, ...textOf(shown.quoted, marker))));
  return row;
}

/**
 * @param {Post[]} posts
 * @param {Marker} marker
 */
export function showPosts(posts, marker) {
  // A status that loses its quote gets a new key, and so a new row.
  showList(byId("feed"), posts, (post) => post.id + ((post.reposted ?? post).quoted ? "+quote" : ""), (post) => rowOf(post, marker));
}
