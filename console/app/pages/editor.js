// Runs SQL, and shows its result: once for a query, and live for what a script creates or subscribes to.

import { listObjects, listSchemas, queryNamed } from "../catalog.js";
import { call } from "../client.js";
import { actionButton, address, announce, button, el, message, setText } from "../dom.js";
import { Editor } from "../editor.js";
import { describeEffects } from "../effects.js";
import { count, counted } from "../format.js";
import { keep, remember, showHistory } from "../history.js";
import { orderOf } from "../order-by.js";
import { planCard } from "../plan.js";
import { CANCELLED } from "../problem.js";
import { LiveResult } from "../result/live.js";
import { ScriptResult } from "../result/script-result.js";
import { role } from "../session.js";
import { endingOf, onlyReads, statementsOf } from "../sql.js";
import { guarded } from "../writes.js";

const EXAMPLE = `-- Made-up trades, and each symbol's figures over the last ten seconds.
CREATE STREAM IF NOT EXISTS trades (symbol TEXT, price INT, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts)
WITH (connector = 'datagen', rows_per_second = 50, symbol.values = 'ACME,BOLT,COGS,DYNE', price.max = 200);

CREATE MATERIALIZED VIEW IF NOT EXISTS prices AS
SELECT symbol, count(*) AS trades, round(avg(price)) AS mean, max(price) AS high
FROM trades [RANGE 10 SECONDS] GROUP BY symbol;
`;
const MOST_NOTICES = 10;

/** @typedef {{text: string, offset: number}} Script what is run, and where it stands in the editor */

/** It outlives a visit to another page, so a script runs on and its result is still there afterwards. */
class Workspace {
  #messages = el("div");
  #output = el("div", { class: "split" });
  #status = el("span", { class: "summary", id: "status", role: "status" });
  #runButton = actionButton("Run", () => this.#run(), { class: "primary" });
  #cancelButton = button("Cancel", () => this.#cancel(), { hidden: "" });
  /** @type {AbortController | null} while a script runs */
  #running = null;
  /** Ends the work behind what `#output` shows. */
  #shown = new AbortController();
  /** @type {ScriptResult | null} */
  #result = null;
  /** @type {import("../result/live.js").Watch | null} */
  #watched = JSON.parse(sessionStorage.getItem("watched") ?? "null");
  #editor;

