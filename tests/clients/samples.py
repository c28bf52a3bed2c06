"""One value of every type, and a stream to subscribe to."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal


@dataclass
class Sample:
    type: str
    value: object
    text: str


SAMPLES = [
    Sample("BOOLEAN", True, "t"),
    Sample("SMALLINT", -32768, "-32768"),
    Sample("INTEGER", 70000, "70000"),
    Sample("BIGINT", 2**40, "1099511627776"),
    Sample("REAL", 1.5, "1.5"),
    Sample("DOUBLE PRECISION", -0.1, "-0.1"),
    Sample("NUMERIC(10, 2)", Decimal("12345.60"), "12345.60"),
    Sample("TEXT", "żółw \\ 'x'", "żółw \\ 'x'"),
    Sample("VARCHAR(5)", "", ""),
    Sample("BYTEA", b"\x00\xff", "\\x00ff"),
    Sample("DATE", date(1999, 12, 31), "1999-12-31"),
    Sample("TIMESTAMP", datetime(2024, 2, 29, 1, 2, 3, 456789), "2024-02-29 01:02:03.456789"),
    Sample("TIMESTAMPTZ", datetime(2024, 6, 1, 7, 15, tzinfo=UTC), "2024-06-01 07:15:00+00"),
    Sample("INTERVAL", timedelta(days=2, seconds=3), "2 days 00:00:03"),
    Sample("JSONB", '{"a": [1, null]}', '{"a": [1, null]}'),
]
VALUES = [sample.value for sample in SAMPLES]
NULLS = [None] * len(SAMPLES)
# As a driver that decodes JSON gives them.
DECODED_VALUES = [*VALUES[:-1], {"a": [1, None]}]

CREATE_SAMPLES = f"CREATE TABLE samples ({', '.join(f'c{i} {s.type}' for i, s in enumerate(SAMPLES))})"
SELECT_SAMPLES = "SELECT * FROM samples ORDER BY c0"

# A subscription to `total` starts with one row, which tells a test that it is attached.
CREATE_TOTAL = "CREATE STREAM s (n INT); CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM s"


def insert_samples(placeholder):
    """`placeholder` may hold {} for the parameter's number."""
    return f"INSERT INTO samples VALUES ({', '.join(placeholder.format(i + 1) for i in range(len(SAMPLES)))})"
