"""Weir's operator beside Flink SQL's own plan, on one cluster."""

from dataclasses import asdict

from compare import check_size, compare_changelog
from data import count_rows, generate
from options import Options
from queries import QUERIES, SCALING_OUT
from ratios import bound, rate, summary
from section import Figures, Results, Section, Table, number
from sections.flink import CHECK_EVENTS, OVER_FLINK
from weir_on_flink import SharedCluster

MIB = 1 << 20


def measure(name: str, options: Options, figures: Figures) -> None:
    """Each query has its own JVM. The runs that give the answers also warm it. Flink SQL has no sketches."""
    query = SCALING_OUT[name]
    small = generate("nexmark", check_size(options, CHECK_EVENTS))
    data, tenth = generate("nexmark", options.events), generate("nexmark", options.events // 10)
    figures["rows"] = sum(count_rows(data / f"{stream}.csv") for stream in query.reads)
    with SharedCluster(options.flink_parallelism, options.flink_heap) as cluster:
        if name in QUERIES and not options.no_check:
            cluster.compare_weir(query, small)
        figures["tenth"] = cluster.measure_weir(query.sql, tenth, 1)
        figures["weir"] = cluster.measure_weir(query.sql, data, options.runs)
        if name in QUERIES and options.flink_runs:
            changelog = cluster.write_changelog(name, small)
            if not options.no_check:
                compare_changelog("Flink", changelog, query, small)
            figures["flink"] = asdict(cluster.measure(name, data, options.flink_runs, options.flink_cap))


def native_mib(figures: Figures, run: str = "weir") -> float:
    return float(figures[run]["peakNativeBytes"] / MIB)


def summaries(results: Results) -> list[str]:
    nexmark = {name: figures for name, figures in results.items() if name in QUERIES}
    return summary("Against Flink SQL", nexmark, OVER_FLINK)


TABLE = Table(
    "On one Flink cluster: million rows per CPU-second, and Weir's memory in MiB",
    "query",
    [
        number("Weir", rate("weir"), ".2f"),
        bound("Flink SQL", rate("flink"), ".2f", "<"),
        bound("ratio", OVER_FLINK, ".1f", ">"),
        number(
            "shuffled bytes a row", lambda figures: figures["weir"]["shuffledBytes"] / figures["rows"], ".1f"
        ),
        number("native peak", native_mib),
        number("on a tenth", lambda figures: native_mib(figures, "tenth")),
        number("whole JVM", lambda figures: figures["weir"]["peak_mib"]),
    ],
    summaries,
)
SECTION = Section(list(SCALING_OUT), measure, [TABLE])
