"""What an event costs a pattern while few, and while many, partial matches wait on an equality."""

from compare import compare_weir
from data import generate
from measure import measure_weir, summarise
from options import Options
from queries import Query
from section import Figures, Section, Table, number

FEW, MANY = 1_000, 100_000
FIRST_BIDS = Query(
    "SELECT a.id, b.price FROM PATTERN (EVERY a=auction -> b=bid[auction = a.id])",
    "SELECT a.id, arg_min(b.price, b.ts) AS price"
    " FROM auction a JOIN bid b ON b.auction = a.id AND b.ts > a.ts GROUP BY a.id",
)
SAME_COLUMNS = "SELECT id, 0 FROM auction UNION ALL SELECT auction, price FROM bid"
READING = Query(SAME_COLUMNS, SAME_COLUMNS)


def measure(_: str, options: Options, figures: Figures) -> None:
    many = min(MANY, options.events // 5)
    sizes = {"few": max(many * FEW // MANY, 1), "many": many}
    inputs = {size: generate("waiting", options.events, WAITING=str(count)) for size, count in sizes.items()}
    if not options.no_check:
        events = options.check_events or min(options.events, 10 * MANY)
        for count in sizes.values():
            compare_weir(
                FIRST_BIDS, generate("waiting", events, WAITING=str(min(count, events // 5))), "steps"
            )
    # The runs alternate, so that a change in the machine's load falls on all alike.
    trials = [(size, query) for size in sizes for query in (FIRST_BIDS, READING)]
    rounds = [
        {(size, query): measure_weir(query, inputs[size]) for size, query in trials}
        for _run in range(options.runs)
    ]
    for size, count in sizes.items():
        whole, reading = (
            summarise([costs[size, query] for costs in rounds]) for query in (FIRST_BIDS, READING)
        )
        figures |= {
            size: count,
            f"{size}_ns": whole.cpu_s * 1e9 / options.events,
            f"{size}_net_ns": (whole.cpu_s - reading.cpu_s) * 1e9 / options.events,
            f"{size}_peak_mib": whole.peak_mib,
        }


TABLE = Table(
    "Partial matches that wait on an equality: CPU time for an event",
    "pattern",
    [
        *(
            column
            for size in ("few", "many")
            for column in (
                number("waiting", size),
                number("ns", f"{size}_ns"),
                number("less reading", f"{size}_net_ns"),
                number("peak MiB", f"{size}_peak_mib"),
            )
        ),
        number("ratio", lambda f: f["many_ns"] / f["few_ns"], ".2f"),
        number("less reading", lambda f: f["many_net_ns"] / f["few_net_ns"], ".2f"),
    ],
)
SECTION = Section(["first_bid"], measure, [TABLE])
