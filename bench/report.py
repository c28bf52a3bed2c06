"""Turns the saved figures into Markdown, on standard output, and into the charts of the documentation."""

import importlib.metadata
import sys

import saved
from chart import Bar, draw
from engines import ROOT
from jvm import version_of
from plot import Line, plot
from ratios import is_capped
from section import Figure, Results, each
from sections import SECTIONS
from sections.accuracy import FAMILIES
from sections.flink import OVER_FLINK
from sections.nexmark import OVER_DUCKDB
from sections.siddhi import over_siddhi
from tables import failure_lines, whole_table

PLOT = ROOT / "docs/synopses.svg"


def draw_ratios(peer: str, version: str, results: Results, ratio: Figure) -> None:
    """Each peer has a chart of its own, so that measuring one leaves the others' charts as they are."""
    if ratios := each(results, ratio):
        bars = [Bar(case, ratios.get(case), is_capped(figures)) for case, figures in results.items()]
        path = ROOT / f"docs/benchmarks-{peer.lower()}.svg"
        path.write_text(draw(f"Weir's rows per CPU-second, as a multiple of {peer} {version}'s", bars))
        print(f"drew {path}", file=sys.stderr)


def plot_accuracy(results: Results) -> None:
    lines = []
    for name, family in FAMILIES.items():
        cases = [results[f"{name}:{setting}"] for setting in family.settings]
        points = [(figures["bytes"], figures["error"]) for figures in cases if figures.get("error")]
        lines.append(Line(f"{name}: {family.error_name}", points))
    if any(line.points for line in lines):
        PLOT.write_text(plot("Measured error against the memory of a view's synopsis", lines))
        print(f"drew {PLOT}", file=sys.stderr)


def report(events: int) -> int:
    found: dict[str, Results] = {}
    for name in sorted(SECTIONS, key=lambda name: name != "nexmark"):
        results = saved.load(name, events)
        if results:
            # A case that was never run gets an empty row, so that a summary shows how many it lacks.
            found[name] = {case: results.get(case, {}) for case in SECTIONS[name].cases}
    if not found:
        print(f"there are no saved figures for {events:,} events", file=sys.stderr)
        return 1
    dates = sorted(figures["date"] for results in found.values() for figures in results.values() if figures)
    print(f"Measured from {dates[0]} to {dates[-1]}, with --events {events}.")
    for name, results in found.items():
        print(
            *(whole_table(table, results) for table in SECTIONS[name].tables),
            *failure_lines(results),
            sep="\n",
        )
    draw_ratios("DuckDB", importlib.metadata.version("duckdb-cli"), found.get("nexmark", {}), OVER_DUCKDB)
    draw_ratios("Flink", version_of("flink"), found.get("flink", {}), OVER_FLINK)
    draw_ratios("Siddhi", version_of("siddhi"), found.get("siddhi", {}), over_siddhi)
    if "accuracy" in found:
        plot_accuracy(found["accuracy"])
    return 0
