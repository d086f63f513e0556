// The plot of incoming points, on which a box can be drawn. Its projection is equirectangular.

import { byId, find, freshPen } from "./dom.js";
import { LAND } from "./land.js";
import { boxesOf } from "./marker.js";

/** @typedef {[number, number]} Point Longitude and latitude. */

const MAX_ZOOM = 512;
/** A drag of fewer pixels is a click. */
const LEAST_DRAG = 4;
const land = new Path2D(LAND);

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export class Plot {
  #canvas = find("plot", HTMLCanvasElement);
  /** The part of the world on show: its top left corner, and its width in degrees. It is half as high. */
  #view = { west: -180, north: 90, span: 360 };
  /** @type {Point[]} */
  #points = [];
  /** @type {number[][]} */
  #boxes = [];
  /** @type {{from: Point, to: Point} | undefined} */
  #drag;

  /** @param {(box: number[], keepOthers: boolean) => void} onBox */
  constructor(onBox) {
    const canvas = this.#canvas;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.#drag = { from: this.#pointAt(event), to: this.#pointAt(event) };
    };
    canvas.onpointermove = (event) => {
      if (!this.#drag) return;
      this.#drag.to = this.#pointAt(event);
      this.#draw();
    };
    canvas.onpointerup = (event) => {
      const [box] = this.#draggedBoxes();
      if (box) onBox(box, event.shiftKey);
    };
    canvas.onlostpointercapture = () => {
      this.#drag = undefined;
      this.#draw();
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoom(this.#pointAt(event), this.#view.span * 2 ** clamp(event.deltaY / 200, -1, 1));
    }, { passive: false });
    byId("whole-world").onclick = () => this.#zoom([0, 0], 360);
    new ResizeObserver(() => this.#draw()).observe(canvas);
  }

  /** @param {Point[]} points Oldest first. */
  showPoints(points) {
    this.#points = points;
    this.#draw();
  }

  /** @param {URLSearchParams} params */
  showBoxes(params) {
    this.#boxes = boxesOf(params);
    this.#draw();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  #pointAt({ clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const { west, north, span } = this.#view;
    return [west + clamp((clientX - left) / width, 0, 1) * span, north - (clamp((clientY - top) / height, 0, 1) * span) / 2];
  }

  /**
   * @param {Point} fixed The point that stays where it is.
   * @param {number} wanted The new width in degrees.
   */
  #zoom([lon, lat], wanted) {
    const span = clamp(wanted, 360 / MAX_ZOOM, 360);
    const ratio = span / this.#view.span;
    this.#view = {
      west: clamp(lon - (lon - this.#view.west) * ratio, -180, 180 - span),
      north: clamp(lat + (this.#view.north - lat) * ratio, span / 2 - 90, 90),
      span,
    };
    this.#draw();
  }

  /** Returns the box being drawn, if there is one, with no more digits than a pixel is worth. */
  #draggedBoxes() {
    if (!this.#drag) return [];
    const { from: [x1, y1], to: [x2, y2] } = this.#drag;
    const pixel = this.#view.span / this.#canvas.clientWidth;
    if (Math.min(Math.abs(x1 - x2), Math.abs(y1 - y2)) < LEAST_DRAG * pixel) return [];
    const digits = Math.max(0, Math.round(-Math.log10(pixel)));
    return [[Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)].map((degrees) => Number(degrees.toFixed(digits)))];
  }

  #draw() {
    const { pen, width, accent, ground } = freshPen(this.#canvas);
    const scale = width / this.#view.span;
    pen.scale(scale, scale);
    pen.translate(-this.#view.west, this.#view.north);

    pen.save();
    pen.scale(0.1, 0.1);
    pen.fillStyle = ground;
    pen.fill(land);
    pen.restore();

    pen.fillStyle = pen.strokeStyle = accent;
    pen.lineWidth = 1.25 / scale;
    for (const [west, south, east, north] of [...this.#boxes, ...this.#draggedBoxes()]) {
      for (const [left, right] of west <= east ? [[west, east]] : [[west, 180], [-180, east]]) {
        pen.globalAlpha = 0.12;
        pen.fillRect(left, -north, right - left, north - south);
        pen.globalAlpha = 1;
        pen.strokeRect(left, -north, right - left, north - south);
      }
    }
    this.#points.forEach(([lon, lat], i) => {
      pen.globalAlpha = 0.25 + (0.65 * (i + 1)) / this.#points.length;
      pen.beginPath();
      pen.arc(lon, -lat, 2.5 / scale, 0, 2 * Math.PI);
      pen.fill();
    });
  }
}
