// How figures read.

import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "./values.js";

const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
/** @type {[string, number][]} */
const TIME_UNITS = [
  ["day", DAY_MS],
  ["hour", HOUR_MS],
  ["minute", MINUTE_MS],
  ["second", SECOND_MS],
];

/** @param {number | null} n */
export const count = (n) => (n === null ? "–" : WHOLE.format(n));

/**
 * @param {number} n
 * @param {string} noun in the singular
 */
export const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export const rowCount = (n) => counted(n, "row");

/** @param {number | null} perSecond */
export const rate = (perSecond) =>
  perSecond === null ? "–" : `${SHORT.format(Math.round(perSecond * 10) / 10)}/s`;

/** @param {number | null} n */
export function bytes(n) {
  if (n === null) return "–";
  const power = Math.min(4, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${(n / 1024 ** power).toFixed(power ? 1 : 0)} ${SIZE_UNITS[power]}`;
}

/**
 * A size that is not rounded, so that it can be set again as it reads.
 * @param {number} n
 */
export function exactBytes(n) {
  let power = SIZE_UNITS.length - 1;
  while (
    power > 0 &&
    (n < 1024 ** power || Math.round(Number((n / 1024 ** power).toFixed(2)) * 1024 ** power) !== n)
  )
    power -= 1;
  return `${Number((n / 1024 ** power).toFixed(2))} ${SIZE_UNITS[power]}`;
}

/**
 * A length of time in the largest unit that divides it, as it reads after "each".
 * @param {number} ms
 */
export function duration(ms) {
  const [unit, unitMs] = TIME_UNITS.find(([, length]) => ms % length === 0) ?? ["millisecond", 1];
  return ms === unitMs ? unit : counted(ms / unitMs, unit);
}

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
