"""The benchmark's inputs, and the queries of queries.sql."""

import re
from dataclasses import dataclass
from pathlib import Path

# The columns of the files that inputs/nexmark.sql writes.
INPUTS = {
    "person": "id BIGINT, name TEXT, email TEXT, city TEXT, state TEXT, ts TIMESTAMP",
    "auction": "id BIGINT, item TEXT, initial_bid BIGINT, reserve BIGINT, ts TIMESTAMP, expires TIMESTAMP,"
    " seller BIGINT, category BIGINT",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, ts TIMESTAMP",
}


@dataclass(frozen=True)
class Query:
    sql: str
    twin_sql: str  # the same query for the peer

    @property
    def reads(self) -> list[str]:
        return [name for name in INPUTS if re.search(rf"(\bFROM |\bJOIN |=){name}\b", self.sql)]


def bare_statement(text: str) -> str:
    return re.sub(r"^--.*\n", "", text, flags=re.MULTILINE).strip().removesuffix(";")


def read_queries(path: Path) -> dict[str, Query]:
    queries = {}
    for block in path.read_text().split("\n-- name: ")[1:]:
        name, _, body = block.partition("\n")
        sql, _, twin = body.partition("\n-- twin\n")
        queries[name] = Query(bare_statement(sql), bare_statement(twin or sql))
    return queries


QUERIES = read_queries(Path(__file__).with_name("queries.sql"))
# Those that can be split by one key or need none; and two sketches, of which the second runs in two stages.
SCALING_OUT = {name: query for name, query in QUERIES.items() if name not in ("q4", "q5", "q6", "q7", "q15")}
SCALING_OUT |= read_queries(Path(__file__).with_name("sketch_queries.sql"))
