"""What a section of the benchmark is: cases to measure, and tables that show their figures."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from options import Options

Figures = dict[str, Any]  # of one case, as they are saved in JSON
Results = dict[str, Figures]  # by case
Figure = Callable[[Figures], float]


@dataclass(frozen=True)
class Column:
    heading: str
    text: Callable[[Figures], str]


@dataclass(frozen=True)
class Table:
    title: str
    first_heading: str
    columns: Sequence[Column]
    summaries: Callable[[Results], list[str]] = lambda _: []  # lines to print below the rows


@dataclass(frozen=True)
class Section:
    cases: Sequence[str]
    # Fills in the figures of a case. What it has filled in is kept even if it then raises a Failure.
    measure: Callable[[str, Options, Figures], None]
    tables: Sequence[Table]
    answers: Table | None = None  # what --check shows; without it, --check skips the section


def number(heading: str, figure: str | Figure, form: str = ",.0f") -> Column:
    return Column(
        heading, lambda figures: format(figures[figure] if isinstance(figure, str) else figure(figures), form)
    )


def each(results: Results, figure: Figure) -> dict[str, float]:
    """The figure of every case that has what it needs."""
    values = {}
    for case, figures in results.items():
        try:
            values[case] = figure(figures)
        except KeyError:
            continue
    return values


def percentile(samples: Iterable[float], percent: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[percent - 1]


def medians(rounds: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}
