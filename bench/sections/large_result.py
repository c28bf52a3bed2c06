"""How long the console's page is ever blocked while it shows, sorts, charts and saves a large result."""

import json
import time

from devtools import Page, open_page
from options import Options
from section import Figures, Section, Table, number
from server import Server

ROWS_PER_EVENT = 0.5
FLOOD_S = 10
QUERY = """SELECT n, TIMESTAMP '2025-01-01' + n * INTERVAL '1 second' AS at, 'shop ' || n % 20 AS shop,
                  n * 7919 % 1000 AS amount FROM generate_series(1::bigint, {rows}) AS g(n)"""
FLOOD = """CREATE STREAM ticks (k INT, n INT)
           WITH (connector = 'datagen', rows_per_second = 100000, retention = '0')"""

# A timer can run only when the thread is free, so no block is longer than the longest gap between its beats.
HELPERS = """
var longestGap = 0, lastBeat = performance.now();
setInterval(() => {
  longestGap = Math.max(longestGap, performance.now() - lastBeat);
  lastBeat = performance.now();
}, 4);
var editor = () => document.querySelector(".CodeMirror").CodeMirror;
var text = (selector) => document.querySelector(selector)?.textContent ?? "";
var control = (label) => [...document.querySelectorAll("button")].find((e) => e.firstChild?.data === label);
"""


def run(sql: str) -> str:
    return f"editor().setValue({json.dumps(sql)}); control('Run').click()"


def seconds_until(page: Page, action: str, condition: str) -> float:
    started = time.monotonic()
    page.evaluate(action)
    page.wait_for(f"({condition}) || text('.error')")
    page.evaluate("if (text('.error')) throw new Error(text('.error'))")
    return time.monotonic() - started


def use_result(page: Page, script: str, rows: int, figures: Figures) -> None:
    steps = {
        "show_s": (run(script), f"text('.result .summary') === '{rows:,} rows' && text('td')"),
        "sort_s": ("control('n').click(); control('n').click()", f"text('td') === '{rows}'"),
        "chart_s": ("control('Chart').click()", f"text('.caption').includes('all {rows:,} rows')"),
        "csv_s": ("control('CSV').click()", "control('CSV').ariaBusy === 'false'"),
    }
    for name, (action, condition) in steps.items():
        figures[name] = seconds_until(page, action, condition)


def measure(case: str, options: Options, figures: Figures) -> None:
    rows = int(options.events * ROWS_PER_EVENT)
    query = QUERY.format(rows=rows)
    with Server() as server, open_page(f"http://127.0.0.1:{server.http_port}/") as page:
        if case == "live":
            server.connect().query(f"CREATE MATERIALIZED VIEW sales AS {query}")
        page.evaluate(HELPERS)
        if case == "flood":
            seconds_until(page, run(FLOOD), "text('td')")
            time.sleep(FLOOD_S)
            rows = page.evaluate("parseInt(text('.result .summary').replaceAll(',', ''))")
        else:
            use_result(page, "SUBSCRIBE sales" if case == "live" else query, rows, figures)
        figures |= {"rows": rows, "longest_block_ms": page.evaluate("longestGap")}


TABLE = Table(
    "The console with a large result, in headless Chromium",
    "the result",
    [
        number("rows", "rows"),
        number("longest block, ms", "longest_block_ms"),
        number("s to show", "show_s", ".1f"),
        number("to sort", "sort_s", ".1f"),
        number("to chart", "chart_s", ".1f"),
        number("to save as CSV", "csv_s", ".1f"),
    ],
)
SECTION = Section(["one_shot", "live", "flood"], measure, [TABLE])
