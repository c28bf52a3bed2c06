// The worker, which holds the connection and all large data. The page asks it only for what fits on the screen, so
// the page's work grows neither with the size of a result nor with the rate of its changes.

import { problemOf } from "../problem.js";
import { fileOf } from "./download.js";
import { plain } from "./json.js";
import { ObjectRows } from "./object-rows.js";
import { Socket } from "./socket.js";
import { Spool } from "./spool.js";
import { followTail } from "./tail.js";

const REPORT_MS = 100;

/**
 * `report` sends the page what `read` gives: a little later, and only the latest if several wait.
 * @typedef {{signal: AbortSignal, report(read: () => unknown): void}} Call
 */

const socket = new Socket();
/** @type {Spool | null} the result of the last script */
let spool = null;

/** @param {Source} source */
function rowsOf(source) {
  if (source !== "script") return new ObjectRows(socket, source);
  if (!spool) throw new Error("The result has been replaced.");
  return spool;
}

/**
 * Sends a request that may write, and never sends it again.
 * @param {Parameters<Socket["request"]>[0]} request
 * @param {Call} call
 * @param {(spool: Spool | null) => void} [keep] is given the rows of each statement in turn
 * @returns {Promise<Progress & {problem: Problem | null}>}
 */
async function execute(request, { signal, report }, keep = () => {}) {
  /** @type {Omit<Progress, "result">} */
  const { completed, notices } = { completed: [], notices: [] };
  /** @type {Spool | null} */
  let rows = null;
  let statement = 0;
  /** @returns {Progress} */
  const progress = () => {
    if (!rows) return { completed, notices, result: null };
    const { columns, total, kept, hasEnded } = rows;
    return { completed, notices, result: { statement, columns, total, kept, hasEnded } };
  };
  keep(null);
  try {
    await socket.request(request, signal, (message, text) => {
      if (message.type === "notice") notices.push(message.notice);
      if (message.type === "rows") rows?.add(text, message.rows.length);
      if (message.type === "columns") {
        keep((rows = new Spool(message.columns)));
        statement = completed.length;
      }
      if (message.type === "complete") {
        if (rows && statement === completed.length) rows.hasEnded = true;
        else keep((rows = null));
        completed.push({ tag: message.tag, in_transaction: message.in_transaction });
      }
      report(progress);
    });
    return { ...progress(), problem: null };
  } catch (error) {
    // An earlier statement's rows could be taken for those of the one that failed.
    if (statement < completed.length) keep((rows = null));
    return { ...progress(), problem: problemOf(error) };
  }
}

export const METHODS = {
  /** @param {{token: string}} _ */
  connect: async ({ token }) => socket.open(token),

  /** @type {(query: {sql: string, params?: unknown[]}, call: Call) => Promise<Fields[]>} */
  async select({ sql, params }, { signal }) {
    const { columns, rows } = await socket.read(sql, signal, params);
    return rows.map((row) =>
      Object.fromEntries(columns.map((column, i) => [column.name, plain(row[i], column)])),
    );
  },

  /** @type {(script: {sql: string}, call: Call) => ReturnType<typeof execute>} */
  runScript: ({ sql }, call) => execute({ type: "run", sql }, call, (rows) => (spool = rows)),

  /** @type {(request: Parameters<typeof execute>[0], call: Call) => ReturnType<typeof execute>} */
  write: (request, call) => execute(request, call),

  /** @type {(request: PageRequest & {source: Source}, call: Call) => Promise<Page>} */
  page: ({ source, ...request }, { signal }) => rowsOf(source).page(request, signal),

  /** @type {(request: {source: Source, axes: Axes}, call: Call) => Promise<ChartData>} */
  chart: ({ source, axes }, { signal }) => rowsOf(source).chart(axes, signal),

  /** @type {(request: {source: Source, format: FileFormat}, call: Call) => Promise<Blob>} */
  download: ({ source, format }, { signal }) => fileOf(rowsOf(source), format, signal),

  /** @type {(stream: {name: string, sqlName: string, limit: number}, call: Call) => Promise<void>} */
  tail: (stream, { signal, report }) => followTail(socket, stream, signal, report),
};

/** @type {Map<number, AbortController>} */
const calls = new Map();

/** @param {{id: number, method: keyof typeof METHODS, args: any}} request */
async function serve({ id, method, args }) {
  const controller = new AbortController();
  calls.set(id, controller);
  /** @type {(() => unknown) | null} */
  let unreported = null;
  const flush = () => {
    if (unreported) postMessage({ id, progress: unreported() });
    unreported = null;
  };
  /** @type {Call["report"]} */
  const report = (read) => {
    if (!unreported) setTimeout(flush, REPORT_MS);
    unreported = read;
  };
  try {
    const value = await METHODS[method](args, { signal: controller.signal, report });
    flush();
    postMessage({ id, value });
  } catch (error) {
    postMessage({ id, problem: problemOf(error) });
  }
  calls.delete(id);
}

addEventListener("message", ({ data }) => (data.method ? serve(data) : calls.get(data.id)?.abort()));
socket.addEventListener("state", () => postMessage({ state: socket.state, problem: socket.problem }));
