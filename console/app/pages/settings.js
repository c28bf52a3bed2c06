// The server's settings, and for a superuser the controls of the scheduler and of memory.

import { select } from "../client.js";
import { actionButton, card, el, fieldForm, message } from "../dom.js";
import { Grid, headings } from "../grid.js";
import { poll } from "../poll.js";
import { role } from "../session.js";
import { quoteText } from "../sql.js";
import { attempt, command } from "../writes.js";

const POLICIES = ["greedy", "chain", "fifo", "round_robin"];
const CONTROLS = {
  scheduler: "The policy that chooses among a query's operators.",
  quantum: "A query's turn, in rows or as a time, such as 2 ms.",
  batch_rows: "The most rows that an operator takes at once.",
  memory_limit: "What all queries and tables may hold. A query's own limit is on its page.",
};
const PERIOD_MS = 3000;

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function settingsPage(root, signal) {
  const grid = new Grid(headings("Setting", "Value", "At start"), "None.");
  const [trouble, outcome] = [el("div"), el("div")];
  /** @type {Map<string, {field: HTMLInputElement | HTMLSelectElement, known: string}>} */
  const fields = new Map();

  /** @param {string} [changed] the setting whose field is filled even if the user has typed in it */
  async function refresh(changed) {
    const settings = await select("SELECT * FROM weir.settings WHERE scope = 'server' ORDER BY name", signal);
    grid.show(settings.map((row) => [row.name, row.value, row.value_at_start]));
    for (const { name, value } of settings) {
      const control = fields.get(name);
      if (!control) continue;
      if (name === changed || control.field.value === control.known) control.field.value = value;
      control.known = value;
    }
  }

  const controls = Object.entries(CONTROLS).map(([name, meaning]) => {
    const field =
      name === "scheduler"
        ? el("select", { name }, ...POLICIES.map((policy) => new Option(policy)))
        : el("input", { name, required: "" });
    fields.set(name, { field, known: field.value });
    const alter = (/** @type {string} */ change) =>
      attempt(outcome, async () => {
        await command(`ALTER SYSTEM ${change}`);
        if (signal.aborted) return;
        await refresh(name);
        return [message({ message: `${name} is now ${field.value}.` }, "success")];
      });
    const form = fieldForm(name, field, (value) => alter(`SET ${name} = ${quoteText(value)}`));
    form.append(
      actionButton("Reset", () => alter(`RESET ${name}`)),
      el("span", { class: "summary" }, meaning),
    );
    return form;
  });

  await refresh();
  if (role.is_superuser) root.append(card("Scheduler and memory", ...controls, outcome));
  root.append(card("The server's settings", trouble, grid.element));
  poll(signal, trouble, refresh, PERIOD_MS);
}
