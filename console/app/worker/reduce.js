// Reduces a whole result to the points that a chart draws. It takes single rows, or groups of rows that the
// server has already added up.

import { CLOCK, NONE, ROWS, scaleOf } from "../axes.js";
import { count } from "../format.js";
import { DAY_MS, HOUR_MS, ROUND_DURATIONS_MS, roundNumber, timeOf } from "../values.js";
import { numberOf, plain } from "./json.js";

const MOST_POINTS = 750;
const MOST_SERIES = 8;
const MOST_BARS = 60;
export const MOST_GROUPS = 200_000;
/** Times that share no coarser grid than this are taken as those of single events, not of windows. */
const FINEST_WINDOW_MS = 10;
const LONGEST_LABEL = 200;

/**
 * The figures of some rows. `values` counts those whose Y is not NULL.
 * @typedef {{rows: number, values: number, sum: number, minimum: number, maximum: number}} Totals
 */
/** @typedef {Totals & {x: number | string, offsetMs: number | null}} Group */

/**
 * A value's place on an axis of times or numbers; NaN if it has none.
 * @param {Scale} scale
 * @param {unknown} value
 */
export const placeOf = (scale, value) => (scale === "time" ? timeOf(String(value)).ms : numberOf(value));

/**
 * How wide a range of X each point must cover, so that there are few enough to draw; 0 if all rows fit.
 * @param {Scale} scale
 * @param {{rows: number, low: number, high: number}} extent
 */
export function widthFor(scale, { rows, low, high }) {
  const least = high / MOST_POINTS - low / MOST_POINTS;
  if (rows <= MOST_POINTS || !(least > 0)) return 0;
  if (scale === "number") return roundNumber(least);
  return ROUND_DURATIONS_MS.find((ms) => ms >= least) ?? roundNumber(least / DAY_MS) * DAY_MS;
}

/** @type {(a: number, b: number) => number} */
const greatestCommonDivisor = (a, b) => (b ? greatestCommonDivisor(b, a % b) : a);

/**
 * The greatest distance at which two points are still neighbours. Windows lie on a grid, so a longer distance
 * means that a window between them had no rows.
 * @param {Scale} scale
 * @param {number[]} places in order; times as the clock on the wall shows them
 * @returns {number}
 */
function neighbourDistance(scale, places) {
  if (!places.every(Number.isSafeInteger)) return Infinity;
  const step = places.reduce((divisor, x) => greatestCommonDivisor(Math.abs(x - places[0]), divisor), 0);
  if (scale === "number") return step;
  if (step < FINEST_WINDOW_MS) return Infinity;
  if (step % DAY_MS !== 0) return step;
  // Months and years differ in length, and a day on which the clocks change may have 25 hours.
  const dates = places.map((ms) => new Date(ms));
  if (!dates.every((date) => date.getUTCDate() === 1)) return step + HOUR_MS;
  const months = dates.map((date) => date.getUTCFullYear() * 12 + date.getUTCMonth());
  return neighbourDistance("number", months) * 31 * DAY_MS + HOUR_MS;
}

/**
 * The `most` keys whose sizes are largest, or all of them in their own order if there are no more.
 * @template Key
 * @param {Map<Key, number>} sizes
 * @param {number} most
 */
function largest(sizes, most) {
  const entries = sizes.size > most ? [...sizes].sort((a, b) => b[1] - a[1]).slice(0, most) : [...sizes];
  return entries.map(([key]) => key);
}

/**
 * Names to show for some values, no two of them alike.
 * @param {(string | null)[]} values
 */
function labelsOf(values) {
  const taken = new Set(values.includes(null) ? ["NULL"] : []);
  return values.map((value) => {
    if (value === null) return "NULL";
    const text = value.length > LONGEST_LABEL ? `${value.slice(0, LONGEST_LABEL)}…` : value;
    let label = text;
    for (let n = 2; taken.has(label); n++) label = `${text} (${n})`;
    taken.add(label);
    return label;
  });
}

export class Reducer {
  /** @type {Map<string | null, Map<number | string | null, Group>>} by series, and then by bar or range of X */
  #series = new Map();
  /** @type {Set<string | null>} in the order in which they came */
  #bars = new Set();
  #groups = 0;
  #rows = 0;
  #undrawnRows = 0;
  /** Whether each range has held just one value of X, so that points can stand where their rows are. */
  #isExact = true;
  /** @type {Map<number, number>} the first X seen in each range */
  #firstInRange = new Map();
  /** @type {number | null} ranges begin at round times of the zone of the first row */
  #shiftMs = null;
  #columns;
  #axes;
  #scale;
  #width;

  /**
   * @param {Column[]} columns
   * @param {Axes} axes
   * @param {number} width as `widthFor` gives it
   */
  constructor(columns, axes, width) {
    this.#columns = columns;
    this.#axes = axes;
    this.#scale = scaleOf(columns, axes.x);
    this.#width = width;
  }

  /** @param {Row} row */
  addRow(row) {
    const { x, y, by } = this.#axes;
    const value = y === ROWS ? 1 : numberOf(row[y]);
    const totals =
      row[y] === null
        ? { rows: 1, values: 0, sum: 0, minimum: Infinity, maximum: -Infinity }
        : { rows: 1, values: 1, sum: value, minimum: value, maximum: value };
    this.addGroup(row[x], row[by], totals, true);
  }

