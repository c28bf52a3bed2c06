"""The input of the sections on sketches, and the exact answers from which their errors are measured."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cache

from client import Client
from data import generate

SKEWED = "t BIGINT, v BIGINT, z BIGINT, WATERMARK FOR t AS t"


class Exact:
    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.path = generate("skewed", rows) / "skewed.csv"
        self.v: list[int] = []
        self.z_counts: Counter[int] = Counter()
        with self.path.open() as file:
            for line in file:
                _, v, z = line.split(",")
                self.v.append(int(v))
                self.z_counts[int(z)] += 1
        self._sorted_v = sorted(self.v)

    def rank_error(self, value: float, share: float) -> float:
        """How far the rank of `value` among the values of v is from `share`."""
        low, high = (find(self._sorted_v, value) / self.rows for find in (bisect_left, bisect_right))
        return max(low - share, share - high, 0)


@cache
def exact(rows: int) -> Exact:
    return Exact(rows)


def synopsis_bytes(client: Client, view: str) -> int:
    """What the view's operators hold once it has caught up."""
    client.query(f"SELECT count(*) FROM {view}")
    plan = json.loads(client.query(f"EXPLAIN (ANALYZE, FORMAT json) {view}")[0][0])
    return sum(
        int(synopsis["bytes"]) for counters in plan["counters"] for synopsis in counters.get("synopses", [])
    )
