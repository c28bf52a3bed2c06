"""Live results: their rows, their counts and their status, also while the server comes and goes."""

import signal
from contextlib import contextmanager

import pytest

from support.chromium import eventually

SALES = """CREATE STREAM sales (shop TEXT, amount INT);
CREATE MATERIALIZED VIEW takings AS SELECT shop, sum(amount) AS total FROM sales GROUP BY shop;"""
PAYMENTS = """CREATE STREAM payments (id INT, amount INT, ts TIMESTAMP, WATERMARK FOR ts AS ts);
INSERT INTO payments SELECT n, n % 10, TIMESTAMP '2025-06-01' + n * INTERVAL '1 second'
FROM generate_series(1, 30000) AS g(n)"""


def test_table_chart_and_plan_follow_posted_rows(console):
    console.run(SALES)
    eventually(lambda: console.rows_into("Aggregate"), 0)

    console.post("sales", [{"shop": "north", "amount": 5}, {"shop": "south", "amount": 7}])
    eventually(console.rows, [["north", "5"], ["south", "7"]])
    eventually(lambda: console.rows_into("Aggregate"), 2)

    console.draw()
    eventually(console.chart, {"total": [["north", 5], ["south", 7]]})
    console.post("sales", [{"shop": "north", "amount": 10}])
    eventually(console.chart, {"total": [["north", 15], ["south", 7]]})
    eventually(lambda: console.rows_into("Aggregate"), 3)
    console.sees(".synopsis", "groups")

    console.draw(by="shop", x="(the clock)")
    eventually(console.chart, lambda series: [y for _, y in series.get("north", []) if y][:2] == [15, 15])

    console.click("Table")
    console.run("INSERT INTO sales VALUES ('east', 1)")
    eventually(console.rows, [["east", "1"], ["north", "15"], ["south", "7"]])


def test_a_query_kept_live_shows_its_latest_rows_and_its_true_count(console):
    console.sql(PAYMENTS)
    console.run("SELECT * FROM payments WHERE amount > 5")
    console.click("Keep live")
    console.sees(".result h2", "live_1")
    console.sees_count("12,000 rows")
    assert console.column()[:5] == ["29999", "29998", "29997", "29996", "29989"]
    console.post("payments", [{"id": 7, "amount": 9, "ts": "2025-06-02"}])
    console.sees_count("12,001 rows")
    eventually(lambda: console.column()[:2], ["7", "29999"])

    console.run("SELECT window_start, count(*) FROM payments [TUMBLE 1 MINUTE]")
    console.click("Keep live")
    console.sees(".result h2", "live_2")
    console.sees_count("501 rows")
    assert console.rows()[:2] == [["2025-06-01 08:20:00", "1"], ["2025-06-01 08:19:00", "60"]]


def test_objects_in_another_schema_are_watched_and_written(console):
    console.sql('CREATE SCHEMA "My shop"; CREATE STREAM "My shop".sales (amount INT)')
    console.visit("editor", "My shop.sales")
    console.post("My shop.sales", [{"amount": 5}])
    eventually(console.rows, [["5"]])
    console.run('CREATE MATERIALIZED VIEW "My shop".total AS SELECT sum(amount) + 1 FROM "My shop".sales')
    eventually(console.rows, [["6"]])
    console.visit("queries", "My shop.total")
    console.click("Pause")
    console.control("Resume")


def test_a_query_kept_live_keeps_its_order(console):
    console.sql(SALES + "INSERT INTO sales VALUES ('a', 2), ('b', 9), ('c', 4), ('e', NULL)")
    for number, query in enumerate(
        (
            "SELECT shop, sum(amount) AS total FROM sales GROUP BY shop ORDER BY total DESC NULLS LAST",
            "SELECT shop, SUM(amount) FROM sales GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 3",
            "SELECT shop FROM sales GROUP BY shop ORDER BY sum(amount) % 2, 1 DESC",
            "WITH s AS (SELECT * FROM sales ORDER BY shop) SELECT s.* FROM s ORDER BY s.amount, -amount",
        ),
        start=1,
    ):
        console.run(query)
        console.click("Keep live")
        console.sees(".result h2", f"live_{number}")
        console.post("sales", [{"shop": f"d{number}", "amount": 4 + number}])
        eventually(console.column, [row[0] for row in console.sql(query)])
        assert console.texts(".result .warning") == []

    console.run("CREATE MATERIALIZED VIEW hidden AS (SELECT shop FROM sales ORDER BY amount)")
    console.sees(".result .warning", "does not keep amount")


def test_a_stream_shows_its_latest_rows_and_its_true_count(console):
    console.sql(PAYMENTS)
    console.visit("editor", "payments")
    console.sees_count("30,000 rows")
    eventually(console.column, [str(n) for n in range(30000, 29900, -1)])

    console.click("Stop")
    console.sees_state("stopped")
    console.post("payments", [{"id": 0, "amount": 1, "ts": "2025-06-02"}])
    console.click("Watch again")
    console.sees_count("30,001 rows")
    eventually(lambda: console.column()[:2], ["0", "30000"])

    console.click("id")
    eventually(lambda: console.column()[:3], ["0", "1", "2"])