  /**
   * @param {unknown} x the least X of the rows
   * @param {unknown} by
   * @param {Totals} totals
   * @param {boolean} isExact whether all the rows have the same X
   */
  addGroup(x, by, totals, isExact) {
    this.#rows += totals.rows;
    const group = this.#groupFor(x, this.#axes.by === NONE ? "" : this.#textOf(by, this.#axes.by));
    if (!group) return void (this.#undrawnRows += totals.rows);
    this.#isExact &&= isExact;
    group.rows += totals.rows;
    group.values += totals.values;
    group.sum += totals.sum;
    group.minimum = Math.min(group.minimum, totals.minimum);
    group.maximum = Math.max(group.maximum, totals.maximum);
  }

  /**
   * @param {unknown} value
   * @param {number} column
   */
  #textOf(value, column) {
    return value === null ? null : String(plain(value, this.#columns[column]));
  }

  /**
   * @param {unknown} value of X
   * @param {string | null} name of the series
   */
  #groupFor(value, name) {
    /** @type {number | string | null} */
    let key = 0;
    let [x, offsetMs] = /** @type {[number, number | null]} */ ([0, null]);
    if (this.#scale === "name") {
      this.#bars.add((key = this.#textOf(value, this.#axes.x)));
    } else if (this.#axes.x !== CLOCK) {
      if (this.#scale === "time") ({ ms: x, offsetMs } = timeOf(String(value)));
      else x = numberOf(value);
      if (!Number.isFinite(x)) return null;
      this.#shiftMs ??= offsetMs ?? 0;
      key = this.#width ? Math.floor((x + this.#shiftMs) / this.#width) : x;
      if (!this.#firstInRange.has(key)) this.#firstInRange.set(key, x);
      this.#isExact &&= this.#firstInRange.get(key) === x;
    }
    let groups = this.#series.get(name);
    if (!groups) this.#series.set(name, (groups = new Map()));
    let group = groups.get(key);
    if (!group) {
      if (++this.#groups > MOST_GROUPS) {
        throw new Error(
          `X and Series split the rows into more than ${count(MOST_GROUPS)} groups. Choose columns with fewer values.`,
        );
      }
      group = { x, offsetMs, rows: 0, values: 0, sum: 0, minimum: Infinity, maximum: -Infinity };
      groups.set(key, group);
    }
    return group;
  }

  /**
   * Null where SQL's aggregate would give NULL, or a value that cannot be drawn.
   * @param {Totals} totals
   */
  #valueOf(totals) {
    const { y, combine } = this.#axes;
    if (y === ROWS) return totals.rows;
    const value = combine === "average" ? totals.sum / totals.values : totals[combine];
    return totals.values > 0 && Number.isFinite(value) ? value : null;
  }

  /** @returns {ChartData} */
  finish() {
    /** @type {Map<string | null, number>} */
    const seriesSizes = new Map();
    let [undrawnRows, combinesRows] = [this.#undrawnRows, false];
    for (const [name, groups] of this.#series) {
      let size = 0;
      for (const group of groups.values()) {
        const value = this.#valueOf(group);
        size += Math.abs(value ?? 0);
        undrawnRows += value === null ? group.rows : group.rows - group.values;
        combinesRows ||= group.rows > 1;
      }
      seriesSizes.set(name, size);
    }
    const names = largest(seriesSizes, MOST_SERIES).sort();
    const drawn = names.map((name) => /** @type {Map<any, Group>} */ (this.#series.get(name)));
    const { labels, offsets, points } = this.#scale === "name" ? this.#barsOf(drawn) : this.#linesOf(drawn);
    const { y, by } = this.#axes;
    const titles = by === NONE ? [y === ROWS ? "rows" : this.#columns[y].name] : labelsOf(names);
    return {
      series: points.map((points, i) => ({ name: titles[i], points })),
      labels,
      rows: this.#rows,
      undrawnRows,
      width: this.#isExact ? 0 : this.#width,
      combinesRows,
      seriesCount: this.#series.size,
      barCount: this.#bars.size,
      offsets,
      notices: [],
    };
  }

  /** @param {Map<string | null, Group>[]} drawn */
  #barsOf(drawn) {
    const sizes = new Map([...this.#bars].map((bar) => [bar, 0]));
    for (const groups of drawn) {
      for (const [bar, group] of groups)
        sizes.set(bar, (sizes.get(bar) ?? 0) + Math.abs(this.#valueOf(group) ?? 0));
    }
    const bars = largest(sizes, MOST_BARS);
    const labels = labelsOf(bars);
    const points = drawn.map((groups) =>
      bars.map((bar, i) => {
        const group = groups.get(bar);
        return { x: labels[i], y: group ? this.#valueOf(group) : null };
      }),
    );
    return { labels, offsets: [], points };
  }

  /** @param {Map<number, Group>[]} drawn */
  #linesOf(drawn) {
    const lines = drawn.map((groups) =>
      [...groups]
        .map(([range, group]) => ({
          x: this.#isExact ? Number(group.x) : range * this.#width - (this.#shiftMs ?? 0),
          y: this.#valueOf(group),
          offsetMs: group.offsetMs,
        }))
        .sort((a, b) => a.x - b.x),
    );
    const all = lines.flat().sort((a, b) => a.x - b.x);
    /** @type {ZoneOffset[]} */
    const offsets = [];
    for (const { x, offsetMs } of all) {
      if (offsetMs !== null && offsetMs !== offsets.at(-1)?.offsetMs) offsets.push({ fromMs: x, offsetMs });
    }
    const onTheWall = all.map(({ x, offsetMs }) => x + (offsetMs ?? 0));
    const reach = this.#isExact ? neighbourDistance(this.#scale, onTheWall) : 1.5 * this.#width;
    const points = lines.map((line) =>
      line.flatMap(({ x, y }, i) => {
        const before = line[i - 1]?.x ?? x;
        return x - before > reach
          ? [
              { x: (before + x) / 2, y: null },
              { x, y },
            ]
          : [{ x, y }];
      }),
    );
    return { labels: [], offsets, points };
  }
}
