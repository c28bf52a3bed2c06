// What objects there are, what they are made of, and what the role may do with them.

import { select } from "./client.js";
import { quoteName } from "./sql.js";

/** @param {AbortSignal} signal */
export async function listObjects(signal) {
  const sql = "SELECT name, kind, owner, connector, is_stream FROM weir.objects ORDER BY name";
  return /** @type {CatalogEntry[]} */ (await select(sql, signal));
}

/**
 * Those whose names the system tables put before their objects'.
 * @param {AbortSignal} signal
 * @returns {Promise<string[]>}
 */
export async function listSchemas(signal) {
  const schemas = await select("SELECT nspname FROM pg_namespace WHERE nspname <> 'public'", signal);
  return schemas.map(({ nspname }) => nspname);
}

/** @param {string} name */
export const noSuchObject = (name) => new Error(`There is no object named ${quoteName(name)}.`);

/**
 * How SQL names the object that the system tables call `name`. A dot there usually follows a schema, but an object in
 * `public` may have one in its own name.
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function sqlNameOf(name, signal) {
  const sql = `SELECT nspname FROM pg_namespace
    WHERE starts_with($1, nspname || '.') AND nspname <> 'public' AND to_regclass('public.' || quote_ident($1)) IS NULL`;
  const [found] = name.includes(".") ? await select(sql, signal, name) : [];
  return found
    ? `${quoteName(found.nspname)}.${quoteName(name.slice(found.nspname.length + 1))}`
    : `public.${quoteName(name)}`;
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function findObject(name, signal) {
  const [found] = await select("SELECT * FROM weir.objects WHERE name = $1", signal, name);
  if (!found) throw noSuchObject(name);
  return /** @type {CatalogEntry} */ (found);
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function columnsOf(name, signal) {
  const sql = `DESCRIBE ${await sqlNameOf(name, signal)}`;
  return /** @type {(Column & {notes: string})[]} */ (await select(sql, signal));
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export async function definitionOf(name, signal) {
  return (await select(`SHOW CREATE ${await sqlNameOf(name, signal)}`, signal))[0].definition;
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 */
export async function privilegesOn(name, signal) {
  const has = (/** @type {string} */ privilege) => `has_table_privilege($1::text::regclass, '${privilege}')`;
  const sql = `SELECT ${has("select")} AS may_select, ${has("insert")} AS may_insert`;
  const [row] = await select(sql, signal, await sqlNameOf(name, signal));
  return /** @type {{may_select: boolean, may_insert: boolean}} */ (row);
}

/**
 * The object's row in weir.queries, if it is a continuous query.
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Fields | undefined>}
 */
export async function queryNamed(name, signal) {
  return (await select("SELECT * FROM weir.queries WHERE name = $1", signal, name))[0];
}
