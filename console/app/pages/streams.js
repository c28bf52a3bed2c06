// Each stream's rate and watermark, the queries that wait for it, and the state and the losses of connectors.

import { select } from "../client.js";
import { actionButton, address, card, el, message } from "../dom.js";
import { bytes, count, rate } from "../format.js";
import { Grid, Rich, headings } from "../grid.js";
import { Rates, poll } from "../poll.js";
import { mayAlter } from "../session.js";
import { attempt, command } from "../writes.js";
import { rejectedLink } from "./rejected.js";

const LOSSES =
  "SELECT l.*, o.owner FROM weir.losses l JOIN weir.objects o ON o.name = l.object ORDER BY l.id";

/** The notes of rows that a connector has lost for good. They stay until someone clears them. */
class Losses {
  #list = el("div");
  #outcome = el("div");
  #shown = "";
  element = card("Lost rows", this.#list, this.#outcome);

  constructor() {
    this.element.hidden = true;
  }

  /** @param {Fields[]} losses */
  show(losses) {
    this.element.hidden = losses.length === 0;
    if (JSON.stringify(losses) === this.#shown) return;
    this.#shown = JSON.stringify(losses);
    const notes = losses.map(({ id, object, owner, noted_at, detail }) => {
      const note = message({ message: `${object}: ${detail}`, hint: `Noted at ${noted_at}.` });
      const clear = () =>
        attempt(this.#outcome, async () => void (await command(`DELETE FROM weir.losses WHERE id = ${id}`)));
      if (mayAlter({ owner })) note.prepend(actionButton("Clear", clear, { class: "dismiss" }));
      return note;
    });
    this.#list.replaceChildren(...notes);
  }
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function streamsPage(root, signal) {
  const streams = new Grid(
    headings(
      "Stream",
      "#Rows",
      "#Rate",
      "#Late",
      "#Bad rows",
      "#History",
      "Watermark",
      "~Queries that wait for it",
    ),
    "There are no streams.",
  );
  const connectors = new Grid(
    headings("Object", "Connector", "Status", "#Lag", "#Bad rows", "#Losses", "~Error"),
    "No connector reaches another system.",
  );
  const [trouble, rates, losses] = [el("div"), new Rates(), new Losses()];
  root.append(
    losses.element,
    card("Streams and watermarks", trouble, streams.element),
    card("Connectors", connectors.element),
  );

  poll(signal, trouble, async () => {
    const read = (/** @type {string} */ table) => select(`SELECT * FROM weir.${table} ORDER BY name`, signal);
    const [lossRows, queries, streamRows, connectorRows] = await Promise.all([
      select(LOSSES, signal),
      ...["queries", "streams", "connectors"].map(read),
    ]);
    losses.show(lossRows);
    streams.show(
      streamRows.map((row) => [
        new Rich(row.name, address("catalog", row.name)),
        count(row.rows),
        rate(rates.of(row.name, row.rows)),
        count(row.late_rows),
        rejectedLink(row.error_rows, row.name, ""),
        bytes(row.history_bytes),
        row.watermark ?? "–",
        queries.flatMap(({ name, waiting_for }) => (waiting_for === row.name ? [name] : [])).join(", "),
      ]),
    );
    connectors.show(
      connectorRows.map((row) => [
        new Rich(row.name, address("catalog", row.name)),
        row.connector,
        new Rich(row.status),
        count(row.lag),
        rejectedLink(row.error_rows, row.name, ""),
        count(row.losses),
        row.error ?? "",
      ]),
    );
  });
}
