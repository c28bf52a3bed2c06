// Reads JSON without rounding: a BIGINT or NUMERIC may have more digits than a double.

const MAY_LOSE_DIGITS = /\d{16}|[\d.]{17}|\.\d*0\b|\.0{6}|\de|-0\b(?!\.)/;
/** A cell shows no more, so that one large value cannot hold up the page. */
const LONGEST_CELL = 10_000;

/** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
const keepDigits = (_key, value, context) =>
  typeof value === "number" && context?.source && context.source !== String(value)
    ? JSON.rawJSON(context.source)
    : value;

/**
 * A number that would not print as it was written comes back as raw JSON.
 * @param {string} text
 */
export function parseExact(text) {
  // A reviver makes parsing several times slower, so it is used only where it may matter.
  return MAY_LOSE_DIGITS.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/**
 * A value as null, a boolean, a number or text.
 * @param {unknown} value
 * @param {Column} column
 */
export function plain(value, column) {
  if (value === null) return null;
  return typeof value === "object" || column.type === "jsonb" ? JSON.stringify(value) : value;
}

/**
 * The nearest double to a value of a numeric column; NaN for NULL.
 * @param {unknown} value
 */
export function numberOf(value) {
  if (typeof value === "number") return value;
  return value === null ? NaN : Number(typeof value === "object" ? JSON.stringify(value) : value);
}

/**
 * A row as a table shows it.
 * @param {Row} row
 * @param {Column[]} columns
 */
export function cellsOf(row, columns) {
  return columns.map((column, i) => {
    const value = plain(row[i], column);
    return typeof value === "string" && value.length > LONGEST_CELL
      ? `${value.slice(0, LONGEST_CELL)}… (download the result for the rest)`
      : value;
  });
}
