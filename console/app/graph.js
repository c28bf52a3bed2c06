// Boxes and arrows, laid out by dagre, in a pane that can be zoomed and dragged. The boxes are ordinary elements, so
// their text can change in place and the keyboard can reach their links.

import { button, el, setText } from "./dom.js";

const ZOOM_STEP = 1.25;
const LEAST_ZOOM = 0.05;
const MOST_ZOOM = 2;

/** @typedef {{x: number, y: number, width: number, height: number}} Place by its middle */
/** @typedef {{rankdir: "TB" | "LR", nodesep: number, ranksep: number}} Settings dagre's */
/** @typedef {{from: string, to: string, label?: HTMLElement}} Arrow */

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * A line through the points, with rounded corners and a head.
 * @param {{x: number, y: number}[]} points
 */
function arrowPath(points) {
  const [before, end] = points.slice(-2);
  const bends = points.slice(1, -1).map(({ x, y }, i) => {
    const next = points[i + 2];
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  const angle = Math.atan2(end.y - before.y, end.x - before.x);
  const barb = (/** @type {number} */ turn) =>
    `${end.x - 6 * Math.cos(angle + turn)},${end.y - 6 * Math.sin(angle + turn)}`;
  const tip = `${end.x},${end.y}`;
  return `M${points[0].x},${points[0].y} ${bends.join(" ")} L${tip} M${barb(0.6)} L${tip} L${barb(-0.6)}`;
}

/**
 * A line that leaves one box on its right and enters the next on its left. dagre aims at the middles of boxes, which
 * takes a steep arrow behind their neighbours.
 * @param {Place} from
 * @param {{x: number, y: number}[]} points dagre's
 * @param {Place} to
 */
function sidewaysPath(from, points, to) {
  const end = { x: to.x - to.width / 2 - 2, y: to.y };
  const stops = [{ x: from.x + from.width / 2, y: from.y }, ...points.slice(2, -2), end];
  const curves = stops.slice(1).map(({ x, y }, i) => {
    const last = stops[i];
    const bend =
      i === 0 ? points[1].x : i === stops.length - 2 ? points[points.length - 2].x : (last.x + x) / 2;
    return `C${bend},${last.y} ${bend},${y} ${x},${y}`;
  });
  return `M${stops[0].x},${stops[0].y} ${curves.join(" ")} m-5,-3.5 l5,3.5 l-5,3.5`;
}

/**
 * Places the boxes and the arrows' labels, and draws the arrows. Gives the size of it all.
 * @param {SVGElement} lines
 * @param {Map<string, HTMLElement>} boxes which must be in the page, to be measured
 * @param {Arrow[]} arrows
 * @param {Settings} settings
 * @returns {{width: number, height: number}}
 */
function layOut(lines, boxes, arrows, settings) {
  // dagre keeps nodes in plain objects, where a name such as __proto__ would go astray.
  const ids = new Map([...boxes.keys()].map((id, i) => [id, `n${i}`]));
  const size = (/** @type {HTMLElement} */ box) => ({ width: box.offsetWidth, height: box.offsetHeight });
  const graph = new dagre.graphlib.Graph().setGraph({ marginx: 16, marginy: 16, ...settings });
  for (const [id, box] of boxes) graph.setNode(ids.get(id), size(box));
  for (const { from, to, label } of arrows)
    graph.setEdge(ids.get(from), ids.get(to), label ? { ...size(label), labelpos: "c" } : {});
  dagre.layout(graph);

  /** @type {(box: HTMLElement, at: Place) => void} */
  const place = (box, { x, y, width, height }) => {
    box.style.left = `${Math.round(x - width / 2)}px`;
    box.style.top = `${Math.round(y - height / 2)}px`;
  };
  for (const [id, box] of boxes) place(box, graph.node(ids.get(id)));
  for (const { from, to, label } of arrows) {
    const edge = graph.edge(ids.get(from), ids.get(to));
    if (label) place(label, edge);
    const [start, end] = [from, to].map((id) => graph.node(ids.get(id)));
    const d = settings.rankdir === "LR" ? sidewaysPath(start, edge.points, end) : arrowPath(edge.points);
    lines.append(svg("path", { d }));
  }
  return graph.graph();
}

export class GraphPane {
  #graph = el("div", { class: "graph" });
  /** Has the graph's size as zoomed, which a transform alone would not give the scroll bars. */
  #extent = el("div", { class: "extent" }, this.#graph);
  #percent = el("span", { class: "summary zoom" });
  #size = { width: 1, height: 1 };
  #zoom = 1;
  /** Until the user zooms, the graph keeps fitting its pane. */
  #isFitted = true;

  /**
   * @param {string} label
   * @param {AbortSignal} signal
   */
  constructor(label, signal) {
    const hint = `${label}. The keys + and - zoom, 0 fits it to its pane, and the arrow keys scroll.`;
    this.element = el("div", { class: "sheet", tabindex: "0", role: "group", "aria-label": hint });
    /** @type {Record<string, () => void>} */
    const keys = {
      "-": () => this.#zoomBy(1 / ZOOM_STEP),
      0: () => this.#fit(),
      "+": () => this.#zoomBy(ZOOM_STEP),
      "=": () => this.#zoomBy(ZOOM_STEP),
    };
    const buttons = [
      button("−", keys["-"], { "aria-label": "Zoom out" }),
      button("Fit", keys[0]),
      button("+", keys["+"], { "aria-label": "Zoom in" }),
    ];
    this.controls = [this.#percent, el("div", { class: "tabs" }, ...buttons)];
    this.element.addEventListener(
      "keydown",
      (event) => event.ctrlKey || event.metaKey || keys[event.key]?.(),
    );
    this.#followPointer();
    const resizes = new ResizeObserver(() => this.#isFitted && requestAnimationFrame(() => this.#fit()));
    resizes.observe(this.element, { box: "border-box" });
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  /**
   * @param {Map<string, HTMLElement>} boxes
   * @param {Arrow[]} arrows
   * @param {Settings} settings
   */
  draw(boxes, arrows, settings) {
    const lines = svg("svg", { "aria-hidden": "true" });
    this.#graph.replaceChildren(lines, ...boxes.values(), ...arrows.flatMap(({ label }) => label ?? []));
    if (!this.#extent.isConnected) this.element.replaceChildren(this.#extent);
    const { width, height } = (this.#size = layOut(lines, boxes, arrows, settings));
    Object.assign(this.#graph.style, { width: `${width}px`, height: `${height}px` });
    if (this.#isFitted) this.#fit();
    else this.#setZoom(this.#zoom);
  }

  /** @param {string} text what to say in place of a graph */
  showEmpty(text) {
    this.element.replaceChildren(el("p", { class: "empty" }, text));
  }

  #fit() {
    this.#isFitted = true;
    const { offsetWidth, offsetHeight } = this.element;
    this.#setZoom(Math.min(1, offsetWidth / this.#size.width, offsetHeight / this.#size.height));
  }

  /** @param {number} zoom */
  #setZoom(zoom) {
    this.#zoom = zoom;
    this.#graph.style.transform = `scale(${zoom})`;
    this.#extent.style.width = `${Math.floor(this.#size.width * zoom) - 1}px`;
    this.#extent.style.height = `${Math.floor(this.#size.height * zoom) - 1}px`;
    setText(this.#percent, `${Math.round(zoom * 100)}%`);
  }

  /**
   * @param {number} factor
   * @param {{clientX: number, clientY: number}} [point] which stays where it is; the middle if none is given
   */
  #zoomBy(factor, point) {
    this.#isFitted = false;
    const pane = this.element.getBoundingClientRect();
    const { clientX, clientY } = point ?? {
      clientX: pane.x + pane.width / 2,
      clientY: pane.y + pane.height / 2,
    };
    const before = this.#extent.getBoundingClientRect();
    this.#setZoom(Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, this.#zoom * factor)));
    const after = this.#extent.getBoundingClientRect();
    this.element.scrollBy(
      after.x + ((clientX - before.x) / before.width) * after.width - clientX,
      after.y + ((clientY - before.y) / before.height) * after.height - clientY,
    );
  }

  #followPointer() {
    const pane = this.element;
    // A pinch on a touchpad also comes as a wheel with Ctrl.
    const onWheel = (/** @type {WheelEvent} */ event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoomBy(ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 50)), event);
    };
    pane.addEventListener("wheel", onWheel, { passive: false });
    pane.addEventListener("pointerdown", ({ target, pointerType, pointerId }) => {
      if (pointerType === "mouse" && target instanceof SVGElement) pane.setPointerCapture(pointerId);
    });
    pane.addEventListener("pointermove", ({ pointerId, pointerType, movementX, movementY }) => {
      if (pointerType === "mouse" && pane.hasPointerCapture(pointerId)) pane.scrollBy(-movementX, -movementY);
    });
  }
}
