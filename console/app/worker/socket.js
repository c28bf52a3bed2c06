// The tab's one connection to the server, which carries all its statements at once and opens again by itself.

import { SIGN_IN_NEEDED, ServerError, problemOf } from "../problem.js";
import { parseExact } from "./json.js";

const PING_MS = 1000;
// Silence is counted in pings, not in time, so that a computer that has slept does not blame the server.
const PINGS_UNTIL_SILENT = 5;
const PINGS_UNTIL_LOST = 30;
const RETRY_MS = 1000;
/** The messages of rows that one statement may have on their way. A stalled tab is sent no more. */
const CREDIT = 4;

/** @typedef {(message: any, text: string) => void} Listener gets each message, and the text that it came as */
/** @typedef {{listen: Listener, resolve(): void, reject(error: unknown): void}} Run */

export class Socket extends EventTarget {
  /** @type {ConnectionState} */
  state = "connecting";
  /** @type {Problem | null} why the server closed the connection, if it said */
  problem = null;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<number, Run>} */
  #runs = new Map();
  #lastId = 0;
  #token = "";
  #unansweredPings = 0;
  #retry = 0;

  constructor() {
    super();
    setInterval(() => this.#ping(), PING_MS);
  }

  /** @param {string} token */
  open(token) {
    this.#token = token;
    this.#close();
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/v1/socket`);
    socket.onopen = () => this.#send({ type: "hello", token });
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = () => this.#lose(null);
    this.#socket = socket;
  }

  /**
   * Sends a request, and waits for its end. Cancelling it also waits, since only the server knows what was done.
   * @param {{type: "run" | "post"} & Fields} request
   * @param {AbortSignal} signal
   * @param {Listener} listen
   */
  async request(request, signal, listen) {
    signal.throwIfAborted();
    if (this.state !== "connected")
      throw new ServerError({ message: "The console is cut off from the server, so nothing was sent." });
    const id = ++this.#lastId;
    const cancel = () => this.#send({ type: "cancel", id });
    signal.addEventListener("abort", cancel);
    try {
      await new Promise((resolve, reject) => {
        this.#runs.set(id, { listen, resolve: () => resolve(null), reject });
        this.#send({ ...request, id, credit: CREDIT });
      });
    } finally {
      signal.removeEventListener("abort", cancel);
      this.#runs.delete(id);
    }
  }

  /**
   * Does work that changes nothing once there is a connection, and again if that is lost meanwhile.
   * @template T
   * @param {AbortSignal} signal
   * @param {() => Promise<T>} work
   */
  async persist(signal, work) {
    for (;;) {
      while (this.state !== "connected") await this.#nextState(signal);
      try {
        return await work();
      } catch (error) {
        if (signal.aborted || (this.state === "connected" && !problemOf(error).isUnanswered)) throw error;
      }
    }
  }

  /**
   * The whole result of a statement that changes nothing.
   * @param {string} sql
   * @param {AbortSignal} signal
   * @param {unknown[]} [params]
   */
  read(sql, signal, params) {
    return this.persist(signal, async () => {
      /** @type {{columns: Column[], rows: Row[], notices: Problem[]}} */
      const result = { columns: [], rows: [], notices: [] };
      await this.request({ type: "run", sql, params }, signal, (message, text) => {
        if (message.type === "columns") result.columns = message.columns;
        if (message.type === "notice") result.notices.push(message.notice);
        if (message.type === "rows") for (const row of parseExact(text).rows) result.rows.push(row);
      });
      return result;
    });
  }

  /** @param {AbortSignal} signal */
  async #nextState(signal) {
    signal.throwIfAborted();
    const waiting = new AbortController();
    await new Promise((resolve) => {
      this.addEventListener("state", resolve, { signal: waiting.signal });
      signal.addEventListener("abort", resolve, { signal: waiting.signal });
    });
    waiting.abort();
  }

  /** @param {object} message */
  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** @param {string} text */
  #receive(text) {
    const message = JSON.parse(text);
    this.#unansweredPings = 0;
    if (message.type === "error" && message.id === undefined) return this.#lose(message.error);
    if (message.type === "ready" || this.state === "silent") this.#enter("connected", null);
    const run = this.#runs.get(message.id);
    if (!run) return;
    if (message.type === "end") return run.resolve();
    if (message.type === "error") return run.reject(new ServerError(message.error));
    try {
      run.listen(message, text);
      if (message.type === "rows") this.#send({ type: "credit", id: message.id, credit: 1 });
    } catch (error) {
      this.#send({ type: "cancel", id: message.id });
      run.reject(error);
    }
  }

  #ping() {
    if (!this.#socket) return;
    this.#unansweredPings += 1;
    if (this.#unansweredPings > PINGS_UNTIL_LOST) return this.#lose(null);
    // The connection stays open for a while yet, since closing it would cancel a write that may still succeed.
    if (this.#unansweredPings > PINGS_UNTIL_SILENT && this.state === "connected") this.#enter("silent", null);
    if (this.#unansweredPings > PINGS_UNTIL_SILENT && this.state === "connecting") this.#enter("lost", null);
    this.#send({ type: "ping" });
  }

  /** @param {Problem | null} problem */
  #lose(problem) {
    this.#close();
    const isRefused = problem?.code === SIGN_IN_NEEDED;
    if (!isRefused) this.#retry = setTimeout(() => this.open(this.#token), RETRY_MS);
    this.#enter(isRefused ? "refused" : "lost", problem);
  }

  #close() {
    clearTimeout(this.#retry);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
    this.#unansweredPings = 0;
    if (this.state === "connected" || this.state === "silent") this.state = "lost";
    for (const run of this.#runs.values())
      run.reject(new ServerError({ message: "The connection to the server was lost.", isUnanswered: true }));
  }

  /**
   * @param {ConnectionState} state
   * @param {Problem | null} problem
   */
  #enter(state, problem) {
    this.state = state;
    this.problem = problem;
    this.dispatchEvent(new Event("state"));
  }
}
