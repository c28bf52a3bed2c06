// The rows of a stream, table or view. The server sorts, counts and reduces them, so an object of any size can be
// watched, and every figure is the one that SQL gives.

import { CLOCK, NONE, ROWS, scaleOf } from "../axes.js";
import { quoteName } from "../sql.js";
import { cellsOf, numberOf, parseExact } from "./json.js";
import { MOST_GROUPS, Reducer, placeOf, widthFor } from "./reduce.js";

export class ObjectRows {
  #socket;
  #orderBy;
  #isNewestFirst;
  #from;

  /**
   * @param {import("./socket.js").Socket} socket
   * @param {ObjectSource} source
   */
  constructor(socket, { sqlName, columns, orderBy, isNewestFirst }) {
    this.columns = columns;
    this.#socket = socket;
    this.#orderBy = orderBy;
    this.#isNewestFirst = isNewestFirst;
    this.#from = `FROM ${sqlName}`;
  }

  // By name, so that an object that was made again with other columns gives an error and not the wrong values.
  get #selectAll() {
    return `SELECT ${this.columns.map(({ name }) => quoteName(name)).join(", ")} ${this.#from}`;
  }

  /**
   * @param {(rows: Row[]) => void} visit
   * @param {AbortSignal} signal
   */
  scan(visit, signal) {
    return this.#socket.request(
      { type: "run", sql: `${this.#selectAll} ${this.#orderBy}` },
      signal,
      (message, text) => {
        if (message.type === "rows") visit(parseExact(text).rows);
      },
    );
  }

  /**
   * @param {PageRequest} request
   * @param {AbortSignal} signal
   * @returns {Promise<Page>}
   */
  async page({ order, offset: asked, limit }, signal) {
    const counted = await this.#socket.read(`SELECT count(*) ${this.#from}`, signal);
    let total = numberOf(counted.rows[0][0]);
    // Rows may have gone since the page was chosen.
    const offset = asked < total ? asked : Math.max(0, Math.ceil(total / limit) - 1) * limit;
    /** @type {(clauses: string) => Promise<Row[]>} */
    const read = async (clauses) =>
      (await this.#socket.read(`${this.#selectAll} ${clauses}`, signal)).rows.map((row) =>
        cellsOf(row, this.columns),
      );

    if (!order && this.#isNewestFirst) {
      const start = Math.max(0, total - offset - limit);
      const rows = await read(`LIMIT ${total - offset - start} OFFSET ${start}`);
      return { rows: rows.reverse(), offset, reachable: total, total };
    }
    const orderBy = order
      ? `ORDER BY ${order.column + 1} ${order.descending ? "DESC" : "ASC"}`
      : this.#orderBy;
    const rows = await read(`${orderBy} LIMIT ${limit} OFFSET ${offset}`);
    // The rows were read after the count, so where they reach the end they give the later figure.
    const end = offset + rows.length;
    total = rows.length < limit ? end : Math.max(total, end);
    return { rows, offset, reachable: total, total };
  }

  /**
   * @param {Axes} axes
   * @param {AbortSignal} signal
   */
  async chart(axes, signal) {
    const name = (/** @type {number} */ column) => quoteName(this.columns[column].name);
    const { width, range } = await this.#ranges(axes.x, signal);
    const x = axes.x === CLOCK ? "NULL" : name(axes.x);
    const by = axes.by === NONE ? "NULL" : name(axes.by);
    const y = axes.y === ROWS ? "1" : `${name(axes.y)}::float8`;
    const keys = [...new Set([range ?? x, by])].filter((key) => key !== "NULL").join(", ");
    const { rows, notices } = await this.#socket.read(
      `SELECT ${range ? `min(${x}), min(${x}) = max(${x})` : `${x}, true`}, ${by},
              count(*), count(${y}), sum(${y}), min(${y}), max(${y})
       ${this.#from} ${keys && `GROUP BY ${keys} ORDER BY 1`} LIMIT ${2 * MOST_GROUPS}`,
      signal,
    );
    const reducer = new Reducer(this.columns, axes, width);
    for (const [least, isExact, series, ...figures] of rows) {
      const [count, values, sum, minimum, maximum] = figures.map(numberOf);
      const totals = values ? { sum, minimum, maximum } : { sum: 0, minimum: Infinity, maximum: -Infinity };
      reducer.addGroup(least, series, { rows: count, values, ...totals }, isExact === true);
    }
    if (rows.length === 2 * MOST_GROUPS) throw new Error("X and Series split the rows into too many groups.");
    return { ...reducer.finish(), notices };
  }

  /**
   * How wide the ranges of X are, and the SQL that tells a row's range if they have any width.
   * @param {number} column
   * @param {AbortSignal} signal
   * @returns {Promise<{width: number, range?: string}>}
   */
  async #ranges(column, signal) {
    const scale = scaleOf(this.columns, column);
    if (column === CLOCK || scale === "name") return { width: 0 };
    const x = quoteName(this.columns[column].name);
    const isFinite = scale === "number" ? `WHERE ${x} - ${x} = 0` : "";
    const { rows } = await this.#socket.read(
      `SELECT count(*), min(${x}), max(${x}) ${this.#from} ${isFinite}`,
      signal,
    );
    const [count, low, high] = rows[0];
    const width = widthFor(scale, {
      rows: numberOf(count),
      low: placeOf(scale, low),
      high: placeOf(scale, high),
    });
    if (!width) return { width };
    if (scale === "number") return { width, range: `floor(${x}::float8 / '${width}'::float8)` };
    return { width, range: `date_bin('${width} milliseconds', ${x}, '1970-01-01')` };
  }
}
