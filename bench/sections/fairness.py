"""The delay of a light query's changes, beside a query that takes all the CPU time it can, on one thread."""

import random
import time

from options import Options
from probe import Probe
from section import Figures, Section, Table, medians, number, percentile
from server import POLICIES, Server

QUANTUM_MS = 2
STARVED_AFTER_S = 10
# An endless source with no pace, and a query that costs microseconds for each row.
HEAVY = """CREATE STREAM flood (k INT, v BIGINT)
           WITH (connector = 'datagen', v.max = 9999999, retention = '0');
           CREATE SINK heavy WITH (connector = 'blackhole') AS
           SELECT k, count(DISTINCT regexp_replace(v::TEXT, '[0-4]', '', 'g'))
           FROM flood [ROWS 100000 RECENT] GROUP BY k"""
HEAVY_ROWS = "SELECT rows_in FROM weir.queries WHERE name = 'heavy' AND status <> 'failed'"


def one_run(policy: str, samples: int) -> dict[str, float]:
    pauses = random.Random(0)
    with Server() as server:
        client, probe = server.connect(), Probe(server)
        probe.set_timeout(STARVED_AFTER_S)
        client.query(f"ALTER SYSTEM SET scheduler = '{policy}'")
        client.query(f"ALTER SYSTEM SET quantum = '{QUANTUM_MS} ms'")
        client.query(HEAVY)
        started, cpu_before_s, rows_before = time.perf_counter(), server.cpu_s(), client.value(HEAVY_ROWS)
        delays_ms = []
        for _ in range(samples):
            time.sleep(pauses.uniform(0, 2 * QUANTUM_MS / 1000))  # so as to arrive at any point of a quantum
            delays_ms.append(probe.insert_delay_s() * 1000)
        wall_s = time.perf_counter() - started
        return {
            "busy": (server.cpu_s() - cpu_before_s) / wall_s,
            "heavy_rows_per_s": (client.value(HEAVY_ROWS) - rows_before) / wall_s,
            "p50_ms": percentile(delays_ms, 50),
            "p99_ms": percentile(delays_ms, 99),
        }


def measure(policy: str, options: Options, figures: Figures) -> None:
    samples = max(options.events // 25_000, 100)
    figures |= medians([one_run(policy, samples) for _ in range(options.runs)]) | {"samples": samples}


def quanta(figures: Figures) -> float:
    return float(figures["p99_ms"] / QUANTUM_MS)


TABLE = Table(
    f"A light query beside one that takes all the CPU, on one thread with a quantum of {QUANTUM_MS} ms",
    "policy",
    [
        number("samples", "samples"),
        number("busy", "busy", ".0%"),
        number("heavy query, rows/s", "heavy_rows_per_s"),
        number("light query's delay p50, ms", "p50_ms", ".1f"),
        number("p99, ms", "p99_ms", ".1f"),
        number("p99, quanta", quanta, ".1f"),
    ],
)
SECTION = Section(POLICIES, measure, [TABLE])
