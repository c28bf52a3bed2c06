// A form that writes JSON or CSV rows into a stream or table.

import { select } from "./client.js";
import { actionButton, card, el, labelled, message } from "./dom.js";
import { rowCount } from "./format.js";
import { problemOf } from "./problem.js";
import { attempt, write } from "./writes.js";

const CSV = "text/csv";
/** The options that an error's hint may name, each with an example. */
const OPTIONS = { timestamp_format: "epoch_ms", date_format: "%d/%m/%Y" };
const CSV_OPTIONS = {
  delimiter: ";",
  header: "false",
  quote: "'",
  escape: "\\",
  null: "NA",
  skip_rows: "1",
  decimal_separator: ",",
};

/** @param {string} name */
const folded = (name) => name.trim().toLowerCase();

/**
 * The keys or headings that some rows have, or null if that cannot be told. The server does the real reading.
 * @param {string} format
 * @param {string} body
 * @param {Record<string, string>} options
 * @returns {string[] | null}
 */
function namesIn(format, body, { header = "true", skip_rows = "0", delimiter = ",", quote = '"' }) {
  if (format === CSV) {
    if (!/^(t|true|on|yes|1)$/i.test(header)) return null;
    const line = body
      .split("\n")
      .slice(Number(skip_rows))
      .find((text) => text.trim());
    return (
      line
        ?.split(delimiter)
        .map((name) => name.replaceAll(quote, "").trim())
        .filter(Boolean) ?? null
    );
  }
  try {
    const texts = format === "application/json" ? [body] : body.split("\n").filter((line) => line.trim());
    return [...new Set(texts.flatMap((text) => JSON.parse(text)).flatMap(Object.keys))];
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {Fields[]} columns those that can be written
 * @param {{format: string, body: string, options: Record<string, string>}} rows
 */
async function post(name, columns, { format, body, options }) {
  const given = namesIn(format, body, options);
  const isGiven = (/** @type {Fields} */ column) =>
    given?.some((key) => folded(key) === folded(column.name)) ?? true;
  // A column that the request does not name gets its default.
  const named = columns.filter((column) => isGiven(column) || !column.has_default);
  const parameters = [
    ...Object.entries(options),
    ...(named.length < columns.length ? named : []).map(({ name }) => ["column", name]),
  ];
  try {
    const request = { type: /** @type {const} */ ("post"), name, content_type: format, parameters, body };
    const doubt = `It is not known whether the rows were written to ${name}. Look before you post them again.`;
    const { completed, notices } = await write(request, doubt);
    const written = Number(completed.find(({ tag }) => tag.startsWith("COPY "))?.tag.slice(5));
    const unknown = (given ?? []).filter(
      (key) => !columns.some((column) => folded(column.name) === folded(key)),
    );
    const warnings = [...notices];
    if (unknown.length)
      warnings.push({
        message: `Ignored, since no column that can be written has the name: ${unknown.join(", ")}.`,
      });
    const summary = { message: `Wrote ${rowCount(written)} to ${name}.` };
    return [
      message(summary, warnings.length || !written ? "warning" : "success"),
      ...warnings.map((notice) => message(notice, "warning")),
    ];
  } catch (error) {
    const problem = problemOf(error);
    const detail = problem.isUnanswered
      ? problem.detail
      : `${problem.detail ?? ""}\nNo row was written to ${name}.`.trim();
    return [message({ ...problem, detail })];
  }
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function postCard(name, signal) {
  const columns = await select(
    `SELECT column_name AS name, column_default IS NOT NULL AS has_default FROM information_schema.columns
     WHERE table_schema = 'public' AND table_name = $1 AND is_generated = 'NEVER' ORDER BY ordinal_position`,
    signal,
    name,
  );
  const body = el("textarea", { rows: "3", spellcheck: "false", name: "rows", "aria-label": "Rows to post" });
  const format = el(
    "select",
    { "aria-label": "Format" },
    new Option("JSON lines", "application/x-ndjson"),
    new Option("JSON array", "application/json"),
    new Option("CSV", CSV),
  );
  const fields = Object.entries({ ...OPTIONS, ...CSV_OPTIONS }).map(([option, example]) => {
    const input = el("input", { name: option, placeholder: `such as ${example}`, spellcheck: "false" });
    return { option, input, label: labelled(option, input) };
  });
  function showFormat() {
    const object = `{${columns.map((column) => `${JSON.stringify(column.name)}: …`).join(", ")}}`;
    const header = columns.map((column) => column.name).join(",");
    body.placeholder =
      format.value === CSV ? `${header}\n…` : format.value === "application/json" ? `[${object}]` : object;
    for (const { option, label } of fields) label.hidden = option in CSV_OPTIONS && format.value !== CSV;
  }
  format.addEventListener("change", showFormat);
  showFormat();

  const outcome = el("div");
  const send = () => {
    const used = fields.filter(({ input, label }) => input.value && !label.hidden);
    // The Tab key moves the focus, so a tab is typed as \t.
    const options = Object.fromEntries(
      used.map(({ option, input }) => [option, input.value === "\\t" ? "\t" : input.value]),
    );
    return attempt(outcome, () => post(name, columns, { format: format.value, body: body.value, options }));
  };
  const options = el(
    "details",
    {},
    el("summary", {}, "Options of the format"),
    el("div", { class: "options" }, ...fields.map(({ label }) => label)),
  );
  return card(
    "Post rows",
    body,
    el("div", { class: "bar" }, actionButton("Post", send, { class: "primary" }), format),
    options,
    outcome,
  );
}
