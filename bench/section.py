"""What a section of the benchmark is: cases to measure, and tables that show their figures beside targets."""

import math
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
class Verdict:
    target: str
    measured: str
    met: bool | None  # None if the figures cannot tell


@dataclass(frozen=True)
class Table:
    title: str
    first_heading: str
    columns: Sequence[Column]
    verdicts: Callable[[Results], list[Verdict]] = lambda _: []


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


def met(heading: str, test: Callable[[Figures], bool]) -> Column:
    return Column(heading, lambda figures: "met" if test(figures) else "MISSED")


def each(results: Results, figure: Figure) -> dict[str, float]:
    """The figure of every case that has what it needs."""
    values = {}
    for case, figures in results.items():
        try:
            values[case] = figure(figures)
        except KeyError:
            continue
    return values


def every_case(
    target: str,
    figure: Figure,
    *,
    at_least: float | None = None,
    at_most: float = math.inf,
    form: str = "{:.2f}×",
) -> Callable[[Results], list[Verdict]]:
    """Judges a limit that each case must keep, by the worst of them."""

    def judge(results: Results) -> list[Verdict]:
        values = each(results, figure)
        if not values:
            return []
        worst = (max if at_least is None else min)(values, key=values.__getitem__)
        measured = form.format(values[worst]) + (f" at worst ({worst})" if len(values) > 1 else "")
        kept = values[worst] <= at_most and (at_least is None or values[worst] >= at_least)
        return [Verdict(target, measured, None if kept and len(values) < len(results) else kept)]

    return judge


def percentile(samples: Iterable[float], percent: int) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[percent - 1]


def medians(rounds: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}
