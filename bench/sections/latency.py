"""The delay from an INSERT to its change at a subscriber, beside a round trip of SELECT 1."""

from options import Options
from probe import Probe
from section import Figure, Figures, Section, Table, medians, number, percentile
from server import Server

THREADS = {"one_thread": 1, "all_cores": None}
WARM_UP = 500


def one_run(threads: int | None, samples: int) -> dict[str, float]:
    with Server(threads) as server:
        probe = Probe(server)
        # The two alternate, so that a change in the machine's load falls on both alike.
        pairs = [(probe.round_trip_s(), probe.insert_delay_s()) for _ in range(WARM_UP + samples)][WARM_UP:]
    return {
        f"{name}_p{percent}_us": percentile(delays, percent) * 1e6
        for name, delays in zip(("select", "insert"), zip(*pairs, strict=True), strict=True)
        for percent in (50, 99)
    }


def measure(case: str, options: Options, figures: Figures) -> None:
    samples = max(options.events // 1000, 1000)
    figures |= medians([one_run(THREADS[case], samples) for _ in range(options.runs)]) | {"samples": samples}


def ratio(percent: int) -> Figure:
    return lambda figures: float(figures[f"insert_p{percent}_us"] / figures[f"select_p{percent}_us"])


TABLE = Table(
    "From sending an INSERT to its change reaching a subscriber, in µs",
    "server",
    [
        number("samples", "samples"),
        number("SELECT 1, p50", "select_p50_us"),
        number("INSERT, p50", "insert_p50_us"),
        number("ratio", ratio(50), ".2f"),
        number("SELECT 1, p99", "select_p99_us"),
        number("INSERT, p99", "insert_p99_us"),
        number("ratio", ratio(99), ".2f"),
    ],
)
SECTION = Section(list(THREADS), measure, [TABLE])
