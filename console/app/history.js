// The scripts that a role has run in this browser.

import { button, el, showDialog } from "./dom.js";

const MOST_SCRIPTS = 100;
const LONGEST_SCRIPT = 20_000;
/** Such a script is not written to the browser's disk: it is kept only for as long as its tab is open. */
const MAY_HOLD_SECRET = /passw|secret|token|authoriz|header|credential|jaas|api.?key|private.key|:\/\//i;

/** @typedef {{text: string, at: number}} Entry */

/** @param {string} user */
const keyOf = (user) => `history of ${user}`;

/**
 * @param {Storage} storage
 * @param {string} user
 * @returns {Entry[]}
 */
const entriesIn = (storage, user) => JSON.parse(storage.getItem(keyOf(user)) ?? "[]");

/**
 * @param {string} user
 * @param {string} text
 */
export function remember(user, text) {
  if (!text.trim() || text.length > LONGEST_SCRIPT) return;
  const storage = MAY_HOLD_SECRET.test(text) ? sessionStorage : localStorage;
  const others = entriesIn(storage, user).filter((entry) => entry.text !== text);
  keep(storage, keyOf(user), JSON.stringify([{ text, at: Date.now() }, ...others].slice(0, MOST_SCRIPTS)));
}

/**
 * Stores what is only a convenience. If there is no room for it, what it replaces is removed as out of date.
 * @param {Storage} storage
 * @param {string} key
 * @param {string} value
 */
export function keep(storage, key, value) {
  try {
    storage.setItem(key, value);
  } catch {
    storage.removeItem(key);
  }
}

/** @param {string} user */
export function forgetHistory(user) {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem(keyOf(user));
}

/**
 * @param {string} user
 * @param {(text: string) => void} onChoose
 */
export function showHistory(user, onChoose) {
  const entries = [...entriesIn(localStorage, user), ...entriesIn(sessionStorage, user)];
  const choices = entries
    .sort((a, b) => b.at - a.at)
    .map(({ text, at }) => {
      const choice = button("", () => {
        dialog.close();
        onChoose(text);
      });
      choice.append(el("code", {}, text.trim()), el("time", {}, new Date(at).toLocaleString()));
      return choice;
    });
  const clear = button("Clear the history", () => {
    forgetHistory(user);
    dialog.close();
  });
  const contents = choices.length
    ? [el("div", { class: "history" }, ...choices), el("footer", { class: "bar" }, clear)]
    : [el("p", { class: "empty" }, "The scripts that you run are listed here.")];
  const dialog = showDialog("History", ...contents);
  choices[0]?.focus();
}
