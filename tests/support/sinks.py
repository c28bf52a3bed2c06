"""Reads what CSV sinks have written: the one file of a server, or the folder of parts of a job."""

import csv
import io
from collections import Counter
from pathlib import Path

from support.programs import run_shell

Bag = Counter[tuple[str, ...]]


def rows_of(text: str) -> Bag:
    """Less the header. NULL and the empty string stay apart."""
    return Counter(map(tuple, list(csv.reader(io.StringIO(text.replace(',""', ",''"), newline="")))[1:]))


def written(path: Path) -> tuple[Bag, bool]:
    """The committed rows, and whether they are changes."""
    texts = [part.read_text() for part in ([path] if path.is_file() else path.glob("part-*"))]
    rows: Bag = Counter()
    for text in texts:
        rows.update(rows_of(text))
    return rows, any(text.startswith("weir_diff,") for text in texts)


def net(rows: Bag, are_changes: bool) -> Bag:
    if not are_changes:
        return rows
    total: Bag = Counter()
    for (diff, *row), copies in rows.items():
        total[tuple(row)] += int(diff) * copies
    assert min(total.values(), default=0) >= 0, "a row was retracted that had not been inserted"
    return +total


def final_result(path: Path) -> Bag:
    return net(*written(path))


def run_on_one_server(script: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    shell = run_shell("-c", script, cwd=folder)
    assert shell.returncode == 0, shell.stderr
