"""The tables and targets of the section nexmark. A capped run of Flink's gives only bounds."""

from statistics import geometric_mean

from queries import GROWING_STATE
from section import Column, Figure, Figures, Results, Table, Verdict, each, met, number


def over_duckdb(figures: Figures) -> float:
    return float(figures["duckdb"]["cpu_s"] / figures["weir"]["cpu_s"])


def over_flink(figures: Figures) -> float:
    return float(figures["flink"]["cpu_s"] / figures["weir"]["cpu_s"])


def memory_share(figures: Figures) -> float:
    return float(figures["weir"]["peak_mib"] / figures["flink"]["peak_mib"])


def speed_up(figures: Figures) -> float:
    return float(figures["weir"]["wall_s"] / figures["two_threads"]["wall_s"])


def time_growth(figures: Figures) -> float:
    return float(figures["weir"]["cpu_s"] / figures["tenth"]["cpu_s"])


def growth_limit(figures: Figures) -> float:
    return 15 if figures["case"] in GROWING_STATE else 11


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


def ratio_verdicts(
    name: str,
    results: Results,
    figure: Figure,
    mean_limit: float,
    limit: float | None,
    *,
    flink: bool = False,
) -> list[Verdict]:
    """The ratios of capped runs are too low, so they can meet a target but not miss it."""
    ratios = each(results, figure)
    if not ratios:
        return []
    bounds = {case for case in ratios if flink and is_capped(results[case])}
    mean = geometric_mean(ratios.values())
    measured = f"{'over ' if bounds else ''}{mean:.2f}× on {len(ratios)} of {len(results)} queries"
    measured += f", {len(bounds)} of them capped" if bounds else ""
    outcome = None if (bounds and mean < mean_limit) or len(ratios) < len(results) else mean >= mean_limit
    verdicts = [Verdict(f"{name}, at least {mean_limit}× as a geometric mean", measured, outcome)]
    if limit is not None:
        under = [case for case, ratio in ratios.items() if ratio < limit]
        named = under or [min(ratios, key=ratios.__getitem__)]
        measured = ", ".join(
            f"{case} {'over ' if case in bounds else ''}{ratios[case]:.2f}×" for case in named
        )
        outcome = False if set(under) - bounds else None if under or len(ratios) < len(results) else True
        verdicts.append(
            Verdict(
                f"{name}, no query under {limit}×", measured if under else f"the least is {measured}", outcome
            )
        )
    return verdicts


def speed_verdicts(results: Results) -> list[Verdict]:
    earlier = any(figures.get("flink_is_earlier") for figures in results.values())
    flink = "Against Flink (as an earlier run measured it)" if earlier else "Against Flink"
    return [
        *ratio_verdicts(flink, results, over_flink, 30, 10, flink=True),
        *ratio_verdicts("Against DuckDB", results, over_duckdb, 3, 1),
    ]


def memory_verdicts(results: Results) -> list[Verdict]:
    return ratio_verdicts(
        "Flink's memory over Weir's", results, lambda f: 1 / memory_share(f), 10, 1, flink=True
    )


def scaling_verdicts(results: Results) -> list[Verdict]:
    growths = each(results, time_growth)
    if not growths:
        return []
    over = [
        f"{case} {growth:.1f}×" for case, growth in growths.items() if growth > growth_limit(results[case])
    ]
    measured = ", ".join(over) or f"the most is {max(growths.values()):.1f}×"
    return [
        *ratio_verdicts("Two threads against one", results, speed_up, 1.7, None),
        Verdict("Ten times the input, every query within its limit", measured, not over),
    ]


SPEED = Table(
    "Nexmark: millions of rows per CPU-second",
    "query",
    [
        number("rows read", "rows", "9,"),
        number("Weir", rate("weir"), ".2f"),
        number("DuckDB", rate("duckdb"), ".2f"),
        uncapped("Flink", rate("flink"), ".3f"),
        number("× DuckDB", over_duckdb, ".2f"),
        bound("× Flink", over_flink, ".1f", ">"),
        number("Weir, CPU s", part("weir", "cpu_s"), ".2f"),
        number("DuckDB, CPU s", part("duckdb", "cpu_s"), ".2f"),
        bound("Flink, CPU s", part("flink", "cpu_s"), ".1f", ">"),
    ],
    speed_verdicts,
)
MEMORY = Table(
    "Nexmark: peak resident memory in MiB",
    "query",
    [
        number("Weir", part("weir", "peak_mib")),
        number("Weir, a tenth of the input", part("tenth", "peak_mib")),
        number("DuckDB", part("duckdb", "peak_mib")),
        bound("Flink", part("flink", "peak_mib"), ",.0f", ">"),
        bound("Flink over Weir", lambda f: 1 / memory_share(f), ".1f", ">"),
        uncapped("Flink's last heap", part("flink", "heap_mib"), ",.0f"),
        uncapped("its collector's share of CPU", part("flink", "collector_share"), ".0%"),
    ],
    memory_verdicts,
)
SCALING = Table(
    "Nexmark: Weir with two threads, and with ten times the input",
    "query",
    [
        number("1 thread, wall s", part("weir", "wall_s"), ".2f"),
        number("2 threads, wall s", part("two_threads", "wall_s"), ".2f"),
        number("speed-up", speed_up, ".2f"),
        number("a tenth, CPU s", part("tenth", "cpu_s"), ".3f"),
        number("all over a tenth", time_growth, ".1f"),
        number("limit", growth_limit),
        met("target", lambda f: time_growth(f) <= growth_limit(f)),
    ],
    scaling_verdicts,
)
ANSWERS = Table(
    "Nexmark: the numbers of events on which the full result was the same as DuckDB's",
    "query",
    [
        number("Weir, 1 and 2 threads", "weir_same_at"),
        number("rows in that result", "result_rows"),
        number("Flink, changelog netted", "flink_same_at"),
    ],
)
TABLES = [SPEED, MEMORY, SCALING, ANSWERS]
