// Draws series on a canvas, with Chart.js.

import { button, el, setText } from "../dom.js";
import { DAY_MS, MINUTE_MS } from "../values.js";
import { TimeAxis } from "./time-axis.js";

// Mid-tones, which stand out from both themes' backgrounds.
const COLOURS = ["#1a9fb5", "#e8913a", "#8b74e0", "#4caf6e", "#e0607e", "#4f86e8", "#bfa52e", "#8a94a0"];
const GRID_COLOUR = "#80889426";
const TICK_SPACING_PX = 80;
const MOST_DOTS = 40;
const LONGEST_TICK = 24;
const VALUE = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });

/** @typedef {{scale: Scale, isDate: boolean, isTotal: boolean, x: string, y: string}} Frame with the axes' titles */

/**
 * A plugin that gives a dot to each point between two gaps, which no line shows. Giving points radii of their own
 * would do the same, but makes Chart.js several times slower.
 */
const LONE_DOTS = {
  id: "lone dots",
  /** @type {(chart: any, drawn: {index: number, meta: {data: {x: number, y: number}[]}}) => void} */
  afterDatasetDraw({ ctx, data: { datasets } }, { index, meta }) {
    const { data, borderColor } = datasets[index];
    const isGap = (/** @type {number} */ i) => (data[i]?.y ?? null) === null;
    ctx.fillStyle = borderColor;
    meta.data.forEach(({ x, y }, i) => {
      if (isGap(i) || !isGap(i - 1) || !isGap(i + 1)) return;
      ctx.beginPath();
      ctx.arc(x, y, 1.75, 0, 2 * Math.PI);
      ctx.fill();
    });
  },
};

