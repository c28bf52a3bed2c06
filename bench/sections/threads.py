"""Nexmark's queries in Weir on one thread and on two, and on a tenth of the input. Results are discarded."""

from dataclasses import asdict

from compare import check_size, compare_weir
from data import generate
from measure import measure_weir, summarise
from options import Options
from queries import QUERIES
from ratios import part, summary
from section import Figures, Section, Table, number
from sections.nexmark import CHECK_EVENTS


def measure(name: str, options: Options, figures: Figures) -> None:
    """The runs alternate, so that a change in the machine's load falls on all alike."""
    query = QUERIES[name]
    if not options.no_check:
        compare_weir(query, generate("nexmark", check_size(options, CHECK_EVENTS)), "steps", threads=2)
    data, tenth = generate("nexmark", options.events), generate("nexmark", options.events // 10)
    rounds = [
        {
            "one_thread": measure_weir(query, data),
            "two_threads": measure_weir(query, data, threads=2),
            "tenth": measure_weir(query, tenth),
        }
        for _ in range(options.runs)
    ]
    figures |= {run: asdict(summarise([costs[run] for costs in rounds])) for run in rounds[0]}


def speed_up(figures: Figures) -> float:
    return float(figures["one_thread"]["wall_s"] / figures["two_threads"]["wall_s"])


TABLE = Table(
    "Nexmark: Weir with two threads, and with ten times the input",
    "query",
    [
        number("1 thread, wall s", part("one_thread", "wall_s"), ".2f"),
        number("2 threads, wall s", part("two_threads", "wall_s"), ".2f"),
        number("speed-up", speed_up, ".2f"),
        number("a tenth, CPU s", part("tenth", "cpu_s"), ".3f"),
        number("all over a tenth", lambda f: f["one_thread"]["cpu_s"] / f["tenth"]["cpu_s"], ".1f"),
        number("peak MiB", part("one_thread", "peak_mib")),
        number("on a tenth", part("tenth", "peak_mib")),
    ],
    lambda results: summary("Two threads against one", results, speed_up),
)
SECTION = Section(list(QUERIES), measure, [TABLE])
