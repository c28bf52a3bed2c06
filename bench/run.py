"""Measures Weir, beside DuckDB, Flink and Siddhi where they can do the same work, and compares their answers.

With no section it runs all. `report` prints the saved figures as Markdown, and draws the charts in docs/.
The exit status is 1 if a case fails or an answer differs.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import fields

import saved
from engines import Failure
from options import Options
from report import report
from section import Figures, Results
from sections import SECTIONS
from tables import Layout, failure_lines, summary_lines, whole_table


def run_section(name: str, cases: Sequence[str], options: Options) -> bool:
    """Prints the first table row by row, and then the others. Returns whether every case succeeded."""
    section, started = SECTIONS[name], time.monotonic()
    first, *others = [section.answers] if options.check and section.answers else section.tables
    layout = Layout(first, cases)
    print(layout.head(), flush=True)
    results: Results = {}
    for case in cases:
        figures: Figures = {"case": case, "runs": options.runs, "date": time.strftime("%Y-%m-%d %H:%M")}
        try:
            section.measure(case, options, figures)
        except (Failure, ConnectionError) as failure:
            figures.setdefault("failure", str(failure))
        results[case] = figures
        if not options.check:
            saved.save(name, options.events, case, figures)
        print(layout.row(case, figures) + (" FAILED" if "failure" in figures else ""), flush=True)
    lines = [*summary_lines(first, results), *(whole_table(table, results) for table in others)]
    print(*lines, *failure_lines(results), sep="\n", flush=True)
    print(f"\n{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return not failure_lines(results)


def choose(words: list[str], check: bool) -> dict[str, Sequence[str]]:
    """The cases to run, by section. A case belongs to the section named before it, or else to nexmark."""
    if not words:
        return {name: section.cases for name, section in SECTIONS.items() if section.answers or not check}
    chosen: dict[str, list[str]] = {}
    name = "nexmark"
    for word in words:
        if word in SECTIONS:
            name = word
        elif word != "all" and word not in SECTIONS[name].cases:
            raise ValueError(
                f"{word} is no section, nor one of {name}'s cases: {', '.join(SECTIONS[name].cases)}"
            )
        chosen.setdefault(name, []).extend(
            SECTIONS[name].cases if word == "all" else [word] if word != name else []
        )
        if check and not SECTIONS[name].answers:
            raise ValueError(f"{name} has no peer's answers to compare, so it takes no --check")
    return {name: list(dict.fromkeys(cases)) or SECTIONS[name].cases for name, cases in chosen.items()}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="SECTION [CASE...]",
        help=f"of {', '.join(SECTIONS)}; a bare query is nexmark's",
    )
    add(
        "--events",
        type=int,
        metavar="N",
        help="10 million, or 1 million with --check; other sizes follow from it",
    )
    add("--runs", type=int, metavar="N", default=3, help="of all but Flink; the median counts (3)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="only compare the answers, also of one-shot queries"
    )
    mode.add_argument("--no-check", action="store_true", help="only measure")
    add("--check-events", type=int, metavar="N", help="to compare on (a million for Weir, 250,000 for Flink)")
    add("--flink-runs", type=int, metavar="N", default=1, help="0 leaves out Flink SQL (1)")
    add(
        "--flink-cap",
        type=int,
        metavar="SECONDS",
        default=120,
        help="the wall time at which a run is stopped (120)",
    )
    add("--flink-heap", metavar="SIZE", help="a fixed heap such as 12g, on which its collector's time counts")
    add(
        "--flink-parallelism",
        type=int,
        metavar="N",
        default=1,
        help="1 costs the least CPU time for a row (1)",
    )
    add("--waiting", action="store_true", help="the same as the section waiting")
    return parser


def main() -> int:
    parser = make_parser()
    args = parser.parse_intermixed_args()
    if args.events is None:
        args.events = 1_000_000 if args.check else 10_000_000
    if args.events < 100 or (args.check_events is not None and args.check_events < 100):
        parser.error("--events and --check-events must be at least 100")
    if min(args.runs, args.flink_cap, args.flink_parallelism) < 1 or args.flink_runs < 0:
        parser.error(
            "--runs, --flink-cap and --flink-parallelism must be at least 1, and --flink-runs at least 0"
        )
    if args.words == ["report"]:
        return report(args.events)
    try:
        chosen = choose(args.words + ["waiting"] * args.waiting, args.check)
    except ValueError as mistake:
        parser.error(str(mistake))
    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    failed = [name for name, cases in chosen.items() if not run_section(name, cases, options)]
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
