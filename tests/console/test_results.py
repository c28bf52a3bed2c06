"""The result of a one-shot query: its values, its order, its size, and its files."""

import csv
import io
import json
import os

from support.chromium import eventually

ROWS = int(os.environ.get("WEIR_CONSOLE_ROWS", 300_000))


def test_values_keep_their_digits(console):
    values = """9007199254740993::BIGINT AS a, 1.50::NUMERIC(5, 2) AS b, NULL::INT AS c,
                '{"n": 12345678901234567890}'::JSONB AS d, '"x"'::JSONB AS e"""
    expected = [["9007199254740993", "1.50", "NULL", '{"n":12345678901234567890}', '"x"']]
    console.run(f"SELECT {values}")
    assert console.rows() == expected

    console.run("CREATE TABLE t (a BIGINT, b NUMERIC(5, 2), c INT, d JSONB, e JSONB)")
    console.sql(f"INSERT INTO t SELECT {values}")
    eventually(console.rows, expected)


def test_a_long_value_opens_in_full(console):
    console.run("SELECT repeat('long ', 100) || 'end' AS text")
    console.find("td button").click()
    assert console.texts("dialog pre") == ["long " * 100 + "end"]


def test_every_type_sorts_as_in_sql(console):
    columns = {
        "INTERVAL": ["9 days", "10 days", "-1 hour", "1 mon -00:00:01", "100 hours", "1 year"],
        "BIGINT": [
            "9007199254740993",
            "9007199254740992",
            "9007199254740994",
            "-9007199254740993",
            "10",
            "9",
        ],
        "FLOAT8": ["NaN", "Infinity", "-Infinity", "1e300", "-0.5", "2"],
        "NUMERIC(30, 20)": ["1.00000000000000000002", "1.00000000000000000001", "1", "-2", "10", "9"],
        "TIMESTAMP": [
            "12025-01-01",
            "2025-01-01",
            "0044-03-15 BC",
            "0099-01-01",
            "1950-01-01",
            "0100-01-01 BC",
        ],
        "TEXT": ["\U0001f30a", "\uff5e", "b", "B", "", "10"],
        "INT[]": ["{10}", "{9}", "{9,1}", "{}", "{9,NULL}", "{-1}"],
    }
    declared = ", ".join(f"c{i} {kind}" for i, kind in enumerate(columns))
    console.sql(f"CREATE TABLE t (id INT, {declared}); INSERT INTO t (id) VALUES (9)")
    for place, values in enumerate(zip(*columns.values(), strict=True)):
        console.sql(f"INSERT INTO t VALUES ({place}, {', '.join(repr(value) for value in values)})")
    for script in ("SELECT * FROM t", "SUBSCRIBE t"):
        console.run(script)
        console.sees_count("7 rows")
        for i in range(len(columns)):
            console.click(f"c{i}")
            eventually(console.column, [str(id) for [id] in console.sql(f"SELECT id FROM t ORDER BY c{i}")])
        console.click(f"c{i}")
        eventually(console.column, [str(id) for [id] in console.sql(f"SELECT id FROM t ORDER BY c{i} DESC")])


def test_a_large_result_is_counted_paged_and_sorted_as_a_whole(console):
    console.run(f"SELECT n, n * 7919 % {ROWS} AS mixed FROM generate_series(1::bigint, {ROWS}) AS g(n)")
    console.sees_count(f"{ROWS:,} rows")
    assert console.column() == [str(n) for n in range(1, 101)]
    console.click("Last")
    console.sees(".range", f"Rows {ROWS - 99:,}–{ROWS:,} of {ROWS:,}")
    assert console.column()[-1] == str(ROWS)

    console.click("mixed")
    eventually(lambda: console.column(1), [str(n) for n in range(100)])
    console.click("Next")
    eventually(lambda: console.column(1), [str(n) for n in range(100, 200)])


def test_an_endless_result_can_be_read_and_cancelled_and_does_not_pass_for_whole(console):
    console.start("SELECT n FROM generate_series(1, 1000000000000) AS g(n)")
    console.sees(".result .summary", "rows so far")
    console.click("Next")
    eventually(lambda: console.column()[:1], ["101"])
    console.click("Cancel")
    console.sees("#status", "Cancelled")
    console.sees(".result .warning", "only a part of its result")
    assert console.texts(".result header [aria-disabled=true]") == ["Chart", "CSV", "JSON"]
    assert console.statements_like("SELECT n%") == 0


def test_a_csv_file_has_every_row_and_no_formula(console):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "a;=1", 'say "hi",\nthen go', "é"]
    console.sql('CREATE TABLE t (id INT, "=text" TEXT, n NUMERIC(20, 2))')
    console.post("t", [{"id": i, "=text": text, "n": "-9007199254740993.50"} for i, text in enumerate(texts)])
    console.sql("INSERT INTO t (id) SELECT n FROM generate_series(100, 30000) AS g(n)")
    safe = ["'" + text for text in texts[:6]] + texts[6:]
    for script, name in (("SELECT * FROM t ORDER BY id", "Result.csv"), ("SUBSCRIBE t", "t.csv")):
        console.run(script)
        text = console.download("CSV", name)
        header, *rows = csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""))
        assert header == ["id", "'=text", "n"]
        assert sorted(rows, key=lambda row: int(row[0])) == [
            *([str(i), text, "-9007199254740993.50"] for i, text in enumerate(safe)),
            *([str(i), "", ""] for i in range(100, 30001)),
        ]
        assert '"a;=1"' in text


def test_a_json_file_has_every_value_unchanged(console):
    console.run(
        """SELECT n, 9007199254740993 AS n, '=1' AS text, '{"a": [null]}'::jsonb AS doc, NULL AS nothing
           FROM generate_series(1, 20000) AS g(n)"""
    )
    others = {"n_2": 9007199254740993, "text": "=1", "doc": {"a": [None]}, "nothing": None}
    assert json.loads(console.download("JSON", "Result.json")) == [{"n": n} | others for n in range(1, 20001)]
    console.run("SELECT 1 WHERE false")
    console.sees_count("0 rows")
    assert json.loads(console.download("JSON", "Result.json")) == []
