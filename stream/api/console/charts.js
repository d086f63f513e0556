// The rate over time, and the top hashtags.

import { byId, element, find, formatCount, formatRate, freshPen, setText, showList } from "./dom.js";

/** The figure is the mean of this many seconds, and the chart is never narrower than that many. */
const MEAN_SECONDS = 5;
const LEAST_SECONDS = 30;
const LABEL_HEIGHT = 14;

/** @param {number[]} rates Statuses in each second, oldest first. */
export function drawRate(rates) {
  const latest = rates.slice(-MEAN_SECONDS);
  const mean = latest.reduce((sum, rate) => sum + rate, 0) / Math.max(1, latest.length);
  setText(byId("per-second"), formatRate(mean));

  const { pen, width, height, accent, ground, label } = freshPen(find("rate", HTMLCanvasElement));
  const peak = Math.max(1, ...rates);
  const seconds = Math.max(LEAST_SECONDS, rates.length);
  const step = width / seconds;
  pen.fillStyle = ground;
  pen.fillRect(0, LABEL_HEIGHT, width, 1);
  pen.fillRect(0, height - 1, width, 1);
  pen.fillStyle = label;
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  pen.fillText(`${seconds} s ago`, 0, LABEL_HEIGHT - 4);
  pen.textAlign = "right";
  pen.fillText(`${formatCount(peak)} a second`, width, LABEL_HEIGHT - 4);
  pen.fillStyle = accent;
  rates.forEach((rate, i) => {
    pen.globalAlpha = i === rates.length - 1 ? 1 : 0.65;
    pen.fillRect(width - (rates.length - i) * step, height, step * 0.75, (-rate / peak) * (height - LABEL_HEIGHT));
  });
}

/**
 * @param {[string, number][]} tags Most used first.
 * @param {(tag: string) => void} onPick
 */
export function showTags(tags, onPick) {
  showList(byId("tags"), tags, ([tag]) => tag,
    ([tag]) => element("li", {}, element("button", { title: "Track this hashtag", onclick: () => onPick(`#${tag}`) }, element("bdi", {}, `#${tag}`), element("small", {}))),
    (row, [, uses]) => {
      row.style.setProperty("--share", `${(100 * uses) / tags[0][1]}%`);
      setText(row.getElementsByTagName("small")[0], formatCount(uses));
    });
}
