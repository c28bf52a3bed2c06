// Compares values as ORDER BY does.

import { DAY_MS, isNumeric, isTime, timeOf } from "../values.js";
import { numberOf } from "./json.js";

/** @typedef {(a: any, b: any) => number} Compare */
/** How to sort a type: `key` is worked out once for each value, and `compare` is given the keys. */
/** @typedef {{key(value: any): unknown, compare: Compare}} Ordering */

const DAY_MICROS = BigInt(DAY_MS) * 1000n;
/** @type {Record<string, bigint>} */
const DAYS_IN = { year: 360n, mon: 30n, day: 1n };

/** @type {Compare} */
const natural = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

/**
 * Goes by code point. JavaScript's own order puts those above U+FFFF before U+E000.
 * @type {Compare}
 */
function compareText(a, b) {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i += 1;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}

/**
 * NaN is the greatest. Where doubles cannot tell two numbers apart, their digits do.
 * @type {Compare}
 */
function compareNumbers(a, b) {
  const [x, y] = [numberOf(a), numberOf(b)];
  if (Number.isNaN(x) || Number.isNaN(y)) return Number(Number.isNaN(x)) - Number(Number.isNaN(y));
  if (x !== y || (typeof a !== "object" && typeof b !== "object")) return natural(x, y);
  const [first, second] = [a, b].map((value) => /^(-?\d+)\.?(\d*)$/.exec(JSON.stringify(value)));
  if (!first || !second) return 0;
  const scale = Math.max(first[2].length, second[2].length);
  return natural(
    BigInt(first[1] + first[2].padEnd(scale, "0")),
    BigInt(second[1] + second[2].padEnd(scale, "0")),
  );
}

/**
 * An interval's length in microseconds, with 30 days to a month.
 * @param {string} text
 */
function spanOf(text) {
  let micros = 0n;
  for (const [, n, unit] of text.matchAll(/(-?\d+) (year|mon|day)/g))
    micros += BigInt(n) * DAYS_IN[unit] * DAY_MICROS;
  const clock = /(-?)(\d+):(\d\d):(\d\d)\.?(\d*)/.exec(text);
  if (!clock) return micros;
  const [, sign, hours, minutes, seconds, fraction] = clock;
  const wholeSeconds = (BigInt(hours) * 60n + BigInt(minutes)) * 60n + BigInt(seconds);
  return micros + (sign ? -1n : 1n) * (wholeSeconds * 1_000_000n + BigInt(fraction.padEnd(6, "0")));
}

/**
 * @param {unknown[]} a
 * @param {unknown[]} b
 * @param {Compare} compare
 */
function compareLists(a, b, compare) {
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    const sign = compare(a[i], b[i]);
    if (sign) return sign;
  }
  return a.length - b.length;
}

const JSON_KINDS = ["null", "string", "number", "boolean", "array", "object"];

/** @param {unknown} value */
function jsonKind(value) {
  if (value === null) return "null";
  if (JSON.isRawJSON(value)) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

/**
 * An object's keys and values in turn, with shorter keys first, as JSONB stores them.
 * @param {object} object
 */
const membersOf = (object) =>
  Object.entries(object)
    .sort(([a], [b]) => a.length - b.length || compareText(a, b))
    .flat();

/** @type {Compare} */
function compareJson(a, b) {
  const kind = jsonKind(a);
  if (kind !== jsonKind(b)) return JSON_KINDS.indexOf(kind) - JSON_KINDS.indexOf(jsonKind(b));
  if (kind === "string") return compareText(a, b);
  if (kind === "number") return compareNumbers(a, b);
  if (kind !== "array" && kind !== "object") return natural(a, b);
  const [first, second] = kind === "array" ? [a, b] : [membersOf(a), membersOf(b)];
  return first.length - second.length || compareLists(first, second, compareJson);
}

/**
 * @param {Column} column
 * @returns {Ordering} for values other than NULL
 */
function orderingOfValues(column) {
  const itself = (/** @type {unknown} */ value) => value;
  if (column.type.endsWith("[]")) {
    const { key, compare } = orderingOf({ ...column, type: column.type.slice(0, -2) });
    return { key: (array) => array.map(key), compare: (a, b) => compareLists(a, b, compare) };
  }
  if (isNumeric(column)) return { key: itself, compare: compareNumbers };
  if (isTime(column)) return { key: (text) => timeOf(text).ms, compare: natural };
  if (column.type === "interval") return { key: spanOf, compare: natural };
  if (column.type === "boolean") return { key: itself, compare: natural };
  if (column.type !== "jsonb") return { key: itself, compare: compareText };
  // PostgreSQL puts an empty array at the top level before everything else.
  const isEmpty = (/** @type {unknown} */ value) => Number(Array.isArray(value) && value.length === 0);
  return { key: itself, compare: (a, b) => isEmpty(b) - isEmpty(a) || compareJson(a, b) };
}

/**
 * NULL is the greatest value.
 * @param {Column} column
 * @returns {Ordering}
 */
export function orderingOf(column) {
  const { key, compare } = orderingOfValues(column);
  return {
    key: (value) => (value === null ? null : key(value)),
    compare: (a, b) => (a === null || b === null ? Number(a === null) - Number(b === null) : compare(a, b)),
  };
}
