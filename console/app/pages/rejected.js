// The rows that were left out, and why.

import { select } from "../client.js";
import { address, el, labelled, setText } from "../dom.js";
import { count, rowCount } from "../format.js";
import { Grid, Pager, Rich, headings } from "../grid.js";
import { poll } from "../poll.js";

const REASONS = ["late", "malformed", "future", "error"];
const PAGE_ROWS = 50;
const LONGEST_ROW = 10_000;
// Each read goes through up to 100,000 rows.
const PERIOD_MS = 3000;
const TOTALS =
  "SELECT object, reason, count(*) AS n, max(rowtime) AS newest FROM weir.rejected GROUP BY 1, 2 ORDER BY 1";
const MATCHING = "FROM weir.rejected WHERE $1 IN ('', object) AND $2 IN ('', reason) AND rowtime <= $3";

let mayRead = false;

/** Finds out whether the role may read the rejected rows, so that nothing leads it to a page that it cannot use. */
export async function checkAccessToRejected() {
  const probe = select("SELECT 1 FROM weir.rejected LIMIT 0", new AbortController().signal);
  mayRead = (await probe.catch(() => null)) !== null;
  return mayRead;
}

/**
 * A count of rows that were left out, which leads to those rows.
 * @param {number | null} rows
 * @param {string} object
 * @param {string} reason
 */
export const rejectedLink = (rows, object, reason) =>
  rows && mayRead ? new Rich(count(rows), address("rejected", reason, object)) : count(rows);

/**
 * Offers some values with their counts. Its options are changed in place, so that an open list stays open.
 * @param {HTMLSelectElement} picker
 * @param {string[]} values
 * @param {string} chosen
 * @param {(value: string) => number} countOf
 */
function offer(picker, values, chosen, countOf) {
  const all = ["", ...new Set([...values, chosen].filter(Boolean))];
  if (JSON.stringify(all) !== JSON.stringify([...picker.options].map(({ value }) => value)))
    picker.replaceChildren(...all.map((value) => new Option("", value, false, value === chosen)));
  all.forEach((value, i) => setText(picker.options[i], `${value || "Any"} (${count(countOf(value))})`));
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string} reason
 * @param {string} object
 */
export function rejectedPage(root, signal, reason = "", object = "") {
  const grid = new Grid(headings("When", "Object", "Reason", "~Detail", "Row"), "No row has been left out.");
  const [objects, reasons] = [el("select", { name: "object" }), el("select", { name: "reason" })];
  const [summary, trouble] = [el("span", { class: "summary" }), el("div")];
  let offset = 0;
  /** Past the first page, rows that come later are left out, since they would push the others along. */
  let until = "";
  let reading = new AbortController();
  const pager = new Pager(PAGE_ROWS, (target) => restart(target));

  /** @param {AbortSignal} signal */
  async function refresh(signal) {
    const totals = await select(TOTALS, signal);
    /** @type {(object: string, reason: string) => number} */
    const countOf = (object, reason) =>
      totals
        .filter((row) => ["", row.object].includes(object) && ["", row.reason].includes(reason))
        .reduce((sum, row) => sum + row.n, 0);
    offer(
      objects,
      totals.map((row) => row.object),
      object,
      (value) => countOf(value, reason),
    );
    offer(reasons, REASONS, reason, (value) => countOf(object, value));
    setText(summary, rowCount(countOf(object, reason)));

    if (offset === 0)
      until =
        totals
          .map((row) => row.newest)
          .sort()
          .at(-1) ?? "1970-01-01";
    const filter = [object, reason, until];
    const [{ total }] = await select(`SELECT count(*) AS total ${MATCHING}`, signal, ...filter);
    if (offset >= total) offset = 0;
    // The stream is in the order of arrival, which sorting by time would lose among the rows of one instant.
    const start = Math.max(0, total - offset - PAGE_ROWS);
    const columns = `rowtime AS at, object, reason, left(detail, ${LONGEST_ROW}) AS detail, left(raw, ${LONGEST_ROW}) AS raw`;
    const found = await select(
      `SELECT ${columns} ${MATCHING} LIMIT ${total - offset - start} OFFSET ${start}`,
      signal,
      ...filter,
    );
    const rows = found
      .reverse()
      .map((row) => [row.at.replace(/\.\d+/, ""), row.object, new Rich(row.reason), row.detail, row.raw]);
    grid.setEmptyText(
      totals.length ? "No row that was left out fits this choice." : "No row has been left out.",
    );
    grid.show(rows);
    pager.show({ rows, offset, reachable: total, total });
  }

  /** @param {number} target the offset to show */
  function restart(target) {
    offset = target;
    reading.abort();
    const mine = (reading = new AbortController()).signal;
    poll(mine, trouble, () => refresh(mine), PERIOD_MS);
  }

  const tools = el("div", { class: "tools" }, labelled("Object", objects), labelled("Reason", reasons));
  tools.addEventListener("change", () => {
    [object, reason] = [objects.value, reasons.value];
    history.replaceState(null, "", address("rejected", reason, object));
    restart(0);
  });
  const header = el("header", {}, el("h2", {}, "Rejected rows"), summary, tools);
  root.append(el("section", { class: "card" }, header, trouble, grid.element, pager.element));
  signal.addEventListener("abort", () => reading.abort());
  restart(0);
}
