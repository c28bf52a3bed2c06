// Every object, and one's definition, columns and rows.

import { columnsOf, definitionOf, findObject, listObjects, privilegesOn, queryNamed } from "../catalog.js";
import { address, button, card, el } from "../dom.js";
import { showSql } from "../editor.js";
import { Grid, headings } from "../grid.js";
import { poll } from "../poll.js";
import { postCard } from "../post.js";
import { LiveResult } from "../result/live.js";

const KINDS = ["stream", "table", "materialized view", "view", "sink"];
const LIST_PERIOD_MS = 3000;

/**
 * @param {string} chosen
 * @param {AbortSignal} signal
 */
function objectList(chosen, signal) {
  const [trouble, list] = [el("div"), el("div", { class: "objects" })];
  const link = (/** @type {CatalogEntry} */ { name }) =>
    el("a", { href: address("catalog", name), "aria-current": String(name === chosen) }, name);
  let listed = "";
  const refresh = async () => {
    const objects = await listObjects(signal);
    if (JSON.stringify(objects) === listed) return;
    listed = JSON.stringify(objects);
    list.replaceChildren(objects.length ? "" : el("p", { class: "empty" }, "Nothing has been created yet."));
    for (const kind of KINDS) {
      const links = objects.filter((object) => object.kind === kind).map(link);
      if (links.length) list.append(el("h3", {}, `${kind}s`), ...links);
    }
  };
  poll(signal, trouble, refresh, LIST_PERIOD_MS);
  return card("Catalog", trouble, list);
}

/**
 * @param {HTMLElement} parent
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function showObject(parent, name, signal) {
  const object = await findObject(name, signal);
  const [query, sql] = await Promise.all([queryNamed(name, signal), definitionOf(name, signal)]);
  const tools = el("div", { class: "tools" });
  if (query) tools.append(el("a", { href: address("queries", name) }, "Plan and controls"));
  const owner = el("span", { class: "summary" }, `owned by ${object.owner}`);
  const header = el(
    "header",
    {},
    el("h2", {}, name),
    el("span", { class: "badge" }, object.kind),
    owner,
    tools,
  );
  const definition = el("div", { class: "definition" });
  const about = el("section", { class: "card" }, header, definition);
  parent.append(about);
  showSql(definition, sql);
  if (object.kind === "sink") return;

  const [columns, { may_select, may_insert }] = await Promise.all([
    columnsOf(name, signal),
    privilegesOn(name, signal),
  ]);
  const grid = new Grid(headings("Column", "Type", "Notes"), "No columns.");
  grid.show(columns.map((column) => [column.name, column.type, column.notes]));
  about.append(grid.element);
  const takesRows = object.kind !== "view" && !query && !object.connector;
  if (takesRows && may_insert) parent.append(await postCard(name, signal));

  // Only on request: reading rows costs the server work, and a browser should be able to look without that.
  const watch = button("Watch its rows", () => {
    const { element } = new LiveResult({ name }, signal);
    about.after(element);
    element.tabIndex = -1;
    element.focus();
    watch.remove();
  });
  if (may_select) tools.append(watch);
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string} name
 */
export async function catalogPage(root, signal, name = "") {
  const detail = el("div", { class: "page" });
  root.append(el("div", { class: "with-sidebar" }, objectList(name, signal), detail));
  if (name) await showObject(detail, name, signal);
  else detail.append(el("p", { class: "empty" }, "Choose an object to see its definition and its rows."));
}
