// Makes sure that the user learns how a write ended, even after leaving its page or reloading the tab.

import { call } from "./client.js";
import { announce, message } from "./dom.js";
import { ServerError, problemOf } from "./problem.js";

const LEFT_BEHIND = "writes left behind";

/** @type {Set<() => string>} for each write under way, what to say if the tab is closed at that moment */
const underWay = new Set();

/**
 * @template T
 * @param {() => string} describeInterruption
 * @param {Promise<T>} write
 */
export async function guarded(describeInterruption, write) {
  underWay.add(describeInterruption);
  return write.finally(() => underWay.delete(describeInterruption));
}

export function reportInterruptedWrites() {
  for (const text of JSON.parse(sessionStorage.getItem(LEFT_BEHIND) ?? "[]"))
    announce(message({ message: text }, "warning"));
  sessionStorage.removeItem(LEFT_BEHIND);
  addEventListener("beforeunload", (event) => underWay.size && event.preventDefault());
  addEventListener("pagehide", () => {
    sessionStorage.setItem(LEFT_BEHIND, JSON.stringify([...underWay].map((describe) => describe())));
  });
}

/**
 * Sends a request that either takes effect as a whole or fails.
 * @param {Parameters<import("./client.js").Methods["write"]>[0]} request
 * @param {string} doubt the sentence to show if no answer comes
 */
export async function write(request, doubt) {
  const interrupted = () => `The page was closed before the server had answered. ${doubt}`;
  const { problem, ...progress } = await guarded(interrupted, call("write", request));
  if (!problem) return progress;
  throw new ServerError(problem.isUnanswered ? { ...problem, detail: doubt } : problem);
}

/** @param {string} sql one statement */
export const command = (sql) => write({ type: "run", sql }, `It is not known whether ${sql} took effect.`);

/**
 * Does what the user asked for, and says how it went: in `outcome`, or above the page if that is gone by then.
 * @param {HTMLElement} outcome
 * @param {() => Promise<HTMLElement[] | void>} action gives its messages, if any are needed
 */
export async function attempt(outcome, action) {
  outcome.replaceChildren();
  const messages = (await action().catch((error) => [message(problemOf(error))])) ?? [];
  if (outcome.isConnected) outcome.replaceChildren(...messages);
  else announce(...messages);
}
