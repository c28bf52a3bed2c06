"""The editor: running scripts, what it says of those that fail, and what it remembers."""

from browser import EDITOR
from selenium.webdriver import Keys

from support.chromium import eventually

# Its FETCH waits until the test posts a row to `gate`.
GATED = """INSERT INTO t VALUES (1);
BEGIN; DECLARE c CURSOR FOR SUBSCRIBE gate FROM START; FETCH 1 FROM c; INSERT INTO t VALUES (2); COMMIT"""
GATE = "CREATE TABLE t (n INT); CREATE STREAM gate (n INT)"


def test_the_example_runs_from_the_keyboard(console):
    console.press(Keys.ENTER, holding=Keys.CONTROL)
    eventually(console.column, ["ACME", "BOLT", "COGS", "DYNE"])
    loaded = console.script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(address.startswith(console.origin + "/") for address in loaded)


def test_an_error_is_marked_in_place(console):
    console.sql("CREATE STREAM sales (shop TEXT, amount INT)")
    console.run("SELECT 1;\nSELECT 'é', amont FROM sales")
    assert console.texts(".mistake") == ["amont"]
    console.sees(".in-place", 'column "amont" does not exist')
    console.sees(".in-place .hint", '"amount"')
    assert console.texts(".result") == []

    console.write("SELECT 1")
    assert console.texts(".mistake, .in-place") == []

    # In a selection, and after characters that JavaScript counts twice.
    console.script(
        f"const editor = {EDITOR};"
        "editor.setValue(`nonsense;\\nSELECT '${'\\u{1F30A}'.repeat(9)}', shap FROM sales`);"
        "editor.setSelection({line: 1, ch: 0}, {line: 2, ch: 0})"
    )
    console.run()
    assert console.texts(".mistake") == ["shap"]

    console.run("SELECT 1 +")
    assert console.texts(".mistake") == ["+"]

    console.run("SELECT 1 / 0")
    console.sees(".error", "division by zero")


def test_a_name_is_completed_and_quoted(console):
    console.run('CREATE VIEW "Odd name" AS SELECT 1')

    def complete():
        console.write("SELECT * FROM od")
        console.script(f"{EDITOR}.focus(); {EDITOR}.execCommand('goDocEnd')")
        console.press(Keys.SPACE, holding=Keys.CONTROL)
        return console.editor_text()

    eventually(complete, 'SELECT * FROM "Odd name"')


def test_a_script_that_fails_half_way_says_what_took_effect(console):
    for script, effects, rows in (
        (
            "CREATE TABLE t (n INT PRIMARY KEY); INSERT INTO t VALUES (1), (2); SELECT 1;"
            "INSERT INTO t VALUES (3), (1); INSERT INTO t VALUES (4)",
            "Took effect: statement 1 (CREATE TABLE), statement 2 (INSERT 0 2). Nothing else took effect.",
            [1, 2],
        ),
        (
            "BEGIN; INSERT INTO t VALUES (5); SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT;"
            "BEGIN; INSERT INTO t VALUES (6); SELECT 1 / 0; COMMIT",
            "Took effect: statement 2 (INSERT 0 1). Rolled back: statement 4 (DELETE 3), "
            "statement 8 (INSERT 0 1). Nothing else took effect.",
            [1, 2, 5],
        ),
        (
            "BEGIN; DROP TABLE t; SELECT 1 / 0",
            "Rolled back: statement 2 (DROP TABLE). Nothing took effect.",
            [1, 2, 5],
        ),
        ("DELETE FROM t; SELEC 1", "Nothing took effect.", [1, 2, 5]),
    ):
        console.run(script)
        assert console.texts(".warning") == [effects]
        assert console.sql("SELECT n FROM t ORDER BY n") == [[n] for n in rows]


def test_a_script_runs_on_while_the_user_looks_at_another_page(console):
    console.sql(GATE)
    console.start(GATED)
    console.sees("#status", "Running statement 4 of 6")
    console.visit("streams")
    console.post("gate", [{"n": 1}])
    eventually(lambda: console.sql("SELECT count(*) FROM t"), [[2]])
    console.visit("editor")
    console.sees("#status", "COMMIT")


def test_a_cancel_a_reload_or_a_crash_during_a_script_says_what_is_known(console, server):
    def start():
        console.start(GATED)
        console.sees("#status", "Running statement 4 of 6")

    console.sql(GATE)
    start()
    console.click("Cancel")
    console.sees(".warning", "Took effect: statement 1 (INSERT 0 1). Nothing else took effect.")

    in_doubt = "Took effect: statement 1 (INSERT 0 1). It is not known whether statement 4 or any after it"
    start()
    console.driver.refresh()
    console.sees("#announcements", in_doubt)
    eventually(lambda: console.statements_like("%FETCH%"), 0)

    start()
    server.restart()
    console.sees("main .warning", in_doubt)
    assert console.sql("SELECT n FROM t") == [[1]] * 3


def test_a_statement_ends_when_it_is_cancelled_or_its_tab_is_closed(console):
    endless = "SELECT sum(n) FROM generate_series(1, 1000000000000) AS g(n)"
    console.start(endless)
    eventually(lambda: console.statements_like("SELECT sum%"), 1)
    console.click("Cancel")
    console.sees("#status", "Cancelled")
    eventually(lambda: console.statements_like("SELECT sum%"), 0)

    console.start(endless)
    eventually(lambda: console.statements_like("SELECT sum%"), 1)
    console.driver.get("about:blank")
    eventually(lambda: console.statements_like("SELECT sum%"), 0)


def test_a_reload_keeps_the_script_the_history_and_what_was_watched(console):
    console.run("SELECT 'a password' AS secret")
    console.run("CREATE TABLE t (shop TEXT, n INT)")
    console.run("INSERT INTO t VALUES ('a', 1), ('a', 3)")
    console.draw(combine="maximum")
    console.write("-- a draft")

    console.driver.refresh()
    eventually(console.chart, {"n": [["a", 3]]})
    assert console.editor_text() == "-- a draft"
    console.click("History")
    assert [text.split()[0] for text in console.texts(".history code")] == ["INSERT", "CREATE", "SELECT"]
    console.press(Keys.TAB, Keys.ENTER)
    assert console.editor_text() == "CREATE TABLE t (shop TEXT, n INT)"
    assert "a password" not in console.script("return JSON.stringify(localStorage)")
