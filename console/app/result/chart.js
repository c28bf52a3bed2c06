// A chart of a result, on axes that the user can choose, with a caption that says what its points stand for.

import { CLOCK, NONE, ROWS, defaultAxes, defaultCombine, scaleOf } from "../axes.js";
import { el, labelled, setText } from "../dom.js";
import { count, duration, rowCount } from "../format.js";
import { MINUTE_MS, isNumeric } from "../values.js";
import { Plot } from "./plot.js";

/** @type {Combine[]} */
const COMBINES = ["sum", "average", "minimum", "maximum"];
const SAMPLED_MS = 2 * MINUTE_MS;
/** A longer time between samples means that the tab was hidden, stopped or cut off, and is drawn as a gap. */
const LONGEST_SAMPLE_GAP_MS = 5000;

export class ChartView {
  #caption = el("p", { class: "summary caption" });
  /** @type {Map<string, Point[]>} of each series, when X is the clock */
  #samples = new Map();
  #columns;
  #plot;
  #pickers;
  #onChange;

  /**
   * @param {Column[]} columns
   * @param {Axes | null} axes
   * @param {boolean} isLive
   * @param {(axes: Axes) => void} onChange
   * @param {AbortSignal} signal
   */
  constructor(columns, axes, isLive, onChange, signal) {
    this.#columns = columns;
    this.#onChange = onChange;
    this.#plot = new Plot(signal);
    this.axes = axes ?? defaultAxes(columns, isLive);
    const options = (/** @type {(column: Column) => boolean} */ fits) =>
      columns.flatMap((column, i) => (fits(column) ? [new Option(column.name, String(i))] : []));
    const clock = isLive ? [new Option("(the clock)", String(CLOCK))] : [];
    this.#pickers = {
      x: el("select", { name: "x" }, ...options(() => true), ...clock),
      y: el("select", { name: "y" }, ...options(isNumeric), new Option("(number of rows)", String(ROWS))),
      combine: el("select", { name: "combine" }, ...COMBINES.map((name) => new Option(name))),
      by: el("select", { name: "by" }, new Option("(one)", String(NONE)), ...options(() => true)),
    };
    const { x, y, combine, by } = this.#pickers;
    const bar = el(
      "div",
      { class: "bar" },
      labelled("X", x),
      labelled("Y", y),
      labelled("Combine", combine),
      labelled("Series", by),
    );
    bar.addEventListener("change", ({ target }) => this.#choose(target === y));
    this.element = el("div", { class: "chart" }, bar, this.#plot.element, this.#caption);
    this.#showAxes();
  }

  get isSampling() {
    return this.axes.x === CLOCK;
  }

  /** @param {boolean} hasNewY */
  #choose(hasNewY) {
    const [x, y, by] = [this.#pickers.x, this.#pickers.y, this.#pickers.by].map(({ value }) => Number(value));
    const combine = hasNewY
      ? defaultCombine(this.#columns[y])
      : /** @type {Combine} */ (this.#pickers.combine.value);
    this.axes = { x, y, by, combine };
    this.#showAxes();
    this.#samples.clear();
    this.#plot.clear();
    setText(this.#caption, "Going through the rows…");
    this.#onChange(this.axes);
  }

  #showAxes() {
    for (const [axis, picker] of Object.entries(this.#pickers))
      picker.value = String(this.axes[/** @type {keyof Axes} */ (axis)]);
    this.#pickers.combine.disabled = this.axes.y === ROWS;
  }

  /**
   * @param {ChartData} data for the present axes
   * @param {boolean} isHistory whether its rows are those that a stream retains
   */
  show(data, isHistory) {
    const { x, y, combine } = this.axes;
    const scale = scaleOf(this.#columns, x);
    let measure = y === ROWS ? "rows" : this.#columns[y].name;
    if (y !== ROWS && data.combinesRows) measure = `${combine} of ${measure}`;
    if (data.width)
      measure += scale === "time" ? ` per ${duration(data.width)}` : ` per range of ${data.width}`;
    const frame = {
      scale,
      isTotal: y === ROWS || combine === "sum",
      isDate: this.#columns[x]?.type === "date",
      x: this.#columns[x]?.name ?? "time of reading",
      y: measure,
    };
    this.#plot.draw(frame, this.isSampling ? this.#sample(data) : data);

    const sentences = [
      `Made from ${data.rows > 1 ? "all " : ""}${rowCount(data.rows)}${isHistory ? " in the stream's history" : ""}.`,
    ];
    if (data.seriesCount > data.series.length)
      sentences.push(`It shows the ${data.series.length} largest of ${count(data.seriesCount)} series.`);
    if (data.barCount > data.labels.length)
      sentences.push(`It shows the ${data.labels.length} largest of ${count(data.barCount)} bars.`);
    if (data.undrawnRows)
      sentences.push(`Left out for a NULL, NaN or infinity: ${rowCount(data.undrawnRows)}.`);
    setText(
      this.#caption,
      [...sentences, ...data.notices.map(({ message }) => `Notice: ${message}.`)].join(" "),
    );
  }

  /**
   * Adds each series' present value to its earlier ones. A series that has gone is forgotten.
   * @param {ChartData} data
   */
  #sample(data) {
    const now = new Date();
    const x = now.getTime();
    const series = data.series.map(({ name, points: [present] }) => {
      const points = (this.#samples.get(name) ?? []).filter((point) => Number(point.x) > x - SAMPLED_MS);
      if (x - Number(points.at(-1)?.x ?? x) > LONGEST_SAMPLE_GAP_MS) points.push({ x: x - 1, y: null });
      return { name, points: [...points, { x, y: present.y }] };
    });
    this.#samples = new Map(series.map(({ name, points }) => [name, points]));
    return { series, labels: [], offsets: [{ fromMs: x, offsetMs: -now.getTimezoneOffset() * MINUTE_MS }] };
  }
}
