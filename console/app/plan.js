// Draws a running query's operators, queues and synopses, with their counters.

import { el, labelled, setText } from "./dom.js";
import { bytes, count, rate, rowCount } from "./format.js";
import { GraphPane } from "./graph.js";
import { readPlan } from "./plan-model.js";
import { Rates, poll } from "./poll.js";

/** @typedef {import("./plan-model.js").Plan} Plan */
/** @typedef {import("./plan-model.js").Stage} Stage */

/** @param {Stage} stage */
function stageBox({ title, lanes, synopses }) {
  const [rowsIn, rowsOut, busy] = [el("span", { class: "in" }), el("span", { class: "out" }), el("span")];
  const meter = el("div", { class: "meter" });
  const sizes = new Map([...synopses.keys()].map((name) => [name, el("span")]));
  const heading = el("h3", { title }, title);
  const element = el(
    "div",
    { class: "operator" },
    el("div", { class: "line" }, heading, el("small", {}, lanes > 1 ? `${lanes} lanes · ` : "", busy)),
    el("div", { class: "line" }, rowsIn, rowsOut),
    ...[...sizes].map(([name, size]) => el("div", { class: "line synopsis" }, el("span", {}, name), size)),
    meter,
  );
  const rates = new Rates();
  /** @param {Stage} now */
  function update(now) {
    /** @type {(label: string, rows: number) => string} */
    const flow = (label, rows) => {
      const perSecond = rates.of(label, rows);
      return `${label} ${count(rows)}${perSecond ? ` · ${rate(perSecond)}` : ""}`;
    };
    setText(rowsIn, flow("in", now.rowsIn));
    if (title !== "Output") setText(rowsOut, flow("out", now.rowsOut));
    const percent = (rates.of("busy", now.busyMs) ?? 0) / 10;
    setText(busy, `${percent.toFixed(0)}%`);
    busy.title = `Its share of a core. It has been busy for ${now.busyMs.toFixed(1)} ms in all.`;
    meter.style.width = `${Math.min(100, percent)}%`;
    for (const [name, size] of sizes) setText(size, bytes(now.synopses.get(name) ?? 0));
  }
  return { element, update };
}

/**
 * Draws a plan, and gives the function that brings its counters up to date.
 * @param {GraphPane} pane
 * @param {Plan} plan
 */
function drawPlan(pane, plan) {
  const boxes = new Map([...plan.stages].map(([id, stage]) => [id, stageBox(stage)]));
  const labels = plan.queues.map(() => el("div", { class: "queue" }, el("span")));
  /** @param {Plan} now which has the same shape */
  function update(now) {
    for (const [id, stage] of now.stages) boxes.get(id)?.update(stage);
    now.queues.forEach((queue, i) => {
      setText(
        labels[i].children[0],
        queue.rows ? `${rowCount(queue.rows)} · ${bytes(queue.bytes)}` : "empty",
      );
      labels[i].title = `Waiting in this queue. At most it has held ${bytes(queue.peak)}.`;
      labels[i].classList.toggle("waiting", queue.rows > 0);
    });
  }
  update(plan);
  /** @type {Map<string, HTMLElement>} */
  const elements = new Map(
    [...plan.inputs].map(([id, title]) => [id, el("div", { class: "input", title }, title)]),
  );
  for (const [id, { element }] of boxes) elements.set(id, element);
  const arrows = [
    ...plan.links.map(([from, to]) => ({ from, to })),
    ...plan.queues.map(({ from, to }, i) => ({ from, to, label: labels[i] })),
  ];
  if (plan.stages.size) pane.draw(elements, arrows, { rankdir: "TB", nodesep: 20, ranksep: 18 });
  else pane.showEmpty("It has no running operators.");
  return update;
}

/** @param {Plan} plan */
const shapeOf = ({ stages, queues }) =>
  JSON.stringify([
    queues.map(({ from, to }) => [from, to]),
    [...stages].map(([id, { title, lanes, synopses }]) => [id, title, lanes, ...synopses.keys()]),
  ]);

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export function planCard(name, signal) {
  const byLane = el("input", { type: "checkbox" });
  const [trouble, pane] = [el("div"), new GraphPane("The plan", signal)];
  let shape = "";
  let update = (/** @type {Plan} */ _plan) => {};
  poll(signal, trouble, async () => {
    const plan = await readPlan(name, byLane.checked, signal);
    // Layout is slow and would move boxes under the reader's eyes, so it is done only for a new shape.
    if (shapeOf(plan) === shape) return update(plan);
    update = drawPlan(pane, plan);
    shape = shapeOf(plan);
  });
  const tools = el("div", { class: "tools" }, labelled("Each lane", byLane), ...pane.controls);
  const header = el("header", {}, el("h2", {}, "Plan"), tools);
  return el("section", { class: "card plan" }, header, trouble, pane.element);
}
