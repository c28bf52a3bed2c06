// The rows of a script's result, kept as the text that they came in. Sorting, charting and downloading go
// through all of them, so that each describes the same rows and the statement is never run twice.

import { scaleOf } from "../axes.js";
import { cellsOf, parseExact } from "./json.js";
import { orderingOf } from "./order.js";
import { Reducer, placeOf, widthFor } from "./reduce.js";

/** Past this much text, rows are counted and not kept. */
const MOST_CHARACTERS = 2 ** 30;
const TURN_MS = 20;
/** A sort keeps this many rows beyond the page, so that the next pages need no new pass. */
const SORTED_AHEAD = 5000;

export class Spool {
  total = 0;
  kept = 0;
  hasEnded = false;
  /** @type {{text: string, count: number}[]} */
  #messages = [];
  #characters = 0;
  /** @type {{order: string, rows: Row[]}} the first rows in the order that was last asked for */
  #sorted = { order: "", rows: [] };

  /** @param {Column[]} columns */
  constructor(columns) {
    this.columns = columns;
  }

  /**
   * @param {string} text a message of rows
   * @param {number} count
   */
  add(text, count) {
    this.total += count;
    this.#characters += text.length;
    if (this.#characters > MOST_CHARACTERS) return;
    this.#messages.push({ text, count });
    this.kept += count;
  }

  /**
   * Gives all the rows, a batch at a time, and lets the worker's other tasks run in between.
   * @param {(rows: Row[]) => void} visit
   * @param {AbortSignal} signal
   */
  async scan(visit, signal) {
    if (!this.hasEnded || this.kept < this.total)
      throw new Error("The browser does not have the whole result.");
    let turnStart = performance.now();
    for (const { text } of this.#messages) {
      visit(parseExact(text).rows);
      if (performance.now() - turnStart < TURN_MS) continue;
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
      turnStart = performance.now();
    }
  }

  /**
   * @param {PageRequest} request
   * @param {AbortSignal} signal
   * @returns {Promise<Page>}
   */
  async page({ order, offset, limit }, signal) {
    const end = Math.min(offset + limit, this.kept);
    const rows = order
      ? (await this.#first(end, order, signal)).slice(offset, end)
      : this.#slice(offset, end);
    return {
      rows: rows.map((row) => cellsOf(row, this.columns)),
      offset,
      reachable: this.kept,
      total: this.total,
    };
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  #slice(start, end) {
    /** @type {Row[]} */
    const rows = [];
    let first = 0;
    for (const { text, count } of this.#messages) {
      if (first >= end) break;
      if (first + count > start)
        rows.push(...parseExact(text).rows.slice(Math.max(0, start - first), end - first));
      first += count;
    }
    return rows;
  }

  /**
   * At least the first `wanted` rows in some order. Equal rows stay in the order of the result.
   * @param {number} wanted
   * @param {Order} order
   * @param {AbortSignal} signal
   */
  async #first(wanted, order, signal) {
    if (this.#sorted.order === JSON.stringify(order) && this.#sorted.rows.length >= wanted)
      return this.#sorted.rows;
    const { key, compare } = orderingOf(this.columns[order.column]);
    const sign = order.descending ? -1 : 1;
    const most = wanted + SORTED_AHEAD;
    /** @type {{key: unknown, row: Row}[]} */
    const best = [];
    /** @type {{key: unknown} | undefined} only a row that comes before this one can still be among the first */
    let bound;
    const trim = () => {
      best.sort((a, b) => sign * compare(a.key, b.key)).splice(most);
      bound = best[most - 1];
    };
    await this.scan((rows) => {
      for (const row of rows) {
        const entry = { key: key(row[order.column]), row };
        if (!bound || sign * compare(entry.key, bound.key) < 0) best.push(entry);
      }
      if (best.length >= 2 * most) trim();
    }, signal);
    trim();
    this.#sorted = { order: JSON.stringify(order), rows: best.map(({ row }) => row) };
    return this.#sorted.rows;
  }

  /**
   * @param {Axes} axes
   * @param {AbortSignal} signal
   */
  async chart(axes, signal) {
    const scale = scaleOf(this.columns, axes.x);
    const extent = { rows: this.total, low: Infinity, high: -Infinity };
    if (scale !== "name") {
      await this.scan((rows) => {
        for (const row of rows) {
          const x = placeOf(scale, row[axes.x]);
          if (!Number.isFinite(x)) continue;
          extent.low = Math.min(extent.low, x);
          extent.high = Math.max(extent.high, x);
        }
      }, signal);
    }
    const reducer = new Reducer(this.columns, axes, widthFor(scale, extent));
    await this.scan((rows) => rows.forEach((row) => reducer.addRow(row)), signal);
    return reducer.finish();
  }
}
