"""Posting rows, and the controls of queries and of the server."""

from lossy_link import link_that_loses
from selenium.webdriver import Keys

from support.chromium import eventually

VIEW = "CREATE STREAM s (n INT); CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s"


def post(console, text):
    console.fill("[name=rows]", text)
    console.click("Post")
    console.control("Post")
    return console.texts(".message")


def slow_double_click(console, label, first_has_acted):
    """The second click comes when the first one's work is over, as it does with a quick server."""
    element = console.control(label)
    box = console.script(
        "arguments[0].scrollIntoView(); return arguments[0].getBoundingClientRect()", element
    )
    for clicks in (1, 2):
        for kind in ("mousePressed", "mouseReleased"):
            event = {
                "type": kind,
                "x": box["x"] + 9,
                "y": box["y"] + 9,
                "button": "left",
                "clickCount": clicks,
            }
            console.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
        eventually(lambda: element.get_attribute("aria-busy"), "false")
        assert first_has_acted()


def test_the_catalog_takes_rows_and_shows_them(console):
    console.sql("CREATE STREAM s (word TEXT, n INT)")
    console.visit("catalog")
    console.click("s")
    eventually(console.rows, [["word", "text", ""], ["n", "integer", ""]])
    console.sees(".definition", "CREATE STREAM s")
    console.click("Watch its rows")
    console.sees_state("live")

    assert post(console, '{"word": "one", "n": 1}') == ["Wrote 1 row to s."]
    eventually(lambda: console.texts(".result td"), ["one", "1"])

    console.visit("catalog", "gone")
    console.sees(".error", 'no object named "gone"')


def test_a_post_shows_what_the_server_says_of_it(console):
    console.sql("CREATE STREAM s (word TEXT, amount INT)")
    console.visit("catalog", "s")
    messages = post(console, '{"word": "one", "amont": 1}')
    assert console.texts(".success") == []
    assert any('"amount"' in text and '"amont"' in text for text in messages)

    [error] = post(console, '{"word": "two", "amount": 2}\n{"word": "three", "amount": "many"}')
    assert "many" in error and "line 2" in error and "No row was written to s." in error
    assert console.sql("SELECT word FROM s") == [["one"]]


def test_a_post_has_defaults_and_the_options_that_hints_name(console):
    console.sql("CREATE TABLE t (n INT, day DATE, plan TEXT DEFAULT 'basic', twice INT AS (2 * n))")
    console.visit("catalog", "t")
    assert post(console, '{"n": 1, "day": "2025-01-01"}') == ["Wrote 1 row to t."]

    console.choose("[aria-label=Format]", "CSV")
    assert "date_format" in post(console, "n,day\n2,03/04/2025")[0]
    console.click("Options of the format")
    console.fill("[name=date_format]", "%d/%m/%Y")
    console.fill("[name=delimiter]", ";")
    assert post(console, "n;day\n2;03/04/2025") == ["Wrote 1 row to t."]
    assert console.sql("SELECT * FROM t ORDER BY n") == [
        [1, "2025-01-01", "basic", 2],
        [2, "2025-04-03", "basic", 4],
    ]


def test_a_post_reaches_a_stream_whose_name_looks_qualified(console):
    console.sql('CREATE STREAM x (n INT); CREATE STREAM "public.x" (n INT)')
    console.visit("catalog", "public.x")
    post(console, '{"n": 1}')
    assert console.sql('SELECT (SELECT count(*) FROM x), (SELECT count(*) FROM "public.x")') == [[0, 1]]


def test_a_post_whose_reply_is_lost_is_in_doubt_and_is_not_sent_again(console, server):
    console.sql(VIEW)
    with link_that_loses(b'"COPY 1"', server.http_port) as origin:
        console.open(origin)
        console.visit("catalog", "s")
        assert "It is not known whether the rows were written to s." in post(console, '{"n": 1}')[0]
        console.click("Watch its rows")
        console.sees_state("live")
        assert console.sql("SELECT n FROM s") == [[1]]


def test_a_double_click_posts_once_and_pauses_once(console):
    console.sql(VIEW)
    console.visit("catalog", "s")
    console.fill("[name=rows]", '{"n": 1}')
    slow_double_click(console, "Post", lambda: console.sql("SELECT n FROM s") == [[1]])

    console.visit("queries", "v")
    console.sees(".controls .badge", "running")
    slow_double_click(
        console, "Pause", lambda: console.sql("SELECT status FROM weir.queries") == [["paused"]]
    )
    console.click("Resume")
    console.sees(".controls .badge", "running")


def test_a_memory_limit_is_shown_set_and_removed(console):
    def sees_limit(text):
        eventually(lambda: console.texts(".controls dl > div")[-1:], [f"Memory limit{text}"])

    console.sql(VIEW)
    console.visit("queries", "v")
    sees_limit("none")
    console.fill("[name=memory_limit]", "1.5 GiB" + Keys.ENTER)
    sees_limit("1.5 GiB")
    for refused in ("64", "0", "0 MiB", "it's a lot"):
        console.fill("[name=memory_limit]", refused + Keys.ENTER)
        console.sees(".error", f'"{refused}"')
    assert console.sql("SELECT memory_limit FROM weir.queries") == [[3 << 29]]
    console.fill("[name=memory_limit]", "none" + Keys.ENTER)
    sees_limit("none")


def test_a_setting_is_set_and_reset(console):
    console.visit("settings")
    console.choose("[name=scheduler]", "fifo")
    console.click("Set")
    eventually(lambda: console.sql("SHOW scheduler"), [["fifo"]])
    console.click("Reset")
    console.sees(".success", "scheduler is now greedy")

    console.fill("[name=quantum]", "2 ms" + Keys.ENTER)
    eventually(lambda: console.sql("SHOW quantum"), [["2 ms"]])
    console.fill("[name=memory_limit]", "plenty" + Keys.ENTER)
    console.sees(".error", "plenty")
