"""The pages that show the pipeline and the system tables, and what holds for every page."""

import socket

from selenium.webdriver import Keys

from support.chromium import eventually

VISITS = """CREATE STREAM web (page TEXT, ts TIMESTAMP, WATERMARK FOR ts AS ts);
CREATE MATERIALIZED VIEW visits AS SELECT window_start, count(*) FROM web [TUMBLE 1 MINUTE];
INSERT INTO web VALUES ('/', '2025-06-01 09:05:00');"""
MARKUP = "<img src=x onerror=alert(1)>"
# Each with a text that shows once it has been filled.
PAGES = [
    ("editor", "visits", "open windows"),
    ("pipeline", "", "holds time back"),
    ("catalog", "web", "Post rows"),
    ("queries", "", "running"),
    ("queries", "visits", "open windows"),
    ("streams", "", "09:05:00"),
    ("rejected", "", "No row has been left out"),
    ("settings", "", "max_connections"),
]


def lies_outside(console, selector, frame):
    return console.script(
        "const frame = document.querySelector(arguments[1]).getBoundingClientRect();"
        "return [...document.querySelectorAll(arguments[0])].filter(e => {"
        "  const box = e.getBoundingClientRect();"
        "  return box.left < frame.left || box.right > frame.right"
        "    || box.top < frame.top || box.bottom > frame.bottom"
        "}).map(e => e.textContent)",
        selector,
        frame,
    )


def test_the_map_shows_the_pipeline_and_what_needs_attention(console):
    def box(name):
        return console.find(f".node[href$='/{name}']")

    console.sql(
        VISITS
        + """CREATE STREAM ticks (n INT) WITH (connector = 'datagen', rows_per_second = 20);
        CREATE STREAM doubled AS SELECT 2 * n::bigint AS n FROM ticks;
        CREATE MATERIALIZED VIEW resting AS SELECT count(*) FROM doubled;
        PAUSE resting;
        CREATE STREAM words (word TEXT);
        CREATE MATERIALIZED VIEW greedy WITH (memory_limit = '1 MiB') AS SELECT DISTINCT word FROM words;
        INSERT INTO words SELECT repeat('w', 1000) || n FROM generate_series(1, 5000) AS g(n)"""
    )
    console.visit("pipeline")
    needing = [["greedy", "failed"], ["resting", "paused"], ["web", "holds time back"]]
    eventually(lambda: [row[:2] for row in console.rows()], needing)
    assert "holds back visits" in console.rows()[2][2]
    assert console.texts(".node.error h3") == ["greedy"]
    assert console.texts(".node.warning h3") == ["resting", "web"]
    console.sees(".node[href$='/doubled'] .flow", "/s")

    assert console.texts(".graph .input") == ["datagen"]
    assert len(console.texts(".graph path")) == 5
    assert box("ticks").rect["x"] < box("doubled").rect["x"] < box("resting").rect["x"]
    box("visits").click()
    console.sees(".operator", "open windows")


def test_the_plan_of_a_three_way_join_fits_names_its_tables_and_zooms(console):
    console.run(
        """CREATE STREAM orders (customer INT, product INT);
        CREATE TABLE customers (id INT PRIMARY KEY, name TEXT);
        CREATE TABLE products (id INT PRIMARY KEY, price INT);
        CREATE MATERIALIZED VIEW spent AS SELECT name, sum(price) FROM orders
        JOIN customers c ON c.id = customer JOIN products p ON p.id = product GROUP BY name"""
    )
    for name in ("stream orders", "table customers", "table products"):
        console.sees(".graph .input", name)
    assert lies_outside(console, ".operator", ".sheet") == []
    for _ in range(4):
        console.click("Zoom in")
    assert lies_outside(console, ".operator", ".sheet") != []
    console.find(".sheet").send_keys("0")
    assert lies_outside(console, ".operator", ".sheet") == []

    console.find(".plan [type=checkbox]").click()
    console.sees(".operator", "Split into 2 lanes")
    assert lies_outside(console, ".operator", ".sheet") == []


def test_watermarks_and_waits_are_shown(console):
    console.sql(VISITS)
    console.visit("streams")
    eventually(
        lambda: [row[-2:] for row in console.rows() if row[0] == "web"], [["2025-06-01 09:05:00", "visits"]]
    )
    console.visit("queries")
    console.click("visits")
    console.sees(".waits", "Waiting for the watermark of web, which is at 2025-06-01 09:05:00.")


