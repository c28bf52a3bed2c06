// A continuous query's status and figures, and the means to pause it or limit its memory.

import { queryNamed, sqlNameOf } from "./catalog.js";
import { select } from "./client.js";
import {
  actionButton,
  address,
  el,
  fieldForm,
  message,
  setEnabled,
  setMessage,
  setState,
  setText,
} from "./dom.js";
import { bytes, count, exactBytes, rate } from "./format.js";
import { Rates, poll } from "./poll.js";
import { mayAlter } from "./session.js";
import { quoteText } from "./sql.js";
import { attempt, command } from "./writes.js";

const FIGURES = ["Rows in", "Rows out", "Late rows", "Bad rows", "Shed rows", "State", "Memory limit"];

/**
 * @param {string} stream
 * @param {AbortSignal} signal
 */
async function watermarkOf(stream, signal) {
  const [row] = await select("SELECT watermark FROM weir.streams WHERE name = $1", signal, stream);
  if (!row) return ".";
  return row.watermark ? `, which is at ${row.watermark}.` : ", which has none yet.";
}

/** @param {Fields} query */
const limitOf = ({ memory_limit }) => (memory_limit === null ? "none" : exactBytes(Number(memory_limit)));

/**
 * @param {CatalogEntry} object
 * @param {AbortSignal} signal
 */
export function queryControls(object, signal) {
  const { name, kind } = object;
  const [trouble, outcome, failure] = [el("div"), el("div"), el("div")];
  const badge = el("span", { class: "badge" });
  const figures = FIGURES.map(() => el("dd"));
  const [awaited, watermark] = [el("a"), el("span")];
  const waiting = el(
    "p",
    { class: "waits", hidden: "" },
    "Waiting for the watermark of ",
    awaited,
    watermark,
  );
  const rates = new Rates();

  const pause = actionButton("Pause", () =>
    attempt(outcome, async () => {
      const resumes = badge.dataset.state === "paused";
      await command(`${resumes ? "RESUME" : "PAUSE"} ${await sqlNameOf(name, signal)}`);
      if (!signal.aborted) await refresh();
      if (!resumes || signal.aborted || badge.dataset.state !== "paused") return;
      return [
        message({ message: "It stays paused for as long as a query that it reads is paused." }, "warning"),
      ];
    }),
  );
  const limit = el("input", { name: "memory_limit", placeholder: "1.5 GiB, or none", size: "14" });
  const limitForm = fieldForm("Memory limit", limit, (value) =>
    attempt(outcome, async () => {
      const size = value.trim() || "none";
      // SQL would take it for a number of bytes, which would fail the query at once.
      if (/^[\d.]+$/.test(size))
        return [message({ message: `"${size}" has no unit.`, hint: "Give a size such as 64 MiB, or none." })];
      const target = await sqlNameOf(name, signal);
      await command(`ALTER ${kind} ${target} SET (memory_limit = ${quoteText(size)})`);
      if (!signal.aborted) await refresh();
      const text = /^none$/i.test(size)
        ? `${name} has no memory limit of its own.`
        : `The memory limit of ${name} is ${size}.`;
      return [message({ message: text }, "success")];
    }),
  );

  async function refresh() {
    const row = await queryNamed(name, signal);
    const status = row?.status ?? "dropped";
    setState(badge, status);
    setText(pause, status === "paused" ? "Resume" : "Pause");
    setEnabled(pause, !["failed", "finished", "dropped"].includes(status));
    setMessage(failure, row?.error ? { message: row.error } : null);
    const flow = (/** @type {string} */ field) => {
      const perSecond = rates.of(field, row?.[field]);
      return count(row?.[field]) + (perSecond ? ` · ${rate(perSecond)}` : "");
    };
    const texts = row && [
      ...["rows_in", "rows_out"].map(flow),
      ...[row.late_rows, row.error_rows, row.shed_rows].map(count),
      bytes(row.state_bytes),
      limitOf(row),
    ];
    figures.forEach((figure, i) => setText(figure, texts?.[i] ?? "–"));
    if (row?.waiting_for) {
      setText(watermark, await watermarkOf(row.waiting_for, signal));
      setText(awaited, row.waiting_for);
      awaited.href = address("catalog", row.waiting_for);
    }
    waiting.hidden = !row?.waiting_for;
  }
  poll(signal, trouble, refresh);

  const definition = el(
    "a",
    { href: address("catalog", name) },
    kind === "sink" ? "Definition" : "Definition and rows",
  );
  const tools = el("div", { class: "tools" }, definition, ...(mayAlter(object) ? [limitForm, pause] : []));
  const header = el("header", {}, el("h2", {}, name), badge, tools);
  const list = el("dl", {}, ...FIGURES.map((label, i) => el("div", {}, el("dt", {}, label), figures[i])));
  return el("section", { class: "card controls" }, header, trouble, outcome, failure, list, waiting);
}
