// What a chart's axes can be.

import { isNumeric, isTime } from "./values.js";

/** In place of a column on X: the time at which the browser read the result. */
export const CLOCK = -1;
/** In place of a column on Y: the number of rows. */
export const ROWS = -2;
/** In place of the column that splits the rows into series. */
export const NONE = -3;

/**
 * @param {Column[]} columns
 * @param {number} x
 * @returns {Scale}
 */
export function scaleOf(columns, x) {
  if (x === CLOCK || isTime(columns[x])) return "time";
  return isNumeric(columns[x]) ? "number" : "name";
}

/**
 * A sum of averages or of maxima means nothing, and a column's name mostly tells that it holds those.
 * @param {Column | undefined} column
 * @returns {Combine}
 */
export function defaultCombine(column) {
  const isNamed = (/** @type {string} */ words) =>
    new RegExp(`(^|_)(${words})($|_)`, "i").test(column?.name ?? "");
  if (isNamed("avg|average|mean|median")) return "average";
  if (isNamed("max|maximum|high|highest|peak")) return "maximum";
  return isNamed("min|minimum|low|lowest") ? "minimum" : "sum";
}

/**
 * Lines over time if there is a time, and otherwise bars for each name.
 * @param {Column[]} columns
 * @param {boolean} isLive
 * @returns {Axes}
 */
export function defaultAxes(columns, isLive) {
  const numbers = columns.flatMap((column, i) => (isNumeric(column) ? [i] : []));
  const time = columns.findIndex(isTime);
  const label = columns.findIndex((column) => !isNumeric(column) && !isTime(column));
  const measure = numbers.find((i) => !/(^|_)id$/i.test(columns[i].name)) ?? ROWS;
  /** @type {(x: number, y: number, by?: number) => Axes} */
  const axes = (x, y, by = NONE) => ({ x, y, by, combine: defaultCombine(columns[y]) });
  if (time >= 0) return axes(time, measure, label >= 0 ? label : NONE);
  if (label >= 0) return axes(label, measure);
  if (numbers.length > 1) return axes(numbers[0], numbers[1]);
  return isLive ? axes(CLOCK, measure) : axes(0, ROWS);
}
