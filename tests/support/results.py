"""Compares the rows and steps that a server gives with those that a case expects."""

import math
import re
from itertools import zip_longest

from support.wire import Row

Rows = list[list[str]]
Step = tuple[str, Rows]  # a time, and rows that each start with "+" or "-"


class Mismatch(Exception):
    pass


def text_of(row: Row) -> list[str]:
    return ["NULL" if value is None else value or "(empty)" for value in row]


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", value))


def same_value(want: str, got: str) -> bool:
    inexact = is_number(want) and is_number(got) and bool(re.search("[.e]", want + got))
    return want == got or (inexact and math.isclose(float(want), float(got), rel_tol=1e-9))


def same_row(want: list[str], got: list[str]) -> bool:
    return len(want) == len(got) and all(map(same_value, want, got))


def in_order(rows: Rows) -> Rows:
    return sorted(rows, key=lambda row: [f"{float(v):.6e}" if is_number(v) else v for v in row] + row)


def check_rows(expected: list[str], rows: list[Row], any_order: bool) -> None:
    want = [line.split(" | ") for line in expected]
    got = [text_of(row) for row in rows]
    if any_order:
        want, got = in_order(want), in_order(got)
    for index, (a, b) in enumerate(zip_longest(want, got), 1):
        if a is None or b is None or not same_row(a, b):
            raise Mismatch(f"row {index}: expected {a}, got {b}")


def steps_of(rows: list[Row]) -> list[Step]:
    """Groups a subscription's rows, and checks the rules that hold for every subscription."""
    steps: list[Step] = []
    pending: Rows = []
    last = None
    for position, time, diff, *values in map(text_of, rows):
        if diff not in ("1", "-1") or (diff == "-1" and pending and pending[-1][0] == "+"):
            raise Mismatch("weir_diff must be 1 or -1, removals first")
        pending.append(["+" if diff == "1" else "-", *values])
        if position != "NULL":
            if last is not None and int(position) <= last:
                raise Mismatch("weir_position must increase")
            last = int(position)
            steps.append((time, pending))
            pending = []
    if pending:
        raise Mismatch("the last row of a step has no weir_position")
    return steps


def parse_step(line: str) -> Step:
    time = re.match(r"@(.*?) [+-]\(", line)
    if not time:
        raise Mismatch(f"not a step: {line}")
    changes = re.findall(r"([+-])\((.*?)\)(?= [+-]\(|$)", line)
    return time[1], [[sign, *values.split(", ")] for sign, values in changes]


def same_step(want: Step, got: Step) -> bool:
    same_size = len(want[1]) == len(got[1])
    return want[0] in ("*", got[0]) and same_size and all(map(same_row, in_order(want[1]), in_order(got[1])))


def check_changes(expected: list[str], rows: list[Row]) -> None:
    for index, (want, got) in enumerate(zip_longest(map(parse_step, expected), steps_of(rows)), 1):
        if want is None or got is None or not same_step(want, got):
            raise Mismatch(f"step {index}: expected {want}, got {got}")
