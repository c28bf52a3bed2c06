// A table that is redrawn in place, and the buttons that page through a long one.

import { button, el, setEnabled, setText, showDialog } from "./dom.js";
import { count } from "./format.js";

/** A longer value is cut short in its cell, so that it does not squeeze the other columns. */
const LONGEST_CELL = 72;

/** Text for a cell that is a link, or a badge for a state. */
export class Rich {
  /**
   * @param {string} text
   * @param {string} [href] without it, the text is a badge
   */
  constructor(text, href) {
    this.text = text;
    this.href = href;
  }
}

/** A column of `prose` wraps its text, and never cuts it short. */
/** @typedef {{name: string, numeric?: boolean, prose?: boolean, type?: string}} Heading */

/** @type {WeakMap<HTMLTableCellElement, string>} what each cell shows, so that an equal value leaves it alone */
const contents = new WeakMap();

/**
 * @param {unknown} value
 * @param {Heading} heading
 */
function contentOf(value, { name, prose }) {
  if (value === null) return el("span", { class: "null" }, "NULL");
  if (value instanceof Rich) {
    const { text, href } = value;
    return href ? el("a", { href }, text) : el("span", { class: "badge", "data-state": text }, text);
  }
  const text = String(value);
  if (prose || (text.length <= LONGEST_CELL && !text.includes("\n"))) return text;
  const start = text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text;
  const showAll = () => showDialog(name, el("pre", { tabindex: "0" }, text));
  return button(start.replaceAll("\n", "↵"), showAll, { class: "long", title: "Show the whole value" });
}

/** @param {Heading} heading */
const classOf = ({ numeric, prose }) => (numeric ? "number" : prose ? "prose" : "");

export class Grid {
  #body = el("tbody");
  #empty = el("p", { class: "empty", hidden: "" });
  #headings;
  #cells;

  /**
   * @param {Heading[]} headings
   * @param {string} empty what to say when there are no rows
   * @param {(column: number) => void} [onSort] if given, the headings are buttons that call it
   */
  constructor(headings, empty, onSort) {
    this.#headings = headings;
    this.#cells = headings.map((heading, column) => {
      const label = onSort ? button(heading.name, () => onSort(column)) : el("span", {}, heading.name);
      if (heading.type) label.append(el("small", { title: heading.type }, shortType(heading.type)));
      return el("th", { scope: "col", class: classOf(heading) }, label);
    });
    const table = el("table", {}, el("thead", {}, el("tr", {}, ...this.#cells)), this.#body);
    // It takes the focus so that the arrow keys can scroll it.
    this.element = el(
      "div",
      { class: "grid", tabindex: "0", role: "group", "aria-label": "Rows" },
      table,
      this.#empty,
    );
    this.setEmptyText(empty);
  }

  /** @param {string} text */
  setEmptyText(text) {
    setText(this.#empty, text);
  }

  /**
   * @param {Order | null} order
   * @param {boolean} canSort
   */
  showOrder(order, canSort) {
    this.#cells.forEach((cell, column) => {
      cell.ariaSort = order?.column !== column ? null : order.descending ? "descending" : "ascending";
      setEnabled(/** @type {HTMLElement} */ (cell.firstElementChild), canSort);
    });
  }

  /** @param {Row[]} rows */
  show(rows) {
    const lines = this.#body.rows;
    while (lines.length > rows.length) this.#body.deleteRow(-1);
    while (lines.length < rows.length)
      this.#body.append(
        el("tr", {}, ...this.#headings.map((heading) => el("td", { class: classOf(heading) }))),
      );
    rows.forEach((row, i) => {
      this.#headings.forEach((heading, j) => {
        const [cell, content] = [lines[i].cells[j], JSON.stringify(row[j])];
        if (contents.get(cell) !== content) cell.replaceChildren(contentOf(row[j], heading));
        contents.set(cell, content);
      });
    });
    this.#empty.hidden = rows.length > 0;
  }
}

/** @param {string} type */
const shortType = (type) =>
  type
    .replace(" without time zone", "")
    .replace(" with time zone", "tz")
    .replace("character varying", "varchar");

/**
 * Headings from their names. One that starts with # is of figures, and one that starts with ~ is of prose.
 * @param {string[]} names
 * @returns {Heading[]}
 */
export const headings = (...names) =>
  names.map((name) => ({
    name: name.replace(/^[#~]/, ""),
    numeric: name[0] === "#",
    prose: name[0] === "~",
  }));

export class Pager {
  #range = el("span", { class: "summary range" });
  #buttons;
  /** The offsets that the buttons lead to. */
  #targets = [0, 0, 0, 0];
  #size;

  /**
   * @param {number} size the rows on a page
   * @param {(offset: number) => void} onMove
   */
  constructor(size, onMove) {
    this.#size = size;
    this.#buttons = ["First", "Previous", "Next", "Last"].map((label, i) =>
      button(label, () => onMove(this.#targets[i])),
    );
    const moves = el("div", { class: "tools" }, el("div", { class: "tabs" }, ...this.#buttons));
    this.element = el("footer", { class: "bar pager", hidden: "" }, this.#range, moves);
  }

  /**
   * @param {Page} page
   * @param {string} [rest] what follows the range of rows, if not their total
   */
  show({ rows, offset, reachable, total }, rest = `of ${count(total)}`) {
    const last = Math.max(0, Math.ceil(reachable / this.#size) - 1) * this.#size;
    this.#targets = [0, Math.max(0, offset - this.#size), Math.min(last, offset + this.#size), last];
    this.#buttons.forEach((move, i) => setEnabled(move, this.#targets[i] !== offset));
    setText(this.#range, `Rows ${count(offset + 1)}–${count(offset + rows.length)} ${rest}`);
    this.element.hidden = rows.length === 0 || rows.length === total;
  }
}
