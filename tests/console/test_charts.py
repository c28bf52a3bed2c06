"""A chart is true of the whole result, whether that is one-shot or live."""

import re

import pytest
from selenium.webdriver import Keys

from support.chromium import eventually

# A month of departures, at most one a minute, with the later ones from other airports.
FLIGHTS = """CREATE TABLE flights (at TIMESTAMP, delay INT, origin TEXT);
INSERT INTO flights
SELECT TIMESTAMP '2013-01-01' + (n * 13 / 8) * INTERVAL '1 minute', nullif(n % 50, 7),
       'port ' || (n * n::bigint / 250000000)
FROM generate_series(1, 27000) AS g(n)"""


@pytest.fixture(params=["one-shot", "live"])
def show(console, request):
    def run(query, **axes):
        if request.param == "live":
            console.sql("DROP MATERIALIZED VIEW IF EXISTS shown")
            query = f"CREATE MATERIALIZED VIEW shown AS {query}"
        console.run("SELECT 1")
        console.run(query)
        console.draw(**axes)
        console.sees(".caption", "Made from")

    return run


def values(console, series):
    return [y for _, y in console.chart().get(series, [])]


def test_a_chart_has_the_totals_of_sql(console, show):
    def by_origin(aggregate):
        return console.sql(f"SELECT origin, {aggregate} FROM flights GROUP BY 1 ORDER BY 1")

    console.sql(FLIGHTS)
    show("SELECT * FROM flights", y="(number of rows)", by="(one)")
    console.sees(".caption", "all 27,000 rows")
    hours = "SELECT count(*) FROM flights GROUP BY date_bin('1 hour', at, '2000-01-01') ORDER BY min(at)"
    eventually(lambda: values(console, "rows"), [n for [n] in console.sql(hours)])
    assert console.axis("y")[0] == "rows per hour"

    console.draw(x="origin")
    eventually(console.chart, {"rows": by_origin("count(*)")})
    console.draw(y="delay")
    eventually(console.chart, {"delay": by_origin("sum(delay)")})
    console.sees(".caption", "Left out for a NULL, NaN or infinity: 540 rows.")
    console.draw(combine="average")
    eventually(console.chart, {"delay": by_origin("avg(delay)")})

    console.draw(x="delay", y="(number of rows)")
    eventually(lambda: values(console, "rows"), [540] * 7 + [None] + [540] * 42)


def test_an_empty_window_is_a_gap_and_counts_are_whole_numbers_from_zero(console, show):
    console.sql(
        """CREATE STREAM hits (ts TIMESTAMP, WATERMARK FOR ts AS ts);
        INSERT INTO hits SELECT TIMESTAMP '2025-06-01 09:00' + n * INTERVAL '1 minute'
        FROM unnest(ARRAY[0, 1, 1, 5, 5, 7]) AS g(n);
        ADVANCE STREAM hits TO '2025-06-01 10:00'"""
    )
    show("SELECT window_start, count(*) FROM hits [TUMBLE 1 MINUTE]")
    assert values(console, "count") == [1, 2, None, 2, None, 1]
    assert console.axis("y") == ["count", ["0", "1", "2"]]

    console.find("canvas").send_keys(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT)
    assert console.texts(".chart [role=status]") == ["2025-06-01 09:05:00, count: 2"]


def test_the_largest_series_and_bars_are_drawn(console, show):
    console.sql(
        """CREATE TABLE t (name TEXT, n INT, team TEXT);
        INSERT INTO t SELECT 'n' || n, n, chr(97 + (n - 100) / 10) FROM generate_series(100, 219) AS g(n)"""
    )
    show("SELECT * FROM t")
    console.sees(".caption", "the 60 largest of 120 bars")
    assert values(console, "n") == list(range(219, 159, -1))
    console.draw(x="n", by="team")
    console.sees(".caption", "the 8 largest of 12 series")
    assert sorted(console.chart()) == list("efghijkl")


def test_the_time_axis_has_round_times_with_the_date_and_the_zone_of_the_table(console):
    def axis_of(zone, kind, step):
        console.run(
            f"""SET TIME ZONE '{zone}';
            SELECT {kind} '2025-06-01 21:45:20' + n * INTERVAL '{step}' AS at, n
            FROM generate_series(0, 9) AS g(n)"""
        )
        console.draw()
        console.sees(".caption", "Made from")
        return console.axis("x")

    title, ticks = axis_of("Asia/Kathmandu", "TIMESTAMPTZ", "1 hour")
    assert title == "at (UTC+05:45)"
    assert ticks[:4] == ["22:00 2025-06-01", "23:00", "00:00 2025-06-02", "01:00"]

    title, ticks = axis_of("Asia/Kathmandu", "TIMESTAMP", "1 month")
    assert title == "at (no time zone)"
    assert ticks[:2] == ["2025-07-01", "2025-08-01"]

    title, ticks = axis_of("Europe/Berlin", "TIMESTAMPTZ", "1 month")
    assert title == "at (UTC+02:00 and UTC+01:00)"
    assert len(ticks) == 9 and all(re.fullmatch(r"\d{4}-\d\d-01", tick) for tick in ticks)
