"""Nexmark's queries in Weir's shell and in Flink SQL. Both compute every change, and then discard it."""

from dataclasses import asdict

from compare import check_size, compare_changelog
from data import count_rows, generate
from flink import Flink
from measure import measure_weir, summarise
from options import Options
from queries import QUERIES
from ratios import bound, cpu_ratio, part, rate, summary, uncapped
from section import Figures, Section, Table, number

CHECK_EVENTS = 250_000  # 25 seconds of event time, so several windows close
OVER_FLINK = cpu_ratio("flink")


def run_flink(name: str, options: Options, figures: Figures) -> None:
    """Each query has its own JVM, and so its own heap. The run that gives the answer also warms it."""
    events = check_size(options, CHECK_EVENTS)
    small = generate("nexmark", events)
    with Flink(options.flink_parallelism, options.flink_heap) as flink:
        changelog = flink.write_changelog(name, small)
        if not options.no_check:
            compare_changelog("Flink", changelog, QUERIES[name], small)
            figures["same_at"] = events
        if not options.check:
            data = generate("nexmark", options.events)
            cost = flink.measure(name, data, options.flink_runs, options.flink_cap)
            if cost.cpu_s > 0:  # else the input is so small that start-up hides it
                figures["flink"] = asdict(cost)


def measure(name: str, options: Options, figures: Figures) -> None:
    if not options.check:
        query, data = QUERIES[name], generate("nexmark", options.events)
        figures["rows"] = sum(count_rows(data / f"{stream}.csv") for stream in query.reads)
        figures["weir"] = asdict(summarise([measure_weir(query, data) for _ in range(options.runs)]))
    if options.flink_runs:
        run_flink(name, options, figures)


def memory_ratio(figures: Figures) -> float:
    return float(figures["flink"]["peak_mib"] / figures["weir"]["peak_mib"])


SPEED = Table(
    "Nexmark beside Flink SQL, with results discarded: million rows per CPU-second",
    "query",
    [
        number("Weir", rate("weir"), ".2f"),
        uncapped("Flink", rate("flink"), ".3f"),
        bound("× Flink", OVER_FLINK, ".1f", ">"),
    ],
    lambda results: summary("Against Flink", results, OVER_FLINK),
)
MEMORY = Table(
    "Nexmark beside Flink SQL, with results discarded: peak resident memory in MiB",
    "query",
    [
        number("Weir", part("weir", "peak_mib")),
        bound("Flink", part("flink", "peak_mib"), ",.0f", ">"),
        bound("Flink over Weir", memory_ratio, ".1f", ">"),
        uncapped("Flink's last heap", part("flink", "heap_mib"), ",.0f"),
        uncapped("its collector's share of CPU", part("flink", "collector_share"), ".0%"),
    ],
    lambda results: summary("Flink's memory over Weir's", results, memory_ratio),
)
ANSWERS = Table(
    "Nexmark: the net of Flink's changelog was the same as DuckDB's result",
    "query",
    [number("on this many events", "same_at")],
)
SECTION = Section(list(QUERIES), measure, [SPEED, MEMORY, ANSWERS], answers=ANSWERS)
