// Every continuous query, or one with its plan.

import { findObject } from "../catalog.js";
import { select } from "../client.js";
import { address, card, el } from "../dom.js";
import { bytes, count, exactBytes, rate } from "../format.js";
import { Grid, Rich, headings } from "../grid.js";
import { planCard } from "../plan.js";
import { Rates, poll } from "../poll.js";
import { queryControls } from "../query-controls.js";
import { rejectedLink } from "./rejected.js";

/** @param {AbortSignal} signal */
function queryList(signal) {
  const grid = new Grid(
    headings(
      "Query",
      "Status",
      "#Rows in",
      "#Rate in",
      "#Rows out",
      "#Rate out",
      "#Late",
      "#Bad rows",
      "#State",
      "#Limit",
      "Waits for",
      "~Error",
    ),
    "No continuous query is running. CREATE MATERIALIZED VIEW starts one.",
  );
  const [trouble, rates] = [el("div"), new Rates()];
  poll(signal, trouble, async () => {
    const queries = await select("SELECT * FROM weir.queries ORDER BY name", signal);
    grid.show(
      queries.map((row) => [
        new Rich(row.name, address("queries", row.name)),
        new Rich(row.status),
        count(row.rows_in),
        rate(rates.of(`in ${row.name}`, row.rows_in)),
        count(row.rows_out),
        rate(rates.of(`out ${row.name}`, row.rows_out)),
        rejectedLink(row.late_rows, row.name, "late"),
        rejectedLink(row.error_rows, row.name, "error"),
        bytes(row.state_bytes),
        row.memory_limit === null ? "none" : exactBytes(Number(row.memory_limit)),
        row.waiting_for ? new Rich(row.waiting_for, address("catalog", row.waiting_for)) : "",
        row.error ?? "",
      ]),
    );
  });
  return card("Continuous queries", trouble, grid.element);
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string} name
 */
export async function queriesPage(root, signal, name = "") {
  if (name) root.append(queryControls(await findObject(name, signal), signal), planCard(name, signal));
  else root.append(queryList(signal));
}