def test_a_stream_with_no_history_shows_new_rows_and_counts_all(console):
    console.run(
        "CREATE STREAM s (n INT) WITH (retention = '0'); INSERT INTO s VALUES (1), (2); SUBSCRIBE s; -- ; all"
    )
    console.sees_count("2 rows")
    console.sees(".result .empty", "not retained")
    console.post("s", [{"n": 3}])
    eventually(console.column, ["3"])
    console.sees_count("3 rows")


def test_a_large_table_is_sorted_and_counted_as_a_whole(console):
    console.run("CREATE TABLE t (n INT)")
    console.sql("INSERT INTO t SELECT n FROM generate_series(1, 30000) AS g(n)")
    console.sees_count("30,000 rows")
    assert console.column()[:2] == ["1", "2"]
    console.click("Last")
    console.sees(".range", "Rows 29,901–30,000 of 30,000")
    console.sql("DELETE FROM t; INSERT INTO t VALUES (7), (7)")
    eventually(console.column, ["7", "7"])
    console.sees_count("2 rows")


def test_a_view_that_is_paused_dropped_or_made_again_says_so(console):
    console.run(SALES + "INSERT INTO sales VALUES ('north', 5); SUBSCRIBE takings")
    console.sees_state("live")
    console.sql("PAUSE takings")
    console.sees_state("paused")
    console.sql("RESUME takings")
    console.sees_state("live")

    console.sql("CREATE OR REPLACE MATERIALIZED VIEW takings AS SELECT count(*) AS n, max(shop) FROM sales")
    eventually(console.rows, [["1", "north"]])
    assert console.texts(".result th") == ["nbigint", "maxtext"]

    console.sql("DROP MATERIALIZED VIEW takings")
    console.sees_state("dropped")
    assert console.rows() == []
    console.sql("CREATE TABLE takings (word TEXT); INSERT INTO takings VALUES ('back')")
    eventually(console.rows, [["back"]])
    console.sees_state("live")


@contextmanager
def stopped(server):
    server.stop()
    yield
    server.start()


@contextmanager
def hung(server):
    server.freeze()
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


@contextmanager
def crashed(server):
    server.kill()
    yield
    server.start()


@pytest.mark.parametrize(("outage", "watched"), [(stopped, "takings"), (hung, "takings"), (crashed, "sales")])
def test_a_live_result_says_that_it_is_cut_off_and_resumes_with_no_gap(console, server, outage, watched):
    console.run(SALES + f"INSERT INTO sales VALUES ('a', 1); SUBSCRIBE {watched}")
    eventually(console.column, ["a"])
    with outage(server):
        console.sees_state("cut off")
        console.sees("#connection", "Cut off since")
        console.run("INSERT INTO sales VALUES ('never', 1)")
        console.sees(".error", "nothing was sent")
    console.post("sales", [{"shop": "b", "amount": 2}, {"shop": "c", "amount": 3}])
    eventually(lambda: sorted(console.column()), ["a", "b", "c"])
    console.sees_state("live")
    assert console.texts("#connection") == [""]


def test_a_page_opened_while_the_server_is_away_fills_when_it_is_back(console, server):
    console.sql(SALES)
    with stopped(server):
        console.sees("#connection", "Cut off since")
        console.visit("queries", "takings")
    console.sees(".controls .badge", "running")
    eventually(lambda: console.rows_into("Aggregate"), 0)


def test_seven_tabs_all_stay_live(console):
    driver, first = console.driver, console.driver.current_window_handle
    console.run(SALES + "SUBSCRIBE sales")
    try:
        for _ in range(6):
            driver.switch_to.new_window("tab")
            console.open(f"{console.origin}/#/editor/sales")
            console.sees_state("live")
        eventually(lambda: console.statements_like("SUBSCRIBE%"), 7)
        console.run("INSERT INTO sales VALUES ('north', 5)")
        for tab in driver.window_handles:
            driver.switch_to.window(tab)
            eventually(console.rows, [["north", "5"]])
    finally:
        for tab in set(driver.window_handles) - {first}:
            driver.switch_to.window(tab)
            driver.close()
        driver.switch_to.window(first)
    eventually(lambda: console.statements_like("SUBSCRIBE%"), 1)


@pytest.mark.parametrize("watched", ["ticks", "sums"])
def test_the_page_keeps_drawing_under_a_flood(console, watched):
    console.run(f"""
        CREATE STREAM ticks (k INT, n INT)
        WITH (connector = 'datagen', rows_per_second = 20000, k.min = 1, k.max = 100, retention = '0');
        CREATE MATERIALIZED VIEW sums AS SELECT k, sum(n) FROM ticks GROUP BY k;
        SUBSCRIBE {watched}""")
    rows = []
    for _ in range(3):
        rows = eventually(console.rows, lambda new, old=rows: len(new) == 100 and new != old)
