"""The same bids as JSON lines into the same view, posted over HTTP and from a file."""

import http.client
import subprocess
from pathlib import Path

from client import Row
from data import count_rows, generate
from engines import expect, weir_command
from options import Options
from section import Figures, Section, Table, medians, number
from sections.copy import HISTORY, STREAM, SUMMARY, VIEW, from_file
from server import Server

REQUEST_BYTES = 4 << 20


def as_json(data: Path) -> Path:
    path = data / "bid.ndjson"
    if not path.exists():
        with path.with_suffix(".part").open("wb") as file:
            subprocess.run(
                [*weir_command("SELECT * FROM bid", 1), "--format", "json"],
                cwd=data,
                stdout=file,
                stderr=subprocess.DEVNULL,
                check=True,
            )
        path.with_suffix(".part").rename(path)
    return path


def over_http(path: Path, options: str) -> tuple[float, list[Row]]:
    with Server() as server, path.open("rb") as file:
        client, web = server.connect(), http.client.HTTPConnection("127.0.0.1", server.http_port)
        client.query(f"{STREAM} {options}; {VIEW}")
        before = server.cpu_s()
        while body := file.read(REQUEST_BYTES) + file.readline():
            web.request("POST", "/v1/streams/bid", body, {"Content-Type": "application/x-ndjson"})
            with web.getresponse() as response:
                expect(f"the status with {response.read()!r}", response.status, 200)
        client.query("ADVANCE STREAM bid TO '2026-02-01'")
        summary = client.query(SUMMARY)
        return server.cpu_s() - before, summary


def measure(case: str, options: Options, figures: Figures) -> None:
    data = generate("nexmark", options.events)
    path, rounds = as_json(data), []
    for _run in range(options.runs):
        http_cpu_s, posted = over_http(path, HISTORY[case])
        file_cpu_s, read = from_file(data, f"path = '{path.name}'")
        expect("the view's summary after the requests", posted, read)
        rounds.append({"http_cpu_s": http_cpu_s, "file_cpu_s": file_cpu_s})
    figures |= medians(rounds) | {"rows": count_rows(path)}


def share(figures: Figures) -> float:
    return float(figures["file_cpu_s"] / figures["http_cpu_s"])


TABLE = Table(
    "JSON lines over HTTP into a keyed window view: millions of rows per server CPU-second",
    "stream",
    [
        number("rows read", "rows"),
        number("over HTTP", lambda f: f["rows"] / f["http_cpu_s"] / 1e6, ".2f"),
        number("from a file", lambda f: f["rows"] / f["file_cpu_s"] / 1e6, ".2f"),
        number("ratio", share, ".2f"),
    ],
)
SECTION = Section(list(HISTORY), measure, [TABLE])
