"""Turns the saved figures into Markdown, on standard output, and into the charts of the documentation."""

import importlib.metadata
import sys

import saved
from chart import Bar, Panel, draw
from engines import ROOT
from jvm import version_of
from plot import Line, plot
from section import Figure, Results, each
from sections import SECTIONS
from sections.accuracy import FAMILIES
from sections.nexmark_tables import is_capped, over_duckdb, over_flink
from sections.siddhi import over_siddhi
from tables import failure_lines, whole_table

CHART = ROOT / "docs/benchmarks.svg"
PLOT = ROOT / "docs/synopses.svg"


def panel(title: str, results: Results, ratio: Figure, *, flink: bool = False) -> Panel:
    ratios = each(results, ratio)
    bars = [Bar(case, ratios.get(case), flink and is_capped(figures)) for case, figures in results.items()]
    return Panel(title, bars if ratios else [])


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
            # A case that was never run gets an empty row, so that no verdict passes for one on all of them.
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
    nexmark, siddhi = found.get("nexmark", {}), found.get("siddhi", {})
    panels = [
        panel(f"Nexmark, against DuckDB {importlib.metadata.version('duckdb-cli')}", nexmark, over_duckdb),
        panel(f"Nexmark, against Flink {version_of('flink')}", nexmark, over_flink, flink=True),
        panel(f"Patterns and windows, against Siddhi {version_of('siddhi')}", siddhi, over_siddhi),
    ]
    if panels := [panel for panel in panels if panel.bars]:
        CHART.write_text(draw("Weir's rows per CPU-second, as a multiple of each peer's", panels))
        print(f"drew {CHART}", file=sys.stderr)
    if "accuracy" in found:
        plot_accuracy(found["accuracy"])
    return 0
