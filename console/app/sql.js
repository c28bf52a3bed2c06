// Quoting, and just enough reading of SQL to tell what a script's statements are. The server does the parsing.

/** @param {string} name */
export const quoteName = (name) => `"${name.replaceAll('"', '""')}"`;

/** @param {string} text */
export const quoteText = (text) => `'${text.replaceAll("'", "''")}'`;

const TOKEN = new RegExp(
  [
    /--.*|\/\*[^]*?\*\//,
    /[eE]'(?:[^'\\]|\\[^]|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"/,
    /(\$(?:[A-Za-z_]\w*)?\$)[^]*?\1/,
    /[\w\u0080-\uffff][\w$\u0080-\uffff]*|\S/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/** @param {string} token */
export const nameOf = (token) =>
  token.startsWith('"')
    ? token.slice(1, -1).replaceAll('""', '"')
    : token.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** @typedef {{words: string[], starts: number[]}} Statement its tokens, and where each begins in its script */

/** @param {string} script */
export function statementsOf(script) {
  /** @type {Statement[]} */
  const statements = [];
  let isBetween = true;
  for (const { 0: text, index: start = 0 } of script.matchAll(TOKEN)) {
    if (text.startsWith("--") || text.startsWith("/*")) continue;
    if (isBetween && text !== ";") statements.push({ words: [], starts: [] });
    isBetween = text === ";";
    if (isBetween) continue;
    statements[statements.length - 1].words.push(text);
    statements[statements.length - 1].starts.push(start);
  }
  return statements;
}

/** @param {Statement} statement */
export const onlyReads = ({ words }) =>
  /^(select|with|values|table|show|describe|explain|subscribe|fetch|declare|close|set|reset|\()$/i.test(
    words[0],
  ) && !words.some((word) => /^(insert|update|delete)$/i.test(word));

// These match a statement's tokens, joined by spaces.
const PART = String.raw`("(?:[^"]|"")*"|[^\s"(]+)`;
const NAME = String.raw`(?:(?:weir \. )?${PART} \. )?${PART}`;
const SUBSCRIBE = new RegExp(`^subscribe (?:to )?${NAME}(?: from start)?$`, "i");
const CREATE = new RegExp(
  `^create (?:or replace )?(?:materialized view|stream|table) (?:if not exists )?${NAME}`,
  "i",
);

/**
 * What the system tables call the object.
 * @param {RegExpExecArray} match of NAME
 */
function shownName([, schema = "public", name]) {
  return nameOf(schema) === "public" ? nameOf(name) : `${nameOf(schema)}.${nameOf(name)}`;
}

/**
 * @typedef {object} Ending
 * @property {"subscribe" | "create" | "select" | "other"} kind
 * @property {number} start where the last statement begins
 * @property {string} name what it subscribes to or creates
 */

/**
 * @param {Statement[]} statements
 * @returns {Ending}
 */
export function endingOf(statements) {
  const { words, starts } = statements.at(-1) ?? { words: [], starts: [0] };
  const [start] = starts;
  const text = words.join(" ");
  const subscribe = SUBSCRIBE.exec(text);
  if (subscribe) return { kind: "subscribe", start, name: shownName(subscribe) };
  const create = CREATE.exec(text);
  if (create) return { kind: "create", start, name: shownName(create) };
  return { kind: /^(select|with)\b/i.test(text) ? "select" : "other", start, name: "" };
}

/**
 * The part of a script that an error points at, as string indexes.
 * @param {string} script
 * @param {number} position in code points from 1, as the server counts
 * @returns {[number, number]}
 */
export function spanAt(script, position) {
  const start = [...script].slice(0, position - 1).join("").length;
  const token = script.slice(start).matchAll(TOKEN).next().value;
  if (token) return [start, start + token.index + token[0].length];
  // The input ended too soon, and there is nothing at its end to underline.
  const end = script.trimEnd().length;
  return [Math.max(0, end - 1), end];
}
