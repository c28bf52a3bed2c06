// The page's way to the server, which is through the worker.

import { ServerError } from "./problem.js";

/** @typedef {typeof import("./worker/main.js").METHODS} Methods */
/**
 * @typedef {object} CallOptions
 * @property {AbortSignal} [signal] stops the work, and the call throws
 * @property {AbortSignal} [cancel] asks the work to stop, and the call still tells how it ended
 * @property {(progress: any) => void} [onProgress]
 */

const worker = new Worker("/app/worker/main.js", { type: "module" });
/** @type {Map<number, (message: Fields) => void>} */
const calls = new Map();
let lastId = 0;

/** Sends "change" when its state has changed. */
export const connection = Object.assign(new EventTarget(), {
  state: /** @type {ConnectionState} */ ("connecting"),
  problem: /** @type {Problem | null} */ (null),
});

/**
 * @param {ConnectionState} state
 * @param {Problem | null} problem
 */
function announce(state, problem) {
  Object.assign(connection, { state, problem }).dispatchEvent(new Event("change"));
}

worker.addEventListener("message", ({ data }) =>
  data.state ? announce(data.state, data.problem) : calls.get(data.id)?.(data),
);
worker.onerror = () => announce("lost", { message: "The console's worker could not run. Reload the page." });

/**
 * Calls one of the worker's methods.
 * @template {keyof Methods} Name
 * @param {Name} method
 * @param {Parameters<Methods[Name]>[0]} args
 * @param {CallOptions} options
 * @returns {Promise<Awaited<ReturnType<Methods[Name]>>>}
 */
export async function call(method, args, { signal, cancel, onProgress } = {}) {
  signal?.throwIfAborted();
  const id = ++lastId;
  const waiting = new AbortController();
  try {
    return await new Promise((/** @type {(value: any) => void} */ resolve, reject) => {
      calls.set(id, (message) => {
        if ("progress" in message) onProgress?.(message.progress);
        else if (message.problem) reject(new ServerError(message.problem));
        else resolve(message.value);
      });
      const until = { signal: waiting.signal };
      (signal ?? cancel)?.addEventListener("abort", () => worker.postMessage({ id }), until);
      signal?.addEventListener("abort", () => reject(signal.reason), until);
      worker.postMessage({ id, method, args });
    });
  } finally {
    waiting.abort();
    calls.delete(id);
  }
}

/**
 * A small result's rows, each by column name. While the server is away, it waits.
 * @param {string} sql
 * @param {AbortSignal} signal
 * @param {unknown[]} params
 */
export const select = (sql, signal, ...params) => call("select", { sql, params }, { signal });
