"""Makes the input files, once for each size, by running the scripts of inputs/ in DuckDB."""

import os
import subprocess
import sys
from pathlib import Path

from engines import BUILD, DUCKDB

# The columns of the file that inputs/numbers.sql writes.
NUMBERS = "t BIGINT, k INT, v BIGINT, WATERMARK FOR t AS t"


def generate(script: str, events: int, **settings: str) -> Path:
    """The folder of the files."""
    data = BUILD / "inputs" / "-".join([script, str(events), *settings.values()])
    if not data.exists():
        print(f"generating {events:,} events in {data}", file=sys.stderr)
        # An interrupted run must not leave files that pass for whole ones.
        partial = data.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        command = [str(DUCKDB), "-bail", "-f", str(Path(__file__).with_name("inputs") / f"{script}.sql")]
        environment = {**os.environ, **settings, "EVENTS": str(events)}
        subprocess.run(command, cwd=partial, env=environment, check=True)
        partial.rename(data)
    return data


def count_rows(path: Path) -> int:
    """Also brings the file into the page cache."""
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def numbers(rows: int) -> bytes:
    return (generate("numbers", rows) / "numbers.csv").read_bytes()


def first_lines(text: bytes, count: int) -> bytes:
    end = 0
    for _ in range(count):
        end = text.index(b"\n", end) + 1
    return text[:end]
