// Reads a query's ORDER BY. A materialized view keeps its rows in no order, so whoever reads it must sort them.

import { nameOf, statementsOf } from "./sql.js";

/** Words with their places in a script. A bracket and all that it holds count as one. */
/** @typedef {{word: string, start: number, end: number}[]} Phrase */
/**
 * `column` is -1 if the key is not among the result's columns, and `direction` is SQL such as DESC NULLS LAST.
 * @typedef {{column: number, direction: string, text: string}} SortKey
 */

/**
 * @param {string} script
 * @param {import("./sql.js").Statement} statement
 * @returns {Phrase}
 */
function phraseOf(script, { words, starts }) {
  /** @type {Phrase} */
  const phrase = [];
  let depth = 0;
  words.forEach((token, i) => {
    const word = token.startsWith("'") ? token : nameOf(token);
    const end = starts[i] + token.length;
    const last = phrase[phrase.length - 1];
    if (depth > 0) Object.assign(last, { word: `${last.word} ${word}`, end });
    // A quoted name keeps its quotes, so that a column named "from" is not taken for the keyword.
    else phrase.push({ word: token.startsWith('"') ? token : word, start: starts[i], end });
    depth += Number("([".includes(token)) - Number(")]".includes(token));
  });
  const as = phrase[0]?.word === "create" ? phrase.findIndex(({ word }) => word === "as") : -1;
  const query = phrase.slice(as + 1);
  if (query.length !== 1 || !query[0].word.startsWith("(")) return query;
  const [start, end] = [query[0].start + 1, query[0].end - 1];
  const [inner] = statementsOf(" ".repeat(start) + script.slice(start, end));
  return inner ? phraseOf(script, inner) : [];
}

/**
 * The items of the list that begins at `start`, and the place of the word that ends it.
 * @param {Phrase} phrase
 * @param {number} start
 * @param {RegExp} endsList
 */
function listAt(phrase, start, endsList) {
  /** @type {Phrase[]} */
  const items = [[]];
  let end = start;
  for (; end < phrase.length; end++) {
    if (endsList.test(phrase[end].word) && phrase[end - 1].word !== "distinct") break;
    if (phrase[end].word === ",") items.push([]);
    else items[items.length - 1].push(phrase[end]);
  }
  return { items, end };
}

/** @param {Phrase} phrase */
const textOf = (phrase) => phrase.map(({ word }) => (word.startsWith('"') ? nameOf(word) : word)).join(" ");

/**
 * The column that gives a key's value, or -1.
 * @param {Phrase} key
 * @param {Phrase[]} items the select list
 * @param {Column[]} columns
 */
function columnOf(key, items, columns) {
  const text = textOf(key);
  if (/^\d+$/.test(text)) return Number(text) - 1;
  const isStar = (/** @type {Phrase} */ item) => item.at(-1)?.word === "*";
  const isKey = (/** @type {Phrase} */ item) =>
    [item, ...(item.at(-2)?.word === "as" ? [item.slice(0, -2)] : [])].some((part) => textOf(part) === text);
  const named = columns.findIndex(({ name }) => name === textOf(key.slice(-1)));
  const isFromStar = items.some((item) => ["*", `${textOf(key.slice(0, 1))} . *`].includes(textOf(item)));
  if (named >= 0 && (key.length === 1 || (key.length === 3 && key[1].word === "." && isFromStar)))
    return named;
  const place = items.findIndex(isKey);
  if (place < 0 || !items.slice(0, place).some(isStar)) return place;
  return items.slice(place).some(isStar) ? -1 : columns.length - (items.length - place);
}

/**
 * The keys of a query's own ORDER BY, and where in the script its select list ends.
 * @param {string} script
 * @param {import("./sql.js").Statement} statement the query, or the CREATE of a view
 * @param {Column[]} columns of its result
 * @returns {{keys: SortKey[], selectListEnd: number}}
 */
export function orderOf(script, statement, columns) {
  const phrase = phraseOf(script, statement);
  const orderBy = phrase.findIndex(({ word }, i) => word === "order" && phrase[i + 1]?.word === "by");
  if (orderBy < 0) return { keys: [], selectListEnd: 0 };
  let first = phrase.findIndex(({ word }) => word === "select") + 1;
  if (/^(all|distinct)$/.test(phrase[first].word)) first += phrase[first + 1].word === "on" ? 3 : 1;
  const selected = listAt(phrase, Math.max(first, 1), /^(from|where|order|union|intersect|except)$/);
  const keys = listAt(phrase, orderBy + 2, /^(limit|offset|fetch|emit)$/).items.map((item) => {
    const hasNulls = item.at(-2)?.word === "nulls";
    const hasDirection = /^(asc|desc)$/.test(item.at(hasNulls ? -3 : -1)?.word ?? "");
    const key = item.slice(0, item.length - (hasNulls ? 2 : 0) - Number(hasDirection));
    return {
      column: columnOf(key, selected.items, columns),
      direction: textOf(item.slice(key.length)),
      text: script.slice(key[0].start, key[key.length - 1].end),
    };
  });
  return { keys, selectListEnd: phrase[selected.end - 1].end };
}
