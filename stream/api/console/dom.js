// What the views share. Strings only ever become text nodes.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/** @param {string} id */
export const byId = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Leaves equal text alone, so that a selection lasts and a screen reader does not repeat it.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * Gives a parent one child for each item. A child whose key remains is kept, with its focus and selection.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(item: T) => HTMLElement} make
 * @param {(child: HTMLElement, item: T) => void} [update]
 */
export function showList(parent, items, keyOf, make, update) {
  const wanted = new Map(items.map((item) => [keyOf(item), item]));
  /** @type {Map<string, HTMLElement>} */
  const kept = new Map();
  for (const child of /** @type {HTMLElement[]} */ ([...parent.children])) {
    const key = child.dataset.key ?? "";
    if (wanted.has(key)) kept.set(key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  for (const [key, item] of wanted) {
    const child = kept.get(key) ?? make(item);
    child.dataset.key = key;
    update?.(child, item);
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Makes a button copy an element's text. Plain HTTP has no clipboard, so there it selects the text.
 * @param {HTMLElement} button
 * @param {HTMLElement} source
 */
export function copies(button, source) {
  button.onclick = () => {
    getSelection()?.selectAllChildren(source);
    navigator.clipboard?.writeText(source.textContent ?? "").catch(() => {});
  };
}

/**
 * Clears a canvas, and returns a pen that draws in CSS pixels with the colours of its style.
 * @param {HTMLCanvasElement} canvas
 */
export function freshPen(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  return { pen, width, height, accent: style.color, ground: style.borderTopColor, label: style.outlineColor };
}

export const formatCount = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;

/** @param {number} rate */
export const formatRate = (rate) => formatCount(rate < 10 ? rate : Math.round(rate));

/** @param {number} millis */
export function formatLag(millis) {
  if (millis < 1000) return `${millis} ms`;
  return millis < 120_000 ? `${formatCount(millis / 1000)} s` : `${formatCount(millis / 60_000)} min`;
}
