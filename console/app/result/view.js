// A card that shows a result as a table or as a chart, and offers it as a file. The rows stay where they are: it
// asks for one page of them, or for the points of a chart.

import { call } from "../client.js";
import { actionButton, button, el, setEnabled, setMessage } from "../dom.js";
import { count } from "../format.js";
import { Grid, Pager } from "../grid.js";
import { problemOf } from "../problem.js";
import { isNumeric } from "../values.js";
import { ChartView } from "./chart.js";

const MOST_ROWS = 100;
const MOST_CELLS = 3000;
const SLOW_MS = 300;
/** The browser reads a file from its address some time after the download has begun. */
const FILE_LIFETIME_MS = 60_000;

/** @param {Column[]} columns */
export const pageSize = (columns) =>
  Math.max(5, Math.min(MOST_ROWS, Math.floor(MOST_CELLS / columns.length)));

/** @returns {Layout} */
export const defaultLayout = () => ({ tab: "table", order: null, axes: null });

/**
 * @typedef {object} Options
 * @property {string} title
 * @property {Column[]} columns
 * @property {() => Source} source
 * @property {Layout} layout which the view changes as the user does
 * @property {AbortSignal} signal
 * @property {(total: number) => void} [onTotal] is told the number of rows, whenever they have been counted
 * @property {() => void} [onLayout]
 * @property {() => Page | null} [latest] of a stream: its latest rows, which are shown unless it is sorted
 */

export class ResultView {
  summary = el("span", { class: "summary" });
  /** For the owner's messages about the result. */
  notes = el("div");
  tools = el("div", { class: "tools" });
  /** Whether a refresh is under way. Refreshes that kept replacing each other would never show anything. */
  isLoading = false;
  #trouble = el("div");
  #table = el("div");
  #offset = 0;
  #isWhole = true;
  #loading = new AbortController();
  #options;
  #grid;
  #pager;
  #chart;
  #tabs;
  #downloads;

  /** @param {Options} options */
  constructor(options) {
    const { title, columns, layout, signal } = (this.#options = options);
    const headings = columns.map((column) => ({ ...column, numeric: isNumeric(column) }));
    this.#grid = new Grid(headings, "No rows.", (column) => this.#sortBy(column));
    this.#pager = new Pager(pageSize(columns), (offset) => this.#change({}, offset));
    this.#table.append(this.#grid.element, this.#pager.element);
    const isLive = options.source() !== "script";
    this.#chart = new ChartView(columns, layout.axes, isLive, (axes) => this.#change({ axes }), signal);
    this.#tabs = {
      table: button("Table", () => this.#change({ tab: "table" }, this.#offset)),
      chart: button("Chart", () => this.#change({ tab: "chart" }, this.#offset)),
    };
    this.#downloads = /** @type {FileFormat[]} */ (["csv", "json"]).map((format) => {
      const name = format.toUpperCase();
      return actionButton(name, () => this.#download(format), {
        class: "download",
        title: `Download all rows as ${name}`,
      });
    });
    this.tools.append(
      el("div", { class: "tabs" }, this.#tabs.table, this.#tabs.chart),
      el("div", { class: "tabs" }, ...this.#downloads),
    );
    const header = el("header", {}, el("h2", {}, title), this.summary, this.tools);
    const parts = [header, this.notes, this.#trouble, this.#table, this.#chart.element];
    this.element = el("section", { class: "card result" }, ...parts);
    signal.addEventListener("abort", () => this.#loading.abort());
    this.#showControls();
  }

  /** Whether the chart takes a sample of the result at each refresh. */
  get isSampling() {
    return this.#options.layout.tab === "chart" && this.#chart.isSampling;
  }

  /** @param {string} text */
  setEmptyText(text) {
    this.#grid.setEmptyText(text);
  }

  /**
   * A part of a result can be paged through. Its order, its chart and its file would pass for those of the whole.
   * @param {boolean} isWhole
   */
  setWhole(isWhole) {
    this.#isWhole = isWhole;
    this.#showControls();
  }

  /** Reads again what is on show, in place of any reading that is under way. */
  async refresh() {
    if (this.#options.signal.aborted) return;
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    this.isLoading = true;
    try {
      const total = await (this.#options.layout.tab === "chart"
        ? this.#loadChart(signal)
        : this.#loadPage(signal));
      this.#options.onTotal?.(total);
      setMessage(this.#trouble, null);
      this.element.classList.remove("unreadable");
    } catch (error) {
      if (signal.aborted) return;
      setMessage(this.#trouble, problemOf(error));
      this.element.classList.add("unreadable");
    }
    this.isLoading = false;
    this.element.ariaBusy = "false";
  }

  /** @param {AbortSignal} signal */
  async #loadPage(signal) {
    const { columns, source, layout, latest } = this.#options;
    if (latest && !layout.order) {
      const page = latest();
      if (page) this.#showPage(page, `of ${count(page.total)}, newest first`);
      return page?.total ?? 0;
    }
    const request = { source: source(), order: layout.order, offset: this.#offset, limit: pageSize(columns) };
    const page = await call("page", request, { signal });
    this.#showPage(page, latest && `of the ${count(page.total)} in the stream's history`);
    return page.total;
  }

  /**
   * @param {Page} page
   * @param {string} [rest]
   */
  #showPage(page, rest) {
    this.#offset = page.offset;
    this.#grid.show(page.rows);
    this.#pager.show(page, rest);
  }

  /** @param {AbortSignal} signal */
  async #loadChart(signal) {
    const { source, latest } = this.#options;
    const data = await call("chart", { source: source(), axes: this.#chart.axes }, { signal });
    this.#chart.show(data, latest !== undefined);
    return data.rows;
  }

  /** @param {number} column */
  #sortBy(column) {
    const { order } = this.#options.layout;
    const isSorted = order?.column === column;
    this.#change({ order: isSorted && order.descending ? null : { column, descending: isSorted } });
  }

  /**
   * @param {Partial<Layout>} change
   * @param {number} [offset]
   */
  async #change(change, offset = 0) {
    Object.assign(this.#options.layout, change);
    this.#offset = offset;
    this.#options.onLayout?.();
    this.#showControls();
    this.#grid.element.scrollTop = 0;
    // What is on show was made for the old choice, so it fades if the new one takes a while.
    const fading = setTimeout(() => (this.element.ariaBusy = "true"), SLOW_MS);
    await this.refresh();
    clearTimeout(fading);
  }

  #showControls() {
    const { tab, order } = this.#options.layout;
    for (const [name, choice] of Object.entries(this.#tabs)) choice.ariaPressed = String(name === tab);
    this.#table.hidden = tab !== "table";
    this.#chart.element.hidden = tab !== "chart";
    this.#grid.showOrder(order, this.#isWhole);
    for (const control of [this.#tabs.chart, ...this.#downloads]) setEnabled(control, this.#isWhole);
  }

  /** @param {FileFormat} format */
  async #download(format) {
    const { title, source, signal } = this.#options;
    const outcome = el("div");
    try {
      const href = URL.createObjectURL(await call("download", { source: source(), format }, { signal }));
      el("a", { href, download: `${title}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), FILE_LIFETIME_MS);
    } catch (error) {
      setMessage(outcome, { ...problemOf(error), detail: "No file was saved." });
      this.#trouble.after(outcome);
      this.tools.addEventListener("click", () => outcome.remove(), { once: true });
    }
  }
}