export class Plot {
  #canvas = el("canvas", { role: "img", tabindex: "0" });
  #legend = el("div", { class: "legend" });
  #reading = el("span", { class: "unseen", role: "status" });
  element = el("div", {}, el("figure", {}, this.#canvas), this.#legend, this.#reading);
  #times = new TimeAxis();
  /** @type {any} */
  #chart = null;
  /** @type {Map<string, {colour: string, isHidden: boolean}>} by series */
  #styles = new Map();
  /** The point that the arrow keys have reached. */
  #cursor = { datasetIndex: 0, index: -1 };

  /** @param {AbortSignal} signal frees the chart */
  constructor(signal) {
    signal.addEventListener("abort", () => this.clear());
    addEventListener("themechange", () => this.#chart && this.#update(), { signal });
    this.#canvas.addEventListener("keydown", (event) => this.#move(event));
  }

  clear() {
    this.#chart?.destroy();
    this.#chart = null;
    this.#styles.clear();
    this.#legend.replaceChildren();
  }

  /**
   * @param {Frame} frame whose scale stays the same until `clear`
   * @param {Pick<ChartData, "series" | "labels" | "offsets">} data
   */
  draw(frame, { series, labels, offsets }) {
    const chart = (this.#chart ??= new Chart(this.#canvas, this.#configuration(frame)));
    this.#times.offsets = offsets;
    this.#showLegend(series.map(({ name }) => name));
    const isBars = frame.scale === "name";
    const { x, y } = chart.options.scales;
    x.title.text = frame.scale === "time" && !frame.isDate ? `${frame.x} (${this.#times.zone})` : frame.x;
    y.title.text = frame.y;
    const points = series.flatMap(({ points }) => points.filter((point) => point.y !== null));
    const areWhole = points.every((point) => Number.isInteger(point.y));
    y.beginAtZero = isBars || (areWhole && frame.isTotal);
    y.ticks.precision = areWhole ? 0 : undefined;
    if (frame.scale === "number")
      x.ticks.precision = points.every((point) => Number.isInteger(point.x)) ? 0 : undefined;
    if (frame.scale === "time") {
      // Chart.js would widen an axis that has one time by a twentieth of the years since 1970.
      const lone =
        points.length && points.every((point) => point.x === points[0].x) ? Number(points[0].x) : null;
      const marginMs = frame.isDate ? DAY_MS : MINUTE_MS;
      [x.min, x.max] = lone === null ? [undefined, undefined] : [lone - marginMs, lone + marginMs];
    }
    x.display = y.display = points.length > 0;
    chart.data.labels = labels;
    // Chart.js lays out again a dataset that it has not seen, so those that stay are changed in place.
    const known = new Map(chart.data.datasets.map((/** @type {{label: string}} */ set) => [set.label, set]));
    const lines = {
      borderWidth: points.length > 500 ? 1.25 : 2,
      pointRadius: series.every((line) => line.points.length <= MOST_DOTS) ? 2.5 : 0,
      clip: 4,
    };
    chart.data.datasets = series.map(({ name, points: data }) => {
      const colour = this.#styles.get(name)?.colour;
      const look = isBars ? { maxBarThickness: 72, borderRadius: 3 } : lines;
      return Object.assign(
        known.get(name) ?? {},
        { label: name, data, borderColor: colour, backgroundColor: colour },
        look,
      );
    });
    this.#canvas.ariaLabel = `A chart of ${frame.y} by ${frame.x}. The arrow keys read its values.`;
    this.#update();
  }

  #update() {
    const chart = this.#chart;
    const { color } = getComputedStyle(this.#canvas);
    for (const axis of [chart.options.scales.x, chart.options.scales.y])
      axis.ticks.color = axis.title.color = color;
    for (const set of chart.data.datasets) set.hidden = this.#styles.get(set.label)?.isHidden;
    chart.update();
  }

  /**
   * A series keeps its colour, and stays hidden if the user has hidden it, while others come and go.
   * @param {string[]} names
   */
  #showLegend(names) {
    const styles = this.#styles;
    if (names.length === styles.size && names.every((name) => styles.has(name))) return;
    for (const name of styles.keys()) if (!names.includes(name)) styles.delete(name);
    const keys = names.map((name) => {
      const isFree = (/** @type {string} */ colour) =>
        [...styles.values()].every((style) => style.colour !== colour);
      const style = styles.get(name) ?? { colour: COLOURS.find(isFree) ?? COLOURS[0], isHidden: false };
      styles.set(name, style);
      const toggle = () => {
        style.isHidden = !style.isHidden;
        key.ariaPressed = String(!style.isHidden);
        this.#update();
      };
      const key = button(name, toggle, {
        "aria-pressed": String(!style.isHidden),
        style: `--key: ${style.colour}`,
      });
      return key;
    });
    this.#legend.replaceChildren(...(keys.length > 1 ? keys : []));
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const sets = this.#chart?.data.datasets;
    if (!step || !sets?.length) return;
    event.preventDefault();
    const datasetIndex = (this.#cursor.datasetIndex + step[1] + sets.length) % sets.length;
    /** @type {Point[]} */
    const points = sets[datasetIndex].data;
    let index = this.#cursor.index + step[0];
    while (points[index]?.y === null) index += step[0] || 1;
    index = Math.max(0, Math.min(points.length - 1, index));
    if ((points[index]?.y ?? null) === null) return;
    this.#cursor = { datasetIndex, index };
    const { tooltip } = this.#chart;
    this.#chart.setActiveElements([this.#cursor]);
    tooltip.setActiveElements([this.#cursor], { x: 0, y: 0 });
    this.#chart.render();
    setText(this.#reading, `${tooltip.title}, ${tooltip.body[0].lines}`);
  }

  /** @param {Frame} frame */
  #configuration({ scale, isDate }) {
    const times = this.#times;
    const grid = { color: GRID_COLOUR, borderColor: GRID_COLOUR };
    /** @type {Record<Scale, object>} */
    const horizontal = {
      name: {
        grid: { display: false },
        ticks: {
          /** @type {(this: {getLabelForValue(index: number): string}, index: number) => string} */
          callback(index) {
            const label = this.getLabelForValue(index);
            return label.length > LONGEST_TICK ? `${label.slice(0, LONGEST_TICK)}…` : label;
          },
        },
      },
      number: { type: "linear", grid, ticks: { maxRotation: 0 } },
      time: {
        type: "linear",
        bounds: "data",
        grid,
        /** @param {{min: number, max: number, chart: {width: number}, ticks: object[]}} axis */
        afterBuildTicks(axis) {
          const most = Math.max(3, Math.floor(axis.chart.width / TICK_SPACING_PX) - 1);
          axis.ticks = times.ticks(axis.min, axis.max, most, isDate ? DAY_MS : 1).map((value) => ({ value }));
        },
        ticks: {
          autoSkip: false,
          maxRotation: 0,
          /** @type {(ms: number, index: number, ticks: {value: number}[]) => string[]} */
          callback: (_ms, index, ticks) => times.labels(ticks.map(({ value }) => value))[index],
        },
      },
    };
    const callbacks = {
      /** @param {{raw: Point}[]} items */
      title([{ raw }]) {
        if (scale !== "time") return scale === "name" ? raw.x : VALUE.format(Number(raw.x));
        return isDate ? times.describe(Number(raw.x)).split(" ")[0] : times.describe(Number(raw.x));
      },
      /** @param {{raw: Point, dataset: {label: string}}} item */
      label: ({ raw, dataset }) => `${dataset.label}: ${raw.y === null ? "none" : VALUE.format(raw.y)}`,
    };
    Chart.defaults.font.family = getComputedStyle(this.#canvas).fontFamily;
    return {
      type: scale === "name" ? "bar" : "line",
      data: { datasets: [] },
      plugins: scale === "name" ? [] : [LONE_DOTS],
      options: {
        animation: false,
        locale: "en",
        maintainAspectRatio: false,
        parsing: scale === "name" ? undefined : false,
        interaction: { mode: "nearest", intersect: false },
        scales: {
          x: { ...horizontal[scale], title: { display: true } },
          y: { grid, title: { display: true } },
        },
        plugins: { legend: { display: false }, tooltip: { callbacks } },
      },
    };
  }
}
