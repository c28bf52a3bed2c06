// A result that follows a stream, table or view. It asks often for the object's status and position, which costs
// the server next to nothing, and reads the rows again when the position has moved.

import { columnsOf, definitionOf, noSuchObject, sqlNameOf } from "../catalog.js";
import { call, connection, select } from "../client.js";
import { button, el, setMessage, setState, setText } from "../dom.js";
import { rate, rowCount } from "../format.js";
import { orderOf } from "../order-by.js";
import { Rates, poll } from "../poll.js";
import { problemOf } from "../problem.js";
import { statementsOf } from "../sql.js";
import { ResultView, defaultLayout, pageSize } from "./view.js";

const POLL_MS = 250;
const RATE_MS = 1000;
/** After a read, the pause is this many times as long as the read took, so a large object is read less often. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 10_000;
/** Rows also change with no step: retention drops them, and a plain view has no steps of its own. */
const IDLE_REST_FACTOR = 50;
const SHORTEST_IDLE_REST_MS = 1000;
/** A read that takes longer is waiting for a view that lags, or going through many rows. */
const LATE_MS = 5000;

const STATUS = `
  SELECT o.kind, o.is_stream, o."position", s."rows", q.status, q.error, q.waiting_for,
         c.status AS connector_status, c.error AS connector_error
  FROM weir.objects o LEFT JOIN weir.streams s ON s.name = o.name LEFT JOIN weir.queries q ON q.name = o.name
  LEFT JOIN weir.connectors c ON c.name = o.name WHERE o.name = $1`;

/**
 * An object's state in a word, and the reason if its rows do not follow its input.
 * @param {Fields | undefined} object
 * @returns {[state: string, reason: string | null]}
 */
function stateOf(object) {
  if (!object) return ["dropped", "It has been dropped. If it is created again, its rows will appear here."];
  const { status, error, connector_status, connector_error } = object;
  if (status === "paused")
    return [status, "It is paused, so these rows leave out the input that has come since."];
  if (status && status !== "running") return [status, error];
  if (connector_status && connector_status !== "running") return [connector_status, connector_error];
  return ["live", null];
}

/**
 * The order in which an object's rows are listed, and a warning if that cannot be the one that its query asks for.
 * @param {Fields} object
 * @param {string} definition of a view, and otherwise empty
 * @param {Column[]} columns
 * @returns {Pick<ObjectSource, "orderBy" | "isNewestFirst"> & {unsorted: Problem | null}}
 */
function listingOf({ kind, is_stream }, definition, columns) {
  const create = statementsOf(definition).find(({ words }) => /^create$/i.test(words[0]));
  const keys = create ? orderOf(definition, create, columns).keys : [];
  // The server keeps the order of a plain view by itself.
  if (keys.length && kind === "view") return { orderBy: "", isNewestFirst: false, unsorted: null };
  const missing = keys.find(({ column }) => column < 0);
  if (keys.length && !missing) {
    const orderBy = `ORDER BY ${keys.map(({ column, direction }) => `${column + 1} ${direction}`).join(", ")}`;
    return { orderBy, isNewestFirst: false, unsorted: null };
  }
  const unsorted = missing && {
    message: `The view does not keep ${missing.text}, so its rows cannot be listed in that order.`,
    hint: "Add it to the view's columns.",
  };
  // By its first column, a row keeps its place when it is updated.
  return { orderBy: is_stream ? "" : "ORDER BY 1", isNewestFirst: is_stream, unsorted: unsorted ?? null };
}

/** What is being watched and how, in a form that can be stored. `shape` tells which columns `layout` is for. */
/** @typedef {{name: string, shape?: string, layout?: Layout}} Watch */

export class LiveResult {
  element = el("div", { class: "live" });
  #badge = el("span", { class: "badge" });
  #toggle = button("Stop", () => (this.#following.signal.aborted ? this.#start() : this.#stop()));
  /** Each activity has its own place for what goes wrong, so that one does not clear the message of another. */
  #trouble = { check: el("div"), read: el("div"), tail: el("div"), order: el("div") };
  /** @type {ResultView | null} */
  #view = null;
  /** @type {Fields | undefined} the latest answer to STATUS */
  #object;
  /** @type {ObjectSource} */
  #source;
  /** @type {Row[] | null} a stream's latest rows, once its subscription has begun */
  #tail = null;
  #following = new AbortController();
  #viewLifetime = new AbortController();
  /** @type {AbortController | null} */
  #tailing = null;
  #lastRead = { version: "", startMs: 0, endMs: 0, isUnderWay: false };
  #pace = { text: "", atMs: 0, rates: new Rates() };
  #watch;
  #onChange;

