"""How the error of a synopsis falls as its setting gives it more memory."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from client import Client
from exact import SKEWED, Exact, exact, synopsis_bytes
from options import Options
from section import Figures, Section, Table, number
from server import KEEP_ALL, Server

TRIALS = 40
BLOOM_CAPACITY = 100_000


def count_error(client: Client, truth: Exact, precision: float) -> float:
    """Each trial shifts the values, so that they hash anew."""
    calls = ", ".join(f"approx_count_distinct(v + {trial << 32}, {precision})" for trial in range(TRIALS))
    counts, distinct = client.query(f"SELECT {calls} FROM s")[0], len(set(truth.v))
    return math.sqrt(sum((int(count) / distinct - 1) ** 2 for count in counts) / TRIALS)


def rank_error(client: Client, truth: Exact, epsilon: float) -> float:
    shares = [trial / TRIALS for trial in range(1, TRIALS)]
    calls = ", ".join(f"approx_percentile(v, {share}, {epsilon})" for share in shares)
    return max(map(truth.rank_error, map(int, client.query(f"SELECT {calls} FROM s")[0]), shares))


def overcount(client: Client, truth: Exact, _: float) -> float:
    rows = client.query("SELECT z, count_min_estimate(k, z) FROM measured, generate_series(1, 1000) AS g(z)")
    return sum(int(count) - truth.z_counts[int(z)] for z, count in rows) / len(rows) / truth.rows


def false_positives(client: Client, _truth: Exact, _: float) -> float:
    probes = 200_000
    strangers = f"measured, generate_series(1, {probes}) AS g(n)"
    return client.value(f"SELECT count(*) FROM {strangers} WHERE bloom_contains(k, -n)") / probes


def sum_error(client: Client, truth: Exact, epsilon: float) -> float:
    errors = []
    for trial in range(TRIALS):
        size = truth.rows // 2 - trial * truth.rows // (8 * TRIALS)
        client.query(
            f"CREATE MATERIALIZED VIEW trial AS SELECT sum(v) FROM s [ROWS {size} APPROXIMATE {epsilon}]"
        )
        errors.append(abs(client.value("SELECT * FROM trial") / sum(truth.v[-size:]) - 1))
        client.query("DROP MATERIALIZED VIEW trial")
    return max(errors)


@dataclass(frozen=True)
class Family:
    error_name: str
    query: str
    settings: Sequence[float]
    error: Callable[[Client, Exact, float], float]


FAMILIES = {
    "hll": Family("standard error", "SELECT hll(v, {setting}) FROM s", (8, 10, 12, 14, 16), count_error),
    "approx_percentile": Family(
        "worst error of rank",
        "SELECT approx_percentile(v, 0.5, {setting}) FROM s",
        (0.05, 0.01, 0.003, 0.001, 0.0003),
        rank_error,
    ),
    "count_min": Family(
        "mean overcount, of all rows",
        "SELECT count_min(z, {setting}, 0.01) AS k FROM s",
        (0.03, 0.01, 0.003, 0.001, 0.0003),
        overcount,
    ),
    "bloom": Family(
        f"false positives with {BLOOM_CAPACITY:,} values",
        f"SELECT bloom(t, {BLOOM_CAPACITY}, {{setting}}) AS k FROM s WHERE t < {BLOOM_CAPACITY}",
        (0.1, 0.03, 0.01, 0.001, 0.0001),
        false_positives,
    ),
    "APPROXIMATE": Family(
        "worst error of a sliding sum",
        "SELECT sum(v) FROM s [ROWS {half} APPROXIMATE {setting}]",
        (0.1, 0.03, 0.01, 0.003, 0.001),
        sum_error,
    ),
}
CASES = {
    f"{name}:{setting}": (family, setting) for name, family in FAMILIES.items() for setting in family.settings
}


def measure(case: str, options: Options, figures: Figures) -> None:
    (family, setting), truth = CASES[case], exact(options.events // 10)
    with Server() as server:
        client = server.connect()
        client.query(f"CREATE STREAM s ({SKEWED}) {KEEP_ALL}")
        client.copy("s", truth.path.read_bytes())
        client.query(f"ADVANCE STREAM s TO {truth.rows}")
        query = family.query.format(setting=setting, half=truth.rows // 2)
        client.query(f"CREATE MATERIALIZED VIEW measured AS {query}")
        figures["bytes"] = synopsis_bytes(client, "measured")
        figures |= {"rows": truth.rows, "error": family.error(client, truth, setting)}


TABLE = Table(
    "Measured error against memory",
    "synopsis:setting",
    [number("rows", "rows"), number("bytes", "bytes"), number("error", "error", ".4%")],
)
SECTION = Section(list(CASES), measure, [TABLE])
