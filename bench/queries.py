"""The benchmark's inputs and queries, after Nexmark. To add a query, add an entry to QUERIES."""

from dataclasses import dataclass

# The columns of the files that generate.sql writes.
INPUTS = {
    "person": "id BIGINT, name TEXT, email TEXT, city TEXT, state TEXT, ts TIMESTAMP",
    "auction": "id BIGINT, item TEXT, initial_bid BIGINT, reserve BIGINT, ts TIMESTAMP, expires TIMESTAMP,"
    " seller BIGINT, category BIGINT",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel TEXT, url TEXT, ts TIMESTAMP",
}


@dataclass(frozen=True)
class Query:
    sql: str
    batch_sql: str = ""  # for DuckDB, where it differs
    reads: tuple[str, ...] = ("bid",)
    is_relation: bool = False  # its steps retract rows

    @property
    def duckdb_sql(self) -> str:
        return self.batch_sql or self.sql


QUERIES = {
    # Every bid, untouched: the cost of reading alone.
    "q0": Query("SELECT auction, bidder, price, channel, url, ts FROM bid"),
    # Every bid, with its price turned from dollars into euros.
    "q1": Query("SELECT auction, bidder, 0.908 * price AS euros, channel, url, ts FROM bid"),
    # The bids on one auction in 123.
    "q2": Query("SELECT auction, price FROM bid WHERE auction % 123 = 0"),
    # For each auction and day, its bids in all and in three price bands, and a summary of their prices.
    "q17": Query(
        """SELECT auction, ts::DATE AS d, count(*) AS n,
                  count(*) FILTER (WHERE price < 10000) AS cheap,
                  count(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS middling,
                  count(*) FILTER (WHERE price >= 1000000) AS dear,
                  min(price) AS lo, max(price) AS hi, avg(price) AS mean, sum(price) AS total
           FROM bid GROUP BY auction, d""",
        is_relation=True,
    ),
}
