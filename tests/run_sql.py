#!/usr/bin/python3
"""Runs the cases of .test files and the SQL examples of Markdown pages, each case or page on a new server.

support/cases.py and support/pages.py describe the two formats. $WEIR_BIN names the folder of the programs.
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from support.cases import Case, read_cases
from support.pages import Page, read_page
from support.plans import ViaPlans
from support.programs import ROOT, Server
from support.results import Mismatch
from support.wire import Connection


def collect(path: Path, data: Path) -> list[Case | Page]:
    if path.is_dir():
        files = sorted([*path.rglob("*.test"), *path.rglob("*.md")])
        return [test for file in files for test in collect(file, data)]
    if path.suffix == ".md":
        page = read_page(path)
        return [page] if page.examples else []
    return list(read_cases(path, data))


def problems_of(test: Case | Page, flags: list[str], crashes: bool, kind: type[Connection]) -> list[str]:
    """A server that has crashed adds its log to the mismatch that this caused."""
    problems = []
    is_stored = crashes or isinstance(test, Page) or test.restarts()
    try:
        with TemporaryDirectory() as data, Server(*flags, data=Path(data) if is_stored else None) as server:
            try:
                test.run(server, crashes, kind) if isinstance(test, Case) else test.run(server)
            except Mismatch as mismatch:
                problems.append(str(mismatch))
    except OSError as error:
        problems.append(str(error))
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help=".test and .md files, or folders of them")
    parser.add_argument("--data", type=Path, default=ROOT, help="what $DATA stands for (the project's root)")
    parser.add_argument(
        "--flag", action="append", default=[], help="for the server: --flag=--set=batch_rows=1"
    )
    parser.add_argument("--only", default="", help="run the cases whose name contains this")
    parser.add_argument("--crash", action="store_true", help="kill the server after each write of a case")
    parser.add_argument("--via-plans", action="store_true", help="register each query from its JSON plan")
    args = parser.parse_args()

    data = args.data.resolve()
    flags = ["--file-root", str(data), "--set=wait_for_queries=on", *args.flag]
    tests = [test for path in args.paths for test in collect(path, data) if args.only in test.name]
    kind = ViaPlans if args.via_plans else Connection
    failed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = pool.map(lambda test: problems_of(test, flags, args.crash, kind), tests)
        for test, problems in zip(tests, outcomes, strict=True):
            if problems:
                failed += 1
                print(f"FAIL {test.name}: " + "\n    ".join(problems), flush=True)
    print(f"{len(tests) - failed} passed, {failed} failed")
    return 1 if failed or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
