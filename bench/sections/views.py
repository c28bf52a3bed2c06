"""A thousand materialized views that differ in an equality's constant, beside one."""

from collections import Counter

from data import NUMBERS, numbers
from engines import expect
from options import Options
from section import Figures, Section, Table, medians, number
from server import Server

MANY = 1000


def cpu_s(views: int, csv: bytes, rows_by_key: Counter[int]) -> float:
    with Server() as server:
        client = server.connect()
        client.query(f"CREATE STREAM numbers ({NUMBERS})")
        for k in range(views):
            client.query(
                f"CREATE MATERIALIZED VIEW v{k} AS SELECT count(*) AS n, sum(v) FROM numbers WHERE k = {k}"
            )
        before = server.cpu_s()
        client.copy("numbers", csv)
        server.wait_until_idle()  # reading each view would add the cost of a thousand queries
        used_s = server.cpu_s() - before
        for k in range(views):
            expect(f"rows in view {k}", client.value(f"SELECT n FROM v{k}"), rows_by_key[k])
        return used_s


def measure(_: str, options: Options, figures: Figures) -> None:
    rows = options.events // 5
    csv = numbers(rows)
    rows_by_key = Counter(int(line.split(b",")[1]) for line in csv.splitlines())
    rounds = [
        {"one_cpu_s": cpu_s(1, csv, rows_by_key), "many_cpu_s": cpu_s(MANY, csv, rows_by_key)}
        for _run in range(options.runs)
    ]
    figures |= medians(rounds) | {"rows": rows}


def ratio(figures: Figures) -> float:
    return float(figures["many_cpu_s"] / figures["one_cpu_s"])


TABLE = Table(
    "Views that differ in an equality's constant: server CPU seconds, with the COPY that feeds them",
    "views",
    [
        number("rows sent", "rows"),
        number("one view", "one_cpu_s", ".3f"),
        number(f"{MANY:,} views", "many_cpu_s", ".3f"),
        number("ratio", ratio, ".1f"),
    ],
)
SECTION = Section(["equality"], measure, [TABLE])
