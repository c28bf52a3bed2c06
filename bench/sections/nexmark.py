"""Nexmark's queries in Weir and in DuckDB, on one thread.

Both engines keep a result that is a relation. Both compute the rows of a stream, and then discard them.
"""

from dataclasses import asdict

from compare import check_size, compare_weir
from data import count_rows, generate
from engines import yields_relation
from measure import measure_duckdb, measure_duckdb_table, measure_weir, measure_weir_view, summarise
from options import Options
from queries import QUERIES, Query
from ratios import cpu_ratio, part, rate, summary
from section import Column, Figures, Results, Section, Table, number

CHECK_EVENTS = 1_000_000
OVER_DUCKDB = cpu_ratio("duckdb")


def race(query: Query, options: Options, *, is_relation: bool) -> Figures:
    """The runs alternate, so that a change in the machine's load falls on both alike."""
    data = generate("nexmark", options.events)
    rows = sum(count_rows(data / f"{name}.csv") for name in query.reads)
    weir, duckdb = [], []
    for _ in range(options.runs):
        weir.append(measure_weir_view(query, data) if is_relation else measure_weir(query, data))
        duckdb.append(measure_duckdb_table(query, data) if is_relation else measure_duckdb(query, data))
    return {"rows": rows, "weir": asdict(summarise(weir)), "duckdb": asdict(summarise(duckdb))}


def check(query: Query, options: Options, *, is_relation: bool) -> Figures:
    events = check_size(options, CHECK_EVENTS)
    data = generate("nexmark", events)
    if options.check:
        compare_weir(query, data, "one-shot result")
        compare_weir(query, data, "steps", threads=2)
    if is_relation:
        compare_weir(query, data, "view")
    return {"result_rows": compare_weir(query, data, "steps"), "same_at": events}


def measure(name: str, options: Options, figures: Figures) -> None:
    query = QUERIES[name]
    is_relation = yields_relation(query.sql, generate("nexmark", check_size(options, CHECK_EVENTS)))
    figures["result"] = "relation" if is_relation else "stream"
    if not options.no_check:
        figures |= check(query, options, is_relation=is_relation)
    if not options.check:
        figures |= race(query, options, is_relation=is_relation)


def summaries(results: Results) -> list[str]:
    lines = summary("Against DuckDB", results, OVER_DUCKDB)
    for kind in ("relation", "stream"):
        cases = {case: figures for case, figures in results.items() if figures.get("result") == kind}
        lines += summary(f"On {kind}s", cases, OVER_DUCKDB)
    return lines


SPEED = Table(
    "Nexmark beside DuckDB: million rows per CPU-second, and peak resident memory",
    "query",
    [
        Column("its result", lambda figures: str(figures["result"])),
        number("Weir", rate("weir"), ".2f"),
        number("DuckDB", rate("duckdb"), ".2f"),
        number("× DuckDB", OVER_DUCKDB, ".2f"),
        number("Weir, MiB", part("weir", "peak_mib")),
        number("DuckDB, MiB", part("duckdb", "peak_mib")),
    ],
    summaries,
)
ANSWERS = Table(
    "Nexmark: Weir's full result was the same as DuckDB's",
    "query",
    [number("on this many events", "same_at"), number("rows in that result", "result_rows")],
)
SECTION = Section(list(QUERIES), measure, [SPEED, ANSWERS], answers=ANSWERS)
