// Reads every object's state from the system tables, and works out which of them need attention.

import { select } from "./client.js";
import { bytes, count, counted, rowCount } from "./format.js";
import { Rates } from "./poll.js";

/** Queues fill and watermarks rest all the time. It is trouble only when it has been so at this many readings. */
const LASTING_READINGS = 3;

const TABLES = {
  objects: "SELECT * FROM weir.objects ORDER BY name",
  dependencies: "SELECT * FROM weir.dependencies ORDER BY 1, 2",
  queries: "SELECT * FROM weir.queries",
  streams: "SELECT * FROM weir.streams",
  connectors: "SELECT * FROM weir.connectors",
  inboxes: 'SELECT query AS name, "rows" FROM weir.queues WHERE producer IS NULL',
};

/** @typedef {{tone: "error" | "warning", state: string, reason: string}} Trouble */
/**
 * @typedef {object} ObjectHealth
 * @property {string} name
 * @property {string} kind
 * @property {string | null} connector
 * @property {boolean} isQuery
 * @property {boolean} isStream
 * @property {string} state
 * @property {number | null} rows that it has put out; of a relation, those that it has added or removed
 * @property {number | null} perSecond
 * @property {string} holds what it keeps, in words
 * @property {Trouble | null} trouble
 */

export class HealthReader {
  #rates = new Rates();
  /** @type {Map<string, {value: unknown, readings: number}>} */
  #streaks = new Map();

  /**
   * Whether something has had the same value for a while. Call it once at each reading.
   * @param {string} key
   * @param {unknown} value
   */
  #lasts(key, value) {
    const last = this.#streaks.get(key);
    const readings = last && last.value === value ? last.readings + 1 : 1;
    this.#streaks.set(key, { value, readings });
    return readings >= LASTING_READINGS;
  }

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<{objects: ObjectHealth[], dependencies: Fields[]}>}
   */
  async read(signal) {
    const [objects, dependencies, ...figures] = await Promise.all(
      Object.values(TABLES).map((sql) => select(sql, signal)),
    );
    const [queries, streams, connectors, inboxes] = figures.map(
      (rows) => new Map(rows.map((row) => [row.name, row])),
    );
    /** @type {Map<string, string[]>} */
    const waiters = new Map();
    for (const { name, status, waiting_for } of queries.values()) {
      if (waiting_for && status !== "paused")
        waiters.set(waiting_for, [...(waiters.get(waiting_for) ?? []), name]);
    }
    const health = objects.map(({ name, kind, connector, is_stream: isStream }) => {
      const [query, stream, link] = [queries.get(name), streams.get(name), connectors.get(name)];
      const rows = query?.rows_out ?? stream?.rows ?? null;
      const trouble = this.#troubleOf(
        name,
        { query, stream, link },
        inboxes.get(name)?.rows ?? 0,
        waiters.get(name) ?? [],
      );
      return {
        name,
        kind,
        connector,
        isStream,
        isQuery: query !== undefined,
        state: trouble?.state ?? query?.status ?? link?.status ?? "",
        rows,
        perSecond: this.#rates.of(name, rows),
        holds: query
          ? `state ${bytes(query.state_bytes)}`
          : stream && rows !== null
            ? `history ${bytes(stream.history_bytes)}`
            : "",
        trouble,
      };
    });
    return { objects: health, dependencies };
  }

  /**
   * The worst that is wrong with an object.
   * @param {string} name
   * @param {Record<"query" | "stream" | "link", Fields | undefined>} rows its rows in the system tables
   * @param {number} waitingRows of input that its query has not taken
   * @param {string[]} waiters the queries that wait for its watermark
   * @returns {Trouble | null}
   */
  #troubleOf(name, { query, stream, link }, waitingRows, waiters) {
    const isStill = this.#lasts(`watermark of ${name}`, stream?.watermark);
    const queryLags = this.#lasts(`input of ${name}`, waitingRows > 0) && waitingRows > 0;
    const linkLags = this.#lasts(`lag of ${name}`, link?.lag > 0) && link?.lag > 0;
    /** @type {(state: string, reason: string) => Trouble} */
    const error = (state, reason) => ({ tone: "error", state, reason });
    /** @type {typeof error} */
    const warning = (state, reason) => ({ tone: "warning", state, reason });

    if (["failed", "failing"].includes(query?.status)) return error(query?.status, query?.error);
    if (link?.error) return error(link.status, link.error);
    if (link?.losses > 0)
      return error(
        "lost rows",
        `Its connector has ${counted(link?.losses, "note")} of lost rows, on the Streams page.`,
      );
    if (query?.status === "paused") return warning("paused", "It takes no input until it is resumed.");
    if (query?.status === "degraded") return warning("degraded", "It is trading accuracy to keep up.");
    if (queryLags) return warning("lagging", `Input is waiting for it: ${rowCount(waitingRows)}.`);
    if (linkLags) return warning("lagging", `Its connector has a lag of ${count(link?.lag)}.`);
    if (!isStill || !waiters.length) return null;
    const watermark = stream?.watermark
      ? `Its watermark stays at ${stream.watermark}`
      : "It has no watermark yet";
    return warning("holds time back", `${watermark}, which holds back ${waiters.join(", ")}.`);
  }
}
