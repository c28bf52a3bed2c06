// The SQL editor, on CodeMirror.

import { el, message } from "./dom.js";
import { quoteName, spanAt } from "./sql.js";

const KEYWORDS = `advance after all allow alter analyze and approximate as asc between by
  cascade case cast copy create cross default delete desc describe distinct drop dstream else
  emit end every except exists explain false fill filter for from full function grant group
  having if in inner insert intersect interval into is istream join key lateness left like limit
  materialized not now null offset on or order over partition pause primary qualify range
  replace reset resume returning revoke right rows rstream select session set show sink slide
  start stream subscribe system table then to true tumble unbounded union until update using
  values view watermark when where with within`.split(/\s+/);
const TYPES = `bigint boolean bytea date double int integer jsonb numeric precision real
  smallint text timestamp timestamptz varchar second seconds minute minutes hour hours day days`.split(/\s+/);

/** @param {string[]} words */
const setOf = (words) => Object.fromEntries(words.map((word) => [word, true]));

CodeMirror.defineMIME("text/x-weir", {
  ...CodeMirror.resolveMode("text/x-pgsql"),
  keywords: setOf(KEYWORDS),
  builtin: setOf(TYPES),
});

/**
 * SQL in colour, to read.
 * @param {HTMLElement} parent which must be in the page, to be measured
 * @param {string} value
 */
export function showSql(parent, value) {
  const options = { mode: "text/x-weir", theme: "weir", readOnly: true, lineWrapping: true, tabindex: -1 };
  CodeMirror(parent, { ...options, value, viewportMargin: Infinity, screenReaderLabel: "Definition" });
}

export class Editor {
  /** @type {string[]} the objects that completion offers */
  names = [];
  /** @type {string[]} Those that may stand before a dot in `names`. */
  schemas = [];
  /** @type {{clear(): void}[]} */
  #marks = [];
  #view;

  /**
   * @param {HTMLElement} parent which must be in the page, to be measured
   * @param {string} value
   * @param {{onRun(): void, onChange(text: string): void}} handlers
   */
  constructor(parent, value, { onRun, onChange }) {
    const complete = () => this.#view.showHint({ hint: () => this.#completions() });
    this.#view = CodeMirror(parent, {
      value,
      mode: "text/x-weir",
      theme: "weir",
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      autofocus: true,
      screenReaderLabel: "SQL",
      // Tab is left to the browser, so that the keyboard can leave the editor.
      extraKeys: {
        "Ctrl-Enter": onRun,
        "Cmd-Enter": onRun,
        "Ctrl-Space": complete,
        Tab: false,
        "Shift-Tab": false,
      },
    });
    this.#view.on("changes", () => {
      this.clearError();
      onChange(this.#view.getValue());
    });
  }

  /** The selection, or else everything, and where it starts. */
  script() {
    const view = this.#view;
    const [from, to] = [view.getCursor("from"), view.getCursor("to")];
    const selected = view.getRange(from, to);
    return {
      text: /** @type {string} */ (selected || view.getValue()),
      offset: /** @type {number} */ (selected ? view.indexFromPos(from) : 0),
    };
  }

  /**
   * @param {{text: string, offset: number}} script
   * @returns {boolean} whether it is still where it was
   */
  holds({ text, offset }) {
    return this.#view.getValue().startsWith(text, offset);
  }

  /**
   * Underlines the place of an error, and puts its message below that line.
   * @param {{text: string, offset: number}} script
   * @param {Problem} problem
   * @returns {boolean} whether it had a place
   */
  markError(script, problem) {
    if (!problem.position || !this.holds(script)) return false;
    const view = this.#view;
    const [from, to] = spanAt(script.text, problem.position).map((i) => view.posFromIndex(script.offset + i));
    this.#marks = [
      view.markText(from, to, { className: "mistake" }),
      view.addLineWidget(from.line, el("div", { class: "in-place" }, message(problem))),
    ];
    view.scrollIntoView(from, 80);
    return true;
  }

  clearError() {
    for (const mark of this.#marks.splice(0)) mark.clear();
  }

  /**
   * @param {number} index
   * @param {string} text
   */
  insert(index, text) {
    this.#view.replaceRange(text, this.#view.posFromIndex(index));
  }

  /**
   * Replaces all the text, in a way that Undo takes back.
   * @param {string} text
   */
  replace(text) {
    this.#view.setValue(text);
    this.#view.focus();
  }

  /** For when it has been put back into the page. */
  remeasure() {
    this.#view.refresh();
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  select(start, end) {
    this.#view.setSelection(this.#view.posFromIndex(start), this.#view.posFromIndex(end));
  }

  #completions() {
    const to = this.#view.getCursor();
    const typed = /\w*$/.exec(this.#view.getLine(to.line).slice(0, to.ch))?.[0] ?? "";
    const fits = (/** @type {string} */ word) => word.toLowerCase().startsWith(typed.toLowerCase());
    const quoted = (/** @type {string} */ name) =>
      /^[a-z_][a-z\d_]*$/.test(name) && !KEYWORDS.includes(name) ? name : quoteName(name);
    const written = (/** @type {string} */ name) => {
      const schema = this.schemas.find((known) => name.startsWith(`${known}.`));
      return schema ? `${quoted(schema)}.${quoted(name.slice(schema.length + 1))}` : quoted(name);
    };
    const words = [...KEYWORDS, ...TYPES].filter(fits).map((word) => word.toUpperCase());
    const list = [...this.names.filter(fits).map(written), ...words];
    return { list, from: CodeMirror.Pos(to.line, to.ch - typed.length), to };
  }
}