  /** @param {HTMLElement} root */
  constructor(root) {
    const frame = el("div", { class: "editor" });
    const keys = el("span", { class: "summary keys" }, "Ctrl-Enter runs the selection, or everything");
    const history = button("History", () => showHistory(role.user, (text) => this.#editor.replace(text)));
    const tools = el("div", { class: "tools" }, keys, history);
    const bar = el("div", { class: "bar" }, this.#runButton, this.#cancelButton, this.#status, tools);
    this.parts = [el("section", { class: "card" }, frame, bar, this.#messages), this.#output];
    root.append(...this.parts);
    // Kept for the tab only, since a script may hold a password.
    this.#editor = new Editor(frame, sessionStorage.getItem("script") ?? EXAMPLE, {
      onRun: () => this.#run(),
      onChange: (text) => keep(sessionStorage, "script", text),
    });
  }

  /**
   * @param {AbortSignal} signal aborts when the user leaves the page
   * @param {string} linked the object to watch, if the address names one
   */
  enter(signal, linked) {
    this.#editor.remeasure();
    this.#learnNames();
    signal.addEventListener("abort", () => this.#watched && this.#shown.abort());
    if (linked && linked !== this.#watched?.name) this.#watch({ name: linked });
    else if (this.#watched) this.#watch(this.#watched);
  }

  /** @param {import("../result/live.js").Watch | null} watched what is to be shown next, if it is live */
  #newOutput(watched) {
    this.#shown.abort();
    this.#shown = new AbortController();
    this.#result = null;
    this.#watched = watched;
    this.#saveWatched();
    this.#output.replaceChildren();
    // A reload must not go back to an object that a link once named.
    const isLinked = this.#output.isConnected && location.hash.startsWith(address("editor", ""));
    if (isLinked && location.hash !== address("editor", watched?.name ?? ""))
      history.replaceState(null, "", address("editor"));
    return this.#shown.signal;
  }

  #saveWatched() {
    keep(sessionStorage, "watched", JSON.stringify(this.#watched));
  }

  /** @param {import("../result/live.js").Watch} watched */
  async #watch(watched) {
    const signal = this.#newOutput(watched);
    if (!this.#output.isConnected) return; // it begins when the user comes back
    this.#output.append(new LiveResult(watched, signal, () => this.#saveWatched()).element);
    // The live result reports whatever is wrong with the object.
    if (await queryNamed(watched.name, signal).catch(() => null))
      this.#output.append(planCard(watched.name, signal));
  }

  // Completion can do without the names, and a run will report whatever is wrong.
  async #learnNames() {
    const { signal } = new AbortController();
    const objects = await listObjects(signal).catch(() => []);
    this.#editor.names = objects.map(({ name }) => name);
    if (objects.some(({ name }) => name.includes(".")))
      this.#editor.schemas = await listSchemas(signal).catch(() => []);
  }

  /**
   * Makes a view of a script's last query, in the editor, where the user sees what is created.
   * @param {Script} script
   * @param {import("../sql.js").Statement[]} statements
   * @param {Column[]} columns of its result
   */
  async #keepLive(script, statements, columns) {
    await this.#learnNames();
    const editor = this.#editor;
    if (!editor.holds(script)) return setText(this.#status, "The query has changed. Run it again first.");
    let number = 1;
    while (editor.names.includes(`live_${number}`)) number += 1;
    const prefix = `CREATE MATERIALIZED VIEW live_${number} AS\n`;
    const query = statements[statements.length - 1];
    // The view can be listed in the query's order only if it keeps what that order goes by.
    const { keys, selectListEnd } = orderOf(script.text, query, columns);
    const added = keys
      .map(({ column, text }, i) => (column < 0 ? `, ${text} AS sort_key_${i + 1}` : ""))
      .join("");
    editor.insert(script.offset + selectListEnd, added);
    editor.insert(script.offset + query.starts[0], prefix);
    // A SET just before the query, as of the time zone, is part of its meaning.
    let first = statements.length - 1;
    while (/^set$/i.test(statements[first - 1]?.words[0])) first -= 1;
    editor.select(
      script.offset + statements[first].starts[0],
      script.offset + prefix.length + added.length + script.text.length,
    );
    await this.#run();
  }

  #cancel() {
    this.#running?.abort();
    setText(this.#status, "Cancelling…");
  }

  /** @param {AbortController | null} running */
  #setRunning(running) {
    this.#running = running;
    if (!running && document.activeElement === this.#cancelButton) this.#runButton.focus();
    this.#runButton.ariaBusy = String(running !== null);
    this.#cancelButton.hidden = !running;
    document.body.classList.toggle("script-running", running !== null);
  }

  async #run() {
    if (this.#running) return;
    const script = this.#editor.script();
    const statements = statementsOf(script.text);
    const ending = endingOf(statements);
    remember(role.user, script.text);
    // A live result outlives a statement that has no output, so that an INSERT is seen to change it.
    if (!this.#watched) this.#newOutput(null);
    this.#editor.clearError();
    this.#messages.replaceChildren();
    setText(this.#status, "Running…");

    // The live result makes its own subscription, so only what comes before that is run.
    const sent = ending.kind === "subscribe" ? statements.slice(0, -1) : statements;
    const sql = ending.kind === "subscribe" ? script.text.slice(0, ending.start) : script.text;
    const started = performance.now();
    const { problem, completed, result } = await this.#execute(sql, sent);
    if (problem) {
      this.#reportFailure(script, problem, describeEffects(sent, completed, problem.isUnanswered ?? false));
    } else {
      const tag = completed.at(-1)?.tag;
      setText(this.#status, tag ? `${tag} · ${count(Math.round(performance.now() - started))} ms` : "");
      if (ending.kind === "subscribe" || ending.kind === "create") this.#watch({ name: ending.name });
      else if (result && ending.kind === "select") {
        const title = "Makes a materialized view of the query, which runs until you drop it";
        this.#result?.view.tools.prepend(
          actionButton("Keep live", () => this.#keepLive(script, statements, result.columns), { title }),
        );
      }
    }
    this.#learnNames();
  }

  /**
   * @param {string} sql
   * @param {import("../sql.js").Statement[]} statements
   */
  async #execute(sql, statements) {
    /** @type {Progress & {problem?: Problem | null}} */
    let progress = { completed: [], notices: [], result: null };
    if (!statements.length) return progress;
    const running = new AbortController();
    this.#setRunning(running);
    const onProgress = (/** @type {Progress} */ latest) => {
      progress = latest;
      const place = Math.min(latest.completed.length + 1, statements.length);
      if (statements.length > 1 && !running.signal.aborted)
        setText(this.#status, `Running statement ${count(place)} of ${count(statements.length)}…`);
      if (latest.result && !latest.result.hasEnded) this.#showResult(latest.result, true);
    };
    const interrupted = () =>
      `The page was closed while a script was running, which stopped it. ${describeEffects(statements, progress.completed, true)}`;
    const run = call("runScript", { sql }, { cancel: running.signal, onProgress });
    progress = await (statements.every(onlyReads) ? run : guarded(interrupted, run));
    await this.#showResult(progress.result, false);
    const { notices } = progress;
    this.#messages.append(...notices.slice(0, MOST_NOTICES).map((notice) => message(notice, "notice")));
    if (notices.length > MOST_NOTICES)
      this.#messages.append(
        message({ message: `And ${counted(notices.length - MOST_NOTICES, "more notice")}.` }, "notice"),
      );
    this.#setRunning(null);
    return progress;
  }

  /**
   * @param {Progress["result"]} result
   * @param {boolean} isRunning
   */
  async #showResult(result, isRunning) {
    if (!result) return void (this.#result && this.#newOutput(null));
    if (this.#result?.statement !== result.statement) {
      const shown = new ScriptResult(result, this.#newOutput(null));
      this.#output.append(shown.view.element);
      this.#result = shown;
    }
    await this.#result.update(result, isRunning);
  }

  /**
   * @param {Script} script
   * @param {Problem} problem
   * @param {string} effects
   */
  #reportFailure(script, problem, effects) {
    const isCancelled = problem.code === CANCELLED && this.#status.textContent === "Cancelling…";
    const word = isCancelled ? "Cancelled" : problem.isUnanswered ? "Cut off" : "Failed";
    setText(this.#status, word);
    if (!isCancelled && !this.#editor.markError(script, problem)) this.#messages.append(message(problem));
    if (effects) this.#messages.append(message({ message: effects }, "warning"));
    if (!this.#output.isConnected)
      announce(
        message({
          ...problem,
          message: `The editor's script has stopped: ${problem.message}`,
          detail: effects,
        }),
      );
  }
}

/** @type {Workspace | null} */
let workspace = null;

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string} linked The object to watch, if the address names one.
 */
export function editorPage(root, signal, linked = "") {
  if (workspace) root.append(...workspace.parts);
  else workspace = new Workspace(root);
  workspace.enter(signal, linked);
}
