// Tells what a script that did not reach its end has changed.

import { count } from "./format.js";
import { nameOf, onlyReads } from "./sql.js";

const MOST_LISTED = 10;
/** The tags of statements that take effect at once, even in a transaction. Any other change waits for COMMIT. */
const ACTS_AT_ONCE = /^(ALTER SYSTEM|CHECKPOINT|BACKUP)\b/;
const CONTROLS_TRANSACTION = /^(BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE)\b/;

/**
 * Sorts the finished statements that changed something by their fate. Each is given by its place in the script.
 * @param {import("./sql.js").Statement[]} statements
 * @param {Completion[]} completed
 */
function fatesOf(statements, completed) {
  /** @type {Record<"kept" | "uncommitted" | "undone", number[]>} */
  const { kept, uncommitted, undone } = { kept: [], uncommitted: [], undone: [] };
  /** @type {Map<string, number>} how many changes were uncommitted at each savepoint */
  const savepoints = new Map();
  completed.forEach(({ tag, in_transaction }, i) => {
    const lastWord = nameOf(statements[i]?.words.at(-1) ?? "");
    if (tag === "SAVEPOINT") savepoints.set(lastWord, uncommitted.length);
    if (tag === "COMMIT") kept.push(...uncommitted.splice(0));
    if (tag === "ROLLBACK")
      undone.push(...uncommitted.splice(in_transaction ? (savepoints.get(lastWord) ?? 0) : 0));
    if (CONTROLS_TRANSACTION.test(tag) || (statements[i] && onlyReads(statements[i]))) return;
    (in_transaction && !ACTS_AT_ONCE.test(tag) ? uncommitted : kept).push(i);
  });
  return { kept: kept.sort((a, b) => a - b), uncommitted, undone };
}

/**
 * Sentences on what took effect, and on what is unknown. There are none if the error itself says it all.
 * @param {import("./sql.js").Statement[]} statements
 * @param {Completion[]} completed
 * @param {boolean} isUnanswered whether the server may have done more than it has told
 */
export function describeEffects(statements, completed, isUnanswered) {
  if (statements.every(onlyReads)) return "";
  const { kept, uncommitted, undone } = fatesOf(statements, completed);
  const listed = (/** @type {number[]} */ places) => {
    const names = places.slice(0, MOST_LISTED).map((i) => `statement ${count(i + 1)} (${completed[i].tag})`);
    return (
      names.join(", ") +
      (places.length > MOST_LISTED ? ` and ${count(places.length - MOST_LISTED)} more` : "")
    );
  };
  const rest = statements.slice(completed.length);
  const next = `statement ${count(completed.length + 1)}`;
  const isInDoubt = isUnanswered && !rest.every(onlyReads);
  const rolledBack = isInDoubt ? undone : [...undone, ...uncommitted].sort((a, b) => a - b);

  const sentences = [];
  if (kept.length) sentences.push(`Took effect: ${listed(kept)}.`);
  if (rolledBack.length) sentences.push(`Rolled back: ${listed(rolledBack)}.`);
  if (isInDoubt) {
    const others = rest.length > 1 ? " or any after it" : "";
    sentences.push(
      `It is not known whether ${statements.length > 1 ? next + others : "the statement"} took effect.`,
    );
    if (uncommitted.length)
      sentences.push(`Nor is it known whether these were committed: ${listed(uncommitted)}.`);
  } else if (/^copy$/i.test(rest[0]?.words[0]) && !completed.at(-1)?.in_transaction) {
    sentences.push("A COPY into a stream keeps the rows that it had taken. Nothing else took effect.");
  } else {
    sentences.push(kept.length ? "Nothing else took effect." : "Nothing took effect.");
  }
  return sentences.join(" ");
}
