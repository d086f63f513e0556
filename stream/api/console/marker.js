// Finds what to mark in a status. The server has already decided that it matches:
// this follows the same folding and word edges only to show where.

/** A filter's terms past this many are not marked, which bounds the work for a status. */
const MAX_TERMS = 500;
const RULE_TOKEN = /(-?)(?:([()])|(?:([a-z_]+):)?(?:"((?:\\.|[^"\\])*)"(~\d+)?|(\[[^\]]*\]|[^\s()]+)))/g;
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const JOINING = String.raw`(?!${UNSPACED})[\p{L}\p{M}\p{N}_]`;
const startsInWord = new RegExp(`^${JOINING}`, "u");
const endsInWord = new RegExp(`${JOINING}$`, "u");
/** A character with the marks and skin tone that belong to it, or a run of white space. */
const CLUSTER = /\s+|.[\p{M}\p{Emoji_Modifier}\uFF9E\uFF9F]*/gsu;

/** @param {string} list */
const itemsOf = (list) => list.split(",").map((item) => item.trim()).filter(Boolean);

/**
 * Returns the boxes of a filter that are whole, as west, south, east and north.
 * @param {URLSearchParams} params
 */
export function boxesOf(params) {
  const inRule = Array.from((params.get("rule") ?? "").matchAll(/(?<!-)bounding_box:\[([^\]]*)\]/g), (match) => match[1].trim().split(/\s+/));
  const listed = itemsOf(params.get("locations") ?? "");
  const inList = Array.from({ length: listed.length / 4 }, (_, i) => listed.slice(4 * i, 4 * i + 4));
  return [...inList, ...inRule].map((box) => box.map(Number)).filter((box) => box.length === 4 && box.every(Number.isFinite));
}

/**
 * Returns the terms and people that a rule asks for, without those that it negates.
 * @param {string} rule
 */
function readRule(rule) {
  /** @type {{terms: string[], people: string[]}} */
  const wanted = { terms: [], people: [] };
  const negatedGroups = [false];
  for (const [, minus, bracket, operator, phrase, distance, word] of rule.matchAll(RULE_TOKEN)) {
    const negated = Boolean(minus) !== negatedGroups.at(-1);
    const value = phrase?.replace(/\\(.)/g, "$1") ?? word;
    if (bracket === "(") negatedGroups.push(negated);
    else if (bracket === ")") negatedGroups.pop();
    else if (negated || word === "OR") continue;
    else if (operator === "from" || operator === "retweets_of") wanted.people.push(value);
    else if (!operator || operator === "url") wanted.terms.push(...(distance ? value.split(/\s+/) : [value]));
  }
  return wanted;
}

export class Marker {
  #dropAccents;
  #terms;
  #people;
  #boxes;

  /** @param {URLSearchParams} params */
  constructor(params) {
    this.#dropAccents = params.has("fold_accents");
    const rule = readRule(params.get("rule") ?? "");
    const people = [...itemsOf(params.get("follow") ?? ""), ...rule.people].map((name) => name.replace(/^@/, "").toLowerCase());
    const terms = [...(params.get("track") ?? "").split(/[\s,]+/), ...rule.terms, ...people.map((name) => `@${name}`)];
    this.#terms = terms.slice(0, MAX_TERMS).map((term) => this.#fold(term).folded).filter(Boolean);
    this.#people = new Set(people);
    this.#boxes = boxesOf(params);
  }

  /** @param {import("./post.js").Post} post */
  marksAuthor(post) {
    return this.#people.has(post.authorId) || this.#people.has(post.author.toLowerCase());
  }

  /** @param {[number, number]} point */
  marksPoint([lon, lat]) {
    return this.#boxes.some(([west, south, east, north]) =>
      lat >= south && lat <= north && (west <= east ? lon >= west && lon <= east : lon >= west || lon <= east));
  }

  /**
   * Cuts text into runs, of which every second one is a match.
   * @param {string} text
   */
  split(text) {
    if (this.#terms.length === 0) return [text];
    const { folded, starts, ends } = this.#fold(text);
    const marked = new Uint8Array(text.length);
    for (const term of this.#terms) {
      for (let from = folded.indexOf(term); from >= 0; from = folded.indexOf(term, from + 1)) {
        const to = from + term.length;
        const cutsWord = (startsInWord.test(term) && endsInWord.test(folded.slice(Math.max(0, from - 2), from))) ||
          (endsInWord.test(term) && startsInWord.test(folded.slice(to, to + 2)));
        if (!cutsWord) marked.fill(1, starts[from], ends[to - 1]);
      }
    }
    const runs = [""];
    marked.forEach((mark, i) => {
      if (mark === runs.length % 2) runs.push("");
      runs[runs.length - 1] += text[i];
    });
    return runs;
  }

  /**
   * Returns text folded, and for each unit of that, where its source starts and ends.
   * @param {string} text
   */
  #fold(text) {
    let folded = "";
    /** @type {number[]} */
    const starts = [];
    /** @type {number[]} */
    const ends = [];
    for (const { 0: cluster, index } of text.matchAll(CLUSTER)) {
      // Going through upper case turns ß into ss, as case folding does.
      let plain = cluster.normalize("NFKC").toUpperCase().toLowerCase().replace(/[\uFE0E\uFE0F\p{Emoji_Modifier}]/gu, "").replace("’", "'").replace(/\s+/, " ");
      if (this.#dropAccents) plain = plain.normalize("NFD").replace(/(?<=\p{sc=Latin})\p{M}+/gu, "").normalize("NFC");
      for (folded += plain; starts.length < folded.length; ) {
        starts.push(index);
        ends.push(index + cluster.length);
      }
    }
    return { folded, starts, ends };
  }
}
