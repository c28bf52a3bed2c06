// A map of all objects, from sources to sinks, in which those that need attention stand out.

import { address, el, setState, setText } from "../dom.js";
import { counted, rate } from "../format.js";
import { GraphPane } from "../graph.js";
import { Grid, Rich, headings } from "../grid.js";
import { HealthReader } from "../health.js";
import { poll } from "../poll.js";

/** @typedef {import("../health.js").ObjectHealth} ObjectHealth */

/** @param {ObjectHealth} object */
const addressOf = ({ name, isQuery }) => address(isQuery ? "queries" : "catalog", name);

/** @param {ObjectHealth} object */
function objectBox(object) {
  const [badge, flow, holds] = [el("span", { class: "badge" }), el("span", { class: "flow" }), el("span")];
  const element = el(
    "a",
    { href: addressOf(object), "data-kind": object.kind },
    el("div", { class: "line" }, el("small", {}, object.kind), badge),
    el("h3", {}, object.name),
    el("div", { class: "line" }, flow),
    el("div", { class: "line" }, holds),
  );
  /** @param {ObjectHealth} now */
  function update({ name, state, rows, perSecond, trouble, ...now }) {
    setState(badge, state);
    badge.hidden = !state;
    setText(
      flow,
      rows === null
        ? ""
        : counted(rows, now.isStream ? "row" : "change") +
            (perSecond === null ? "" : ` · ${rate(perSecond)}`),
    );
    setText(holds, now.holds);
    element.className = `node ${trouble?.tone ?? ""}`;
    element.title = trouble?.reason ?? name;
  }
  update(object);
  return { element, update };
}

/**
 * @param {GraphPane} pane
 * @param {ObjectHealth[]} objects
 * @param {Fields[]} dependencies
 */
function drawMap(pane, objects, dependencies) {
  const boxes = new Map(objects.map((object) => [object.name, objectBox(object)]));
  /** @type {Map<string, HTMLElement>} */
  const elements = new Map([...boxes].map(([name, { element }]) => [`object ${name}`, element]));
  // A role may see a view without seeing what it reads.
  const arrows = dependencies
    .filter(({ name, input }) => boxes.has(name) && boxes.has(input))
    .map(({ name, input }) => ({ from: `object ${input}`, to: `object ${name}` }));
  for (const { name, kind, connector } of objects) {
    if (!connector) continue;
    const [inside, outside] = [`object ${name}`, `connector ${name}`];
    elements.set(outside, el("div", { class: "input" }, connector));
    arrows.push(kind === "sink" ? { from: inside, to: outside } : { from: outside, to: inside });
  }
  if (objects.length) pane.draw(elements, arrows, { rankdir: "LR", nodesep: 18, ranksep: 56 });
  else pane.showEmpty("Nothing has been created yet. The editor has an example to start from.");
  return boxes;
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function pipelinePage(root, signal) {
  const [trouble, summary] = [el("div"), el("span", { class: "summary" })];
  const pane = new GraphPane("The map of the pipeline", signal);
  const troubles = new Grid(headings("Needs attention", "State", "~Why"), "");
  const attention = el("section", { class: "card attention", hidden: "" }, troubles.element);
  const header = el(
    "header",
    {},
    el("h2", {}, "Pipeline"),
    summary,
    el("div", { class: "tools" }, ...pane.controls),
  );
  root.append(el("section", { class: "card" }, header, trouble, pane.element), attention);

  const reader = new HealthReader();
  let shape = "";
  /** @type {ReturnType<typeof drawMap>} */
  let boxes = new Map();
  poll(signal, trouble, async () => {
    const { objects, dependencies } = await reader.read(signal);
    const newShape = JSON.stringify([
      objects.map(({ name, kind, connector }) => [name, kind, connector]),
      dependencies,
    ]);
    if (newShape !== shape) boxes = drawMap(pane, objects, dependencies);
    shape = newShape;
    for (const object of objects) boxes.get(object.name)?.update(object);

    const rows = ["error", "warning"]
      .flatMap((tone) => objects.filter((object) => object.trouble?.tone === tone))
      .map((object) => [
        new Rich(object.name, addressOf(object)),
        new Rich(object.state),
        object.trouble?.reason,
      ]);
    troubles.show(rows);
    attention.hidden = rows.length === 0;
    const needs = rows.length ? ` · ${rows.length} ${rows.length === 1 ? "needs" : "need"} attention` : "";
    setText(summary, counted(objects.length, "object") + needs);
  });
}
