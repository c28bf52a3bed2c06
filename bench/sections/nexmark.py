"""Nexmark's queries in Weir, DuckDB and Flink; and in Weir on two threads, and on a tenth of the input."""

from dataclasses import asdict

import saved
from compare import compare_changelog, compare_weir
from data import count_rows, generate
from engines import Failure
from flink import Flink
from measure import Cost, measure_duckdb, measure_weir, summarise
from options import Options
from queries import QUERIES, Query
from section import Figures, Section
from sections.nexmark_tables import ANSWERS, TABLES

WEIR_CHECK_EVENTS = 1_000_000
FLINK_CHECK_EVENTS = 250_000  # 25 seconds of event time, so several windows close


def race(query: Query, options: Options) -> Figures:
    """The runs alternate, so that a change in the machine's load falls on all alike."""
    data, tenth = generate("nexmark", options.events), generate("nexmark", options.events // 10)
    rows = sum(count_rows(data / f"{name}.csv") for name in query.reads)
    rounds: list[dict[str, Cost]] = [
        {
            "weir": measure_weir(query, data),
            "two_threads": measure_weir(query, data, threads=2),
            "tenth": measure_weir(query, tenth),
            "duckdb": measure_duckdb(query, data),
        }
        for _ in range(options.runs)
    ]
    return {"rows": rows} | {name: asdict(summarise([costs[name] for costs in rounds])) for name in rounds[0]}


def check_size(options: Options, usual: int) -> int:
    return options.check_events or (options.events if options.check else min(options.events, usual))


def check_weir(query: Query, options: Options, figures: Figures) -> None:
    events = check_size(options, WEIR_CHECK_EVENTS)
    data = generate("nexmark", events)
    if options.check:
        compare_weir(query, data, as_steps=False)
    for threads in (1, 2):
        figures["result_rows"] = compare_weir(query, data, as_steps=True, threads=threads)
    figures["weir_same_at"] = events


def run_flink(name: str, options: Options, figures: Figures) -> None:
    """Each query has its own JVM, and so its own heap. The run that gives the answer also warms it."""
    events = check_size(options, FLINK_CHECK_EVENTS)
    small = generate("nexmark", events)
    with Flink(options.flink_parallelism, options.flink_heap) as flink:
        changelog = flink.write_changelog(name, small)
        if not options.no_check:
            compare_changelog("Flink", changelog, QUERIES[name], small)
            figures["flink_same_at"] = events
        if not options.check:
            cost = flink.measure(
                name, generate("nexmark", options.events), options.flink_runs, options.flink_cap
            )
            if cost.cpu_s > 0:  # else the input is so small that start-up hides it
                figures["flink"] = asdict(cost)


def measure(name: str, options: Options, figures: Figures) -> None:
    if not options.flink_runs and not options.check:
        earlier = saved.load("nexmark", options.events).get(name, {})
        if "flink" in earlier:
            figures |= {key: earlier[key] for key in ("flink", "flink_same_at") if key in earlier}
            figures["flink_is_earlier"] = True
    try:
        if not options.no_check:
            check_weir(QUERIES[name], options, figures)
        if not options.check:
            figures |= race(QUERIES[name], options)
    except Failure as failure:
        figures["failure"] = str(failure)  # Flink's figures are still worth having for a later run
    if options.flink_runs:
        run_flink(name, options, figures)


SECTION = Section(list(QUERIES), measure, TABLES, answers=ANSWERS)
