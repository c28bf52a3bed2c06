// Follows a stream's latest rows. A subscription finds them without reading the history before them, and also
// sees the rows of a stream that keeps none.

import { problemOf } from "../problem.js";
import { cellsOf, numberOf, parseExact } from "./json.js";

/** A subscription's rows begin with weir_position, weir_time and weir_diff. */
const OWN_COLUMNS = 3;
/** The steps that were asked for are not retained, or the position is of an earlier stream of that name. */
const NO_SUCH_STEPS = ["54000", "22023"];

/**
 * Runs until the stream ends or `signal` aborts. Each new subscription begins far enough back to fill the list,
 * so the rows that came while the connection was down are in it, with no gap.
 * @param {import("./socket.js").Socket} socket
 * @param {{name: string, sqlName: string, limit: number}} stream
 * @param {AbortSignal} signal
 * @param {(read: () => Row[]) => void} onChange is given the means to read the rows, newest first
 */
export async function followTail(socket, { name, sqlName, limit }, signal, onChange) {
  /**
   * @param {string} range
   * @returns {Promise<"ended" | "fell behind" | Error>} the error, if it could not begin there
   */
  async function subscribe(range) {
    /** @type {{columns: Column[], rows: Row[]}} */
    const tail = { columns: [], rows: [] };
    const read = () => tail.rows.map((row) => cellsOf(row.slice(OWN_COLUMNS), tail.columns)).reverse();
    try {
      await socket.request(
        { type: "run", sql: `SUBSCRIBE ${sqlName} ${range}` },
        signal,
        (message, text) => {
          if (message.type === "columns") tail.columns = message.columns.slice(OWN_COLUMNS);
          if (message.type === "rows") tail.rows = tail.rows.concat(parseExact(text).rows).slice(-limit);
          if (message.type === "rows" || message.type === "position") onChange(read);
        },
      );
      return "ended";
    } catch (error) {
      if (!NO_SUCH_STEPS.includes(problemOf(error).code ?? "")) throw error;
      return tail.rows.length ? "fell behind" : /** @type {Error} */ (error);
    }
  }

  await socket.persist(signal, async () => {
    for (;;) {
      const { rows } = await socket.read('SELECT "position" FROM weir.objects WHERE name = $1', signal, [
        name,
      ]);
      // Each step has at least one row. If that many steps are not retained, all that are can be read.
      let outcome = await subscribe(`AFTER ${Math.max(0, numberOf(rows[0]?.[0] ?? 0) - limit)}`);
      if (outcome instanceof Error) outcome = await subscribe("FROM START");
      if (outcome instanceof Error) throw outcome;
      if (outcome === "ended") return;
    }
  });
}
