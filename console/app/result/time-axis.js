// The ticks and labels of an axis of times, in the zone that the result's own values are written in.

import { DAY_MS, MINUTE_MS, ROUND_DURATIONS_MS, SECOND_MS, roundNumber } from "../values.js";

const MONTH_MS = 30 * DAY_MS;
const FIRST_MONDAY_MS = 4 * DAY_MS;

/** @param {number} offsetMs */
function zoneName(offsetMs) {
  const clock = new Date(Math.abs(offsetMs)).toISOString().slice(11, 16);
  return offsetMs === 0 ? "UTC" : `UTC${offsetMs < 0 ? "-" : "+"}${clock}`;
}

/**
 * The date and the time of day of a time on the wall clock, in milliseconds as if that were UTC.
 * @param {number} wallMs
 */
function partsOf(wallMs) {
  const date = new Date(wallMs);
  const [day, clock] = Number.isNaN(date.getTime()) ? ["", ""] : date.toISOString().slice(0, -1).split("T");
  return { day, clock };
}

export class TimeAxis {
  /** @type {ZoneOffset[]} empty for times that have no zone */
  offsets = [];

  /** @param {number} ms */
  #offsetAt(ms) {
    return (this.offsets.filter(({ fromMs }) => fromMs <= ms).at(-1) ?? this.offsets[0])?.offsetMs ?? 0;
  }

  get zone() {
    return (
      [...new Set(this.offsets.map(({ offsetMs }) => zoneName(offsetMs)))].join(" and ") || "no time zone"
    );
  }

  /**
   * At most `most` round times from `low` to `high`.
   * @param {number} low
   * @param {number} high
   * @param {number} most
   * @param {number} finestMs
   */
  ticks(low, high, most, finestMs) {
    const leastMs = Math.max((high - low) / most, finestMs);
    const stepMs = ROUND_DURATIONS_MS.find((ms) => ms >= leastMs);
    const start = low + this.#offsetAt(low);
    /** @type {(n: number) => number} the time on the wall of the n-th tick, the first being at or before `low` */
    let wallOf;
    if (stepMs) {
      wallOf = (n) => (Math.floor((start - FIRST_MONDAY_MS) / stepMs) + n) * stepMs + FIRST_MONDAY_MS;
    } else {
      const months =
        [1, 2, 3, 6].find((n) => n * MONTH_MS >= leastMs) ??
        12 * roundNumber(Math.max(1, leastMs / (12 * MONTH_MS)));
      const first = new Date(start);
      const index = Math.floor((first.getUTCFullYear() * 12 + first.getUTCMonth()) / months);
      wallOf = (n) => new Date(0).setUTCFullYear(0, (index + n) * months);
    }
    const instants = Array.from(
      { length: most + 2 },
      (_, n) => wallOf(n) - this.#offsetAt(wallOf(n) - this.#offsetAt(wallOf(n))),
    );
    return [...new Set(instants)].filter((ms) => low <= ms && ms <= high);
  }

  /**
   * A label for each tick. The date stands under the first, and under each that begins a new day.
   * @param {number[]} ticks
   * @returns {string[][]}
   */
  labels(ticks) {
    const walls = ticks.map((ms) => ms + this.#offsetAt(ms));
    const fit = (/** @type {number} */ unitMs) => walls.every((ms) => ms % unitMs === 0);
    const length = fit(MINUTE_MS) ? 5 : fit(SECOND_MS) ? 8 : 12;
    return walls.map(partsOf).map(({ day, clock }, i, all) => {
      if (fit(DAY_MS)) return [day];
      return day === all[i - 1]?.day ? [clock.slice(0, length)] : [clock.slice(0, length), day];
    });
  }

  /** @param {number} ms */
  describe(ms) {
    const { day, clock } = partsOf(ms + this.#offsetAt(ms));
    const zone = this.offsets.length ? ` ${zoneName(this.#offsetAt(ms))}` : "";
    return `${day} ${clock.replace(/\.000$/, "")}${zone}`;
  }
}