  /**
   * @param {Watch} watch which changes as the user sorts or charts the rows
   * @param {AbortSignal} signal
   * @param {() => void} [onChange] is called when `watch` has changed
   */
  constructor(watch, signal, onChange = () => {}) {
    this.#watch = watch;
    this.#onChange = onChange;
    this.#source = { sqlName: "", columns: [], orderBy: "", isNewestFirst: false };
    this.element.append(...Object.values(this.#trouble));
    connection.addEventListener("change", () => this.#showState(), { signal });
    signal.addEventListener("abort", () => {
      this.#stop();
      this.#viewLifetime.abort();
    });
    if (!signal.aborted) this.#start();
  }

  #start() {
    const { signal } = (this.#following = new AbortController());
    this.#lastRead = { version: "", startMs: 0, endMs: 0, isUnderWay: false };
    poll(signal, this.#trouble.check, () => this.#check(signal), POLL_MS);
  }

  #stop() {
    this.#following.abort();
    this.#stopTail();
    this.#showState();
  }

  /** A finite file is a stream too, but it has neither steps nor a count. */
  get #hasTail() {
    return this.#object?.kind === "stream" && this.#object.rows !== null;
  }

  /** @param {AbortSignal} signal */
  async #check(signal) {
    [this.#object] = await select(STATUS, signal, this.#watch.name);
    const last = this.#lastRead;
    const version = JSON.stringify([this.#object?.position, this.#object?.status]);
    const [restMs, costMs] = [performance.now() - last.endMs, last.endMs - last.startMs];
    const neededRestMs =
      version !== last.version || this.#view?.isSampling
        ? Math.min(REST_FACTOR * costMs, LONGEST_REST_MS)
        : Math.max(IDLE_REST_FACTOR * costMs, SHORTEST_IDLE_REST_MS);
    if (!this.#object) this.#forget();
    else if (!last.isUnderWay && !this.#view?.isLoading && restMs >= neededRestMs)
      this.#read(version, signal);
    this.#showState();
    this.#showArrivals();
  }

  /**
   * It is not awaited, so that the status stays fresh while a read waits for a view that lags.
   * @param {string} version
   * @param {AbortSignal} signal
   */
  async #read(version, signal) {
    const read = (this.#lastRead = { version, startMs: performance.now(), endMs: 0, isUnderWay: true });
    const reconnections = new AbortController();
    // The time that a read waits for the server to come back says nothing of its cost.
    connection.addEventListener("change", () => (read.startMs = performance.now()), {
      signal: reconnections.signal,
    });
    try {
      await this.#describe(signal);
      if (this.#hasTail && !this.#tailing) this.#followTail();
      await this.#view?.refresh();
      setMessage(this.#trouble.read, null);
    } catch (error) {
      if (!signal.aborted) setMessage(this.#trouble.read, problemOf(error));
    }
    reconnections.abort();
    Object.assign(read, { endMs: performance.now(), isUnderWay: false });
  }

  /**
   * Learns the object's columns and order, either of which may have changed since the last read.
   * @param {AbortSignal} signal
   */
  async #describe(signal) {
    const { name } = this.#watch;
    const isView = this.#object?.kind.endsWith("view");
    const [sqlName, columns, definition] = await Promise.all([
      sqlNameOf(name, signal),
      columnsOf(name, signal),
      isView ? definitionOf(name, signal) : "",
    ]);
    const { unsorted, ...listing } = listingOf(this.#object ?? {}, definition, columns);
    this.#source = { sqlName, columns, ...listing };
    setMessage(this.#trouble.order, unsorted, "warning");
    const shape = JSON.stringify([this.#hasTail, columns.map(({ name, type }) => [name, type])]);
    if (this.#view && shape === this.#watch.shape) return;
    const layout = (shape === this.#watch.shape && this.#watch.layout) || defaultLayout();
    Object.assign(this.#watch, { shape, layout });
    this.#onChange();
    this.#build(layout);
  }

  /** @param {Layout} layout */
  #build(layout) {
    this.#stopTail();
    this.#tail = null;
    this.#viewLifetime.abort();
    this.#viewLifetime = new AbortController();
    /** @type {ResultView} */
    const view = (this.#view = new ResultView({
      title: this.#watch.name,
      columns: this.#source.columns,
      source: () => this.#source,
      layout,
      signal: this.#viewLifetime.signal,
      onLayout: this.#onChange,
      onTotal: (total) => this.#hasTail || setText(view.summary, rowCount(total)),
      latest: this.#hasTail ? () => this.#latest() : undefined,
    }));
    view.summary.before(this.#badge);
    view.tools.append(this.#toggle);
    view.notes.before(...Object.values(this.#trouble));
    this.element.replaceChildren(view.element);
    this.#showState();
  }

  /** The object is gone, so none of its rows are true, and one of the same name starts afresh. */
  #forget() {
    this.#stopTail();
    this.#tail = null;
    this.#lastRead.version = "";
    setMessage(this.#trouble.read, this.#view ? null : noSuchObject(this.#watch.name));
    if (this.#view) setText(this.#view.summary, "");
  }

  /** @returns {Page | null} */
  #latest() {
    const rows = this.#tail;
    return (
      rows && {
        rows,
        offset: 0,
        reachable: rows.length,
        total: Math.max(this.#object?.rows ?? 0, rows.length),
      }
    );
  }

  async #followTail() {
    const tailing = (this.#tailing = new AbortController());
    const onProgress = (/** @type {Row[]} */ rows) => {
      this.#tail = rows;
      setMessage(this.#trouble.tail, null);
      this.#showArrivals();
      if (this.#watch.layout?.tab === "table" && !this.#watch.layout.order) this.#view?.refresh();
    };
    try {
      const { sqlName, columns } = this.#source;
      const stream = { name: this.#watch.name, sqlName, limit: pageSize(columns) };
      await call("tail", stream, { signal: tailing.signal, onProgress });
    } catch (error) {
      if (tailing.signal.aborted) return;
      setMessage(this.#trouble.tail, problemOf(error));
      this.#tailing = null; // the next read tries again
    }
  }

  #stopTail() {
    setMessage(this.#trouble.tail, null);
    this.#tailing?.abort();
    this.#tailing = null;
  }

  #showArrivals() {
    if (!this.#view || !this.#hasTail) return;
    const total = this.#latest()?.total ?? this.#object?.rows;
    const pace = this.#pace;
    if (performance.now() - pace.atMs >= RATE_MS) {
      const perSecond = pace.rates.of("rows", total);
      [pace.text, pace.atMs] = [perSecond ? ` · ${rate(perSecond)}` : "", performance.now()];
    }
    setText(this.#view.summary, rowCount(total) + pace.text);
  }

  #showState() {
    const view = this.#view;
    if (!view) return;
    const isStopped = this.#following.signal.aborted;
    const isLate = this.#lastRead.isUnderWay && performance.now() - this.#lastRead.startMs > LATE_MS;
    let [state, reason] = stateOf(this.#object);
    if (isStopped) [state, reason] = ["stopped", null];
    else if (connection.state !== "connected") [state, reason] = ["cut off", null];
    else if (isLate && state === "live")
      [state, reason] = ["behind", "The server is still working on newer rows."];
    setState(this.#badge, state);
    setText(this.#toggle, isStopped ? "Watch again" : "Stop");
    // A view that has failed refuses to be read, with the same words.
    const isShownByRead = view.element.classList.contains("unreadable") && reason === this.#object?.error;
    setMessage(view.notes, reason && !isShownByRead ? { message: reason } : null, "warning");
    view.element.classList.toggle("dropped", !this.#object);
    const awaited = this.#object?.waiting_for;
    view.setEmptyText(awaited ? `No rows yet. It waits for the watermark of ${awaited}.` : "No rows yet.");
    if (this.#hasTail && this.#object?.rows > 0)
      view.setEmptyText("Its earlier rows are not retained. New ones will appear here.");
  }
}