def test_rejected_rows_are_filtered_and_paged(console):
    def pages():
        return [raw.split(",")[0] for raw in console.column(4)]

    console.sql(VISITS)
    for name in ("second", "third"):
        console.sql(f"CREATE STREAM {name} AS SELECT count(page) FROM web [TUMBLE 1 MINUTE]")
    console.post("web", [{"page": f"/{n}", "ts": "2025-06-01 08:00:00"} for n in range(60)])
    console.post("web", [{"page": "/long" * 1000, "ts": "2025-06-01 08:00:00"}])
    console.visit("rejected")
    console.sees(".range", "Rows 1–50 of 183")
    assert lies_outside(console, "tr:first-child td", ".grid") == []

    console.choose("[name=object]", "second (61)")
    console.sees(".range", "Rows 1–50 of 61")
    assert set(console.column(1)) == {"second"}
    console.click("Next")
    eventually(pages, [f"/{n}" for n in range(10, -1, -1)])
    console.choose("[name=reason]", "malformed (0)")
    console.sees(".empty", "fits this choice")

    console.visit("queries")
    console.click("61")
    console.sees(".range", "Rows 1–50 of 61")


def test_bad_rows_and_lost_rows_are_shown_and_a_loss_is_cleared(console):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        sink = f"""CREATE OR REPLACE SINK out WITH (connector = 'webhook',
                   url = 'http://127.0.0.1:{unanswered.getsockname()[1]}/') AS SELECT 10 / n AS """
        console.sql(f"CREATE STREAM s (n INT); {sink} first FROM s; INSERT INTO s VALUES (0), (5)")
        console.visit("queries", "out")
        console.sees(".controls dl > div", "Bad rows1")
        console.visit("pipeline")
        console.sees(".node.error", "retrying")

        console.sql(f"{sink} second FROM s")
        console.visit("streams")
        console.sees(".message.error", "out: ")
        console.click("Clear")
        eventually(lambda: console.texts("h2"), ["Streams and watermarks", "Connectors"])
        assert console.sql("SELECT count(*) FROM weir.losses") == [[0]]


def test_every_page_fits_a_phone(console):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    console.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    console.sql(VISITS)
    for page, name, text in PAGES:
        console.visit(page, name)
        console.sees("main", text)
        assert lies_outside(console, ".top :is(a, select), .card, .card > header > *, .bar > *", "body") == []


def test_the_tab_key_reaches_every_control_of_every_page(console):
    console.sql(VISITS)
    for page, name, text in PAGES:
        console.visit(page, name)
        console.sees("main", text)
        count = console.script(
            "const kinds = 'a, button, input, select, textarea, summary, .sheet, .grid';"
            "const isControl = e => e.checkVisibility() && !e.closest('.definition');"
            "window.unreached = new Set([...document.querySelectorAll(kinds)].filter(isControl));"
            "addEventListener('focusin', ({target}) => unreached.delete(target));"
            "document.querySelector('#skip').focus();"
            "unreached.delete(document.activeElement);"
            "return unreached.size"
        )
        console.press(*[Keys.TAB] * count)
        assert console.script("return [...unreached].map(e => e.outerHTML)") == [], page

    console.visit("pipeline")
    console.sees("main", "visits")
    console.press(*[Keys.TAB] * 5, Keys.ENTER)
    console.sees(".controls .badge", "running")
    console.press(*[Keys.TAB] * 4, Keys.SPACE)
    console.sees(".controls .badge", "paused")
    assert console.driver.switch_to.active_element.text == "Resume"


def test_markup_shows_as_text_everywhere(console):
    stream, view = f"{MARKUP}\"; '/%", f"v\n{MARKUP}"
    quoted = '"' + stream.replace('"', '""') + '"'

    def shows(*selectors):
        for selector in selectors:
            console.sees(selector, MARKUP)
        assert console.texts("main img") == []

    console.run(f"""
        CREATE STREAM {quoted} ("{MARKUP}" TEXT, ts TIMESTAMP, WATERMARK FOR ts AS ts);
        CREATE MATERIALIZED VIEW "{view}" AS
        SELECT "{MARKUP}", count(*) FROM {quoted} [RANGE 1 MINUTE] GROUP BY 1""")
    for time in ("09:00:00", "08:00:00"):
        console.post(stream, [{MARKUP: MARKUP, "ts": f"2025-06-01 {time}"}])
    shows(".result h2", ".result th", ".result td", ".operator h3", ".graph .input")
    console.draw()
    shows("option")
    console.run(f'SELECT "{MARKUP}"')
    shows(".in-place")

    for page, name, selectors in (
        ("catalog", stream, (".objects a", "h2", ".definition", "td")),
        ("pipeline", "", (".node h3", ".attention td")),
        ("queries", "", ("td a",)),
        ("streams", "", ("td a",)),
        ("rejected", "", ("td:last-child", "option")),
        ("queries", view, ("h2", ".waits a")),
    ):
        console.visit(page, name)
        shows(*selectors)
    console.click("Pause")
    console.sees(".controls .badge", "paused")


def test_the_theme_is_remembered(console):
    def background():
        return console.script("return getComputedStyle(document.body).backgroundColor")

    console.choose("#theme", "Light")
    light = background()
    console.choose("#theme", "Dark")
    console.driver.refresh()
    assert background() != light
