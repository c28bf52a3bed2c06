"""Columns and summaries that set Weir's cost beside a peer's. A capped run gives only bounds."""

from statistics import geometric_mean

from section import Column, Figure, Figures, Results, each


def cpu_ratio(peer: str) -> Figure:
    """Weir's rows per CPU-second, as a multiple of the peer's."""
    return lambda figures: float(figures[peer]["cpu_s"] / figures["weir"]["cpu_s"])


def is_capped(figures: Figures) -> bool:
    return bool(figures.get("flink", {}).get("capped"))


def part(engine: str, name: str) -> Figure:
    return lambda figures: float(figures[engine][name])


def rate(engine: str) -> Figure:
    return lambda figures: float(figures["rows"] / figures[engine]["cpu_s"] / 1e6)


def bound(heading: str, figure: Figure, form: str, sign: str) -> Column:
    return Column(heading, lambda f: (sign if is_capped(f) else "") + format(figure(f), form))


def uncapped(heading: str, figure: Figure, form: str) -> Column:
    return Column(heading, lambda f: "capped" if is_capped(f) else format(figure(f), form))


def summary(name: str, results: Results, figure: Figure) -> list[str]:
    """A line with the geometric mean of a ratio, and its weakest cases. No line if no case has the ratio."""
    ratios = each(results, figure)
    if not ratios:
        return []
    capped = {case for case in ratios if is_capped(results[case])}
    weakest = [case for case in ratios if ratios[case] < 1] or [min(ratios, key=ratios.__getitem__)]
    listed = ", ".join(f"{case} {'over ' if case in capped else ''}{ratios[case]:.2f}×" for case in weakest)
    return [
        f"{name}: {'over ' if capped else ''}{geometric_mean(ratios.values()):.2f}× as a geometric mean"
        f" of {len(ratios)} of the {len(results)} queries; weakest on {listed}"
    ]
