"""The speed and the error of the sketches that DuckDB also has, on rows that both hold in memory."""

import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from engines import DUCKDB, failure_of
from exact import SKEWED, Exact, exact
from options import Options
from section import Figures, Section, Table, medians, number
from server import KEEP_ALL, Server

SHARE, TOP, SAMPLE = 0.9, 100, 1000
REPEATS = 5  # DuckDB's timer has a coarse step


def count_error(answer: Any, truth: Exact) -> float:
    return abs(int(answer) / len(set(truth.v)) - 1)


def percentile_error(answer: Any, truth: Exact) -> float:
    return truth.rank_error(answer, SHARE)


def missed_share(answer: Any, truth: Exact) -> float:
    found = {item["value"] if isinstance(item, dict) else item for item in answer}
    return sum(value not in found for value, _ in truth.z_counts.most_common(TOP)) / TOP


def sample_error(answer: Any, truth: Exact) -> float:
    return max(truth.rank_error(value, (at + 0.5) / SAMPLE) for at, value in enumerate(sorted(answer)))


@dataclass(frozen=True)
class Case:
    call: str
    twin_sql: str
    error: Callable[[Any, Exact], float]


CASES = {
    "approx_count_distinct": Case(
        "approx_count_distinct(v)", "SELECT approx_count_distinct(v) FROM s", count_error
    ),
    "approx_percentile": Case(
        f"approx_percentile(v, {SHARE})", f"SELECT approx_quantile(v, {SHARE}) FROM s", percentile_error
    ),
    "approx_top_k": Case(f"approx_top_k(z, {TOP})", f"SELECT approx_top_k(z, {TOP}) FROM s", missed_share),
    "reservoir_sample": Case(
        f"reservoir_sample(v, {SAMPLE})",
        f"SELECT list(v) FROM s USING SAMPLE reservoir({SAMPLE} ROWS)",
        sample_error,
    ),
}


def run_duckdb(sql: str, truth: Exact) -> tuple[Any, float]:
    """The answer and its CPU time."""
    columns = "{t: 'BIGINT', v: 'BIGINT', z: 'BIGINT'}"
    script = [
        "SET threads = 1;",
        f"CREATE TABLE s AS FROM read_csv('{truth.path.name}', header = false, columns = {columns});",
        ".timer on",
        *[f"{sql};"] * REPEATS,
    ]
    command = [str(DUCKDB), "-init", "/dev/null", "-batch", "-bail", "-list", "-noheader"]
    done = subprocess.run(
        command, input="\n".join(script), cwd=truth.path.parent, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise failure_of("DuckDB", done.returncode, done.stderr)
    times = re.findall(r"user ([\d.]+) sys ([\d.]+)", done.stdout)
    cpu_s = sum(float(user) + float(system) for user, system in times) / REPEATS
    return json.loads(done.stdout.partition("\n")[0]), cpu_s


def measure(name: str, options: Options, figures: Figures) -> None:
    case, truth = CASES[name], exact(options.events)
    rounds = []
    with Server() as server:
        client = server.connect()
        client.query(f"CREATE STREAM s ({SKEWED}) {KEEP_ALL}")
        client.copy("s", truth.path.read_bytes())
        client.query(f"ADVANCE STREAM s TO {truth.rows}")
        for _ in range(options.runs):
            before = server.cpu_s()
            answers = [client.query(f"SELECT {case.call} FROM s")[0][0] for _ in range(REPEATS)]
            once_s = (server.cpu_s() - before) / REPEATS
            window_s = server.time_sink(
                client, f"SELECT {case.call} FROM s [TUMBLE {truth.rows}]", truth.rows
            )
            twin_answer, duckdb_s = run_duckdb(case.twin_sql, truth)
            rounds.append(
                {
                    "once_per_s": truth.rows / once_s,
                    "window_per_s": truth.rows / window_s,
                    "duckdb_per_s": truth.rows / duckdb_s,
                    "error": case.error(json.loads(answers[0]), truth),
                    "duckdb_error": case.error(twin_answer, truth),
                }
            )
    figures |= medians(rounds)


def ratio(figures: Figures) -> float:
    return float(figures["once_per_s"] / figures["duckdb_per_s"])


TABLE = Table(
    "Sketches beside DuckDB's, on input in memory: millions of rows per CPU-second",
    "function",
    [
        number("Weir", lambda f: f["once_per_s"] / 1e6, ".1f"),
        number("in a closing window", lambda f: f["window_per_s"] / 1e6, ".1f"),
        number("DuckDB", lambda f: f["duckdb_per_s"] / 1e6, ".1f"),
        number("ratio", ratio, ".2f"),
        number("Weir's error", "error", ".2%"),
        number("DuckDB's error", "duckdb_error", ".2%"),
    ],
)
SECTION = Section(list(CASES), measure, [TABLE])
