// Tells SQL's types apart, and reads the text of times.

/** @param {Column} column */
export const isNumeric = ({ type }) =>
  /^(smallint|integer|bigint|oid|numeric(\(.*\))?|real|double precision)$/.test(type);

/** @param {Column} column */
export const isTime = ({ type }) => /^(timestamp.* zone|date)$/.test(type);

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Lengths of time that divide the clock and the calendar evenly, as far as any do. */
export const ROUND_DURATIONS_MS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((n) => n * SECOND_MS),
  ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE_MS),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR_MS),
  ...[1, 2, 7, 14].map((n) => n * DAY_MS),
];

/**
 * The least of 1, 2 and 5 times a power of ten that is at least `least`.
 * @param {number} least
 */
export function roundNumber(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

const TIME =
  /^(\d+)-(\d\d)-(\d\d)(?:[ T](\d\d):(\d\d):([\d.]+)(?:([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?)?)?( BC)?$/;
const YEARS_IN_CYCLE = 400;
const CYCLE_MS = 146_097 * DAY_MS;

/**
 * A date or timestamp as an instant, with the offset from UTC that it was written in. One without an offset is
 * taken as UTC, so that it is drawn as it is written.
 * @param {string} text
 * @returns {{ms: number, offsetMs: number | null}}
 */
export function timeOf(text) {
  const parts = TIME.exec(text);
  if (!parts)
    return { ms: text === "infinity" ? Infinity : text === "-infinity" ? -Infinity : NaN, offsetMs: null };
  const field = (/** @type {number} */ i) => Number(parts[i] ?? 0);
  const clockMs = (/** @type {number} */ i) =>
    field(i) * HOUR_MS + field(i + 1) * MINUTE_MS + field(i + 2) * SECOND_MS;
  // Date.UTC misreads years below 100 and refuses distant ones, but the calendar repeats.
  const year = parts[11] ? 1 - field(1) : field(1);
  const cycles = Math.floor((year - 2000) / YEARS_IN_CYCLE);
  const dayMs = Date.UTC(year - cycles * YEARS_IN_CYCLE, field(2) - 1, field(3)) + cycles * CYCLE_MS;
  const offsetMs = parts[7] ? (parts[7] === "-" ? -1 : 1) * clockMs(8) : null;
  return { ms: dayMs + clockMs(4) - (offsetMs ?? 0), offsetMs };
}
