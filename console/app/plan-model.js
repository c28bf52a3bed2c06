// Reads a running query's operators, queues and synopses from the system tables, as a graph.

import { select } from "./client.js";

/** Stands for the producer of the query's waiting input, which has none. */
const OUTSIDE = "outside";
/** Operators that only carry rows into a query or between its lanes. */
const PLUMBING = /^(Input$|Split into \d+ lanes|Merge lanes)/;

/**
 * An operator, or all of its lanes together.
 * @typedef {object} Stage
 * @property {string} title
 * @property {number} lanes
 * @property {number} rowsIn
 * @property {number} rowsOut
 * @property {number} busyMs
 * @property {Map<string, number>} synopses their bytes, by name
 */
/** @typedef {{from: string, to: string, rows: number, bytes: number, peak: number}} Queue */
/**
 * @typedef {object} Plan
 * @property {Map<string, Stage>} stages
 * @property {Map<string, string>} inputs the titles of what the query reads
 * @property {Queue[]} queues
 * @property {[from: string, to: string][]} links the arrows that have no queue
 */

/**
 * @param {Fields[]} operators
 * @param {boolean} byLane
 */
function stagesOf(operators, byLane) {
  /** @type {Map<string, Stage>} */
  const stages = new Map();
  /** @type {Map<number | null, string>} by operator */
  const stageOf = new Map([[null, OUTSIDE]]);
  /** @type {Map<string, string>} the latest first lane of each title, which later lanes are copies of */
  const firstLanes = new Map();
  for (const { id, operator: title, lane, rows_in, rows_out, busy_ms } of operators.sort(
    (a, b) => a.id - b.id,
  )) {
    if (lane === 0) firstLanes.set(title, String(id));
    const key = (byLane ? null : firstLanes.get(title)) ?? String(id);
    const stage = stages.get(key) ?? {
      title,
      lanes: 0,
      rowsIn: 0,
      rowsOut: 0,
      busyMs: 0,
      synopses: new Map(),
    };
    stage.lanes += 1;
    stage.rowsIn += Number(rows_in);
    stage.rowsOut += Number(rows_out);
    stage.busyMs += Number(busy_ms);
    stages.set(key, stage);
    stageOf.set(id, key);
  }
  return { stages, stageOf };
}

/**
 * Adds together the queues that have the same ends.
 * @param {Queue[]} queues
 */
function merged(queues) {
  /** @type {Map<string, Queue>} */
  const byEnds = new Map();
  for (const queue of queues) {
    const ends = JSON.stringify([queue.from, queue.to]);
    const other = byEnds.get(ends);
    byEnds.set(ends, other ? joined(other, queue, queue.from, queue.to) : queue);
  }
  return [...byEnds.values()];
}

/** @type {(a: Queue, b: Queue, from: string, to: string) => Queue} */
const joined = (a, b, from, to) => ({
  from,
  to,
  rows: a.rows + b.rows,
  bytes: a.bytes + b.bytes,
  peak: Math.max(a.peak, b.peak),
});

/**
 * Takes out a stage that has one queue before it and one after, and makes one arrow of the two.
 * @param {Plan} plan
 * @param {string} key
 */
function bypass(plan, key) {
  const [before, after] = [
    plan.queues.filter(({ to }) => to === key),
    plan.queues.filter(({ from }) => from === key),
  ];
  if (before.length !== 1 || after.length !== 1) return;
  const others = plan.queues.filter((queue) => queue !== before[0] && queue !== after[0]);
  plan.queues = merged([...others, joined(before[0], after[0], before[0].from, after[0].to)]);
  plan.stages.delete(key);
}

/**
 * @param {string} name
 * @param {boolean} byLane whether to show each lane, and the operators that carry rows between them
 * @param {AbortSignal} signal
 */
export async function readPlan(name, byLane, signal) {
  const [operators, queueRows, synopses] = await Promise.all(
    ["operators", "queues", "synopses"].map((table) =>
      select(`SELECT * FROM weir.${table} WHERE query = $1`, signal, name),
    ),
  );
  const { stages, stageOf } = stagesOf(operators, byLane);
  /** @type {Plan} */
  const plan = { stages, inputs: new Map([[OUTSIDE, "arriving rows"]]), queues: [], links: [] };
  for (const row of synopses) {
    const held = stages.get(stageOf.get(row.operator) ?? "")?.synopses;
    held?.set(row.name, (held.get(row.name) ?? 0) + row.bytes);
  }
  for (const { producer, consumer, scanned, rows, bytes, peak_bytes: peak } of queueRows) {
    const [from, to] = [stageOf.get(producer), stageOf.get(consumer)];
    if (!from || !to) continue; // the query was replaced between the reads
    const input = scanned && `input ${scanned}`;
    if (input && !plan.inputs.has(input)) plan.links.push([from, input]);
    if (input) plan.inputs.set(input, scanned.replace(/^Scan /, ""));
    plan.queues.push({ from: input || from, to, rows, bytes, peak });
  }
  plan.queues = merged(plan.queues);
  if (!byLane) for (const [key, { title }] of stages) if (PLUMBING.test(title)) bypass(plan, key);
  return plan;
}
