// Keeps figures from the system tables fresh, at little cost to the server.

import { setMessage } from "./dom.js";
import { problemOf } from "./problem.js";

const PERIOD_MS = 1000;

/**
 * Calls `refresh` until `signal` aborts, and shows its failures in `trouble`. The pause starts when a call
 * has ended, so that requests never pile up on a busy server. A hidden tab asks nothing.
 * @param {AbortSignal} signal
 * @param {HTMLElement} trouble
 * @param {() => Promise<void>} refresh
 * @param {number} [periodMs]
 */
export async function poll(signal, trouble, refresh, periodMs = PERIOD_MS) {
  while (!signal.aborted) {
    try {
      if (!document.hidden) await refresh();
      setMessage(trouble, null);
    } catch (error) {
      if (!signal.aborted) setMessage(trouble, problemOf(error));
    }
    await new Promise((resolve) => setTimeout(resolve, periodMs));
  }
}

/** Turns counters into rates. */
export class Rates {
  /** @type {Map<string, {value: number, at: number}>} */
  #last = new Map();

  /**
   * The growth a second since the last call with this key; null at first, and when a counter starts over.
   * @param {string} key
   * @param {number | null} value
   */
  of(key, value) {
    if (value === null) return null;
    const last = this.#last.get(key);
    const at = performance.now();
    this.#last.set(key, { value, at });
    return last && value >= last.value && at > last.at
      ? ((value - last.value) * 1000) / (at - last.at)
      : null;
  }
}
