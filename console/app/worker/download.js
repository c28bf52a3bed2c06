// Writes a whole result as a CSV or JSON file.

import { isNumeric } from "../values.js";
import { plain } from "./json.js";

/** Without it, a spreadsheet reads the file in the system's old encoding. */
const BYTE_ORDER_MARK = "\ufeff";
/** Spreadsheets also skip leading space, and take the full-width forms of these signs. */
const BEGINS_FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

/**
 * Text is always quoted: a spreadsheet that splits at semicolons would otherwise find a cell's start inside it.
 * @param {string} text
 */
const csvText = (text) => `"${BEGINS_FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;

/**
 * @param {Column[]} columns
 * @returns {{type: string, head: string, line(row: Row): string, between: string, end: string}}
 */
function csvWriter(columns) {
  const areNumeric = columns.map(isNumeric);
  /** @type {(value: unknown, i: number) => string} */
  const field = (value, i) => {
    if (value === null) return "";
    const text = String(plain(value, columns[i]));
    return typeof value === "boolean" || (areNumeric[i] && typeof value !== "string") ? text : csvText(text);
  };
  const head = BYTE_ORDER_MARK + columns.map(({ name }) => csvText(name)).join(",");
  return {
    type: "text/csv",
    head,
    line: (row) => `\r\n${row.map(field).join(",")}`,
    between: "",
    end: "\r\n",
  };
}

/**
 * An array of objects. A column whose name is taken gets a number, so that no value hides another.
 * @param {Column[]} columns
 * @returns {ReturnType<typeof csvWriter>}
 */
function jsonWriter(columns) {
  const names = columns.map(({ name }) => name);
  names.forEach((name, i) => {
    if (names.indexOf(name) === i) return;
    let n = 2;
    while (names.includes(`${name}_${n}`)) n += 1;
    names[i] = `${name}_${n}`;
  });
  const keys = names.map((name) => JSON.stringify(name));
  const line = (/** @type {Row} */ row) =>
    `\n{${row.map((value, i) => `${keys[i]}: ${JSON.stringify(value)}`).join(", ")}}`;
  return { type: "application/json", head: "[", line, between: ",", end: "\n]\n" };
}

/**
 * @param {{columns: Column[], scan(visit: (rows: Row[]) => void, signal: AbortSignal): Promise<void>}} result
 * @param {FileFormat} format
 * @param {AbortSignal} signal
 */
export async function fileOf(result, format, signal) {
  const { type, head, line, between, end } = (format === "csv" ? csvWriter : jsonWriter)(result.columns);
  /** @type {Blob[]} a browser can move these to its disk, as it cannot move strings */
  const parts = [];
  await result.scan((rows) => {
    if (rows.length) parts.push(new Blob([parts.length ? between : "", rows.map(line).join(between)]));
  }, signal);
  return new Blob([head, ...parts, end], { type });
}
