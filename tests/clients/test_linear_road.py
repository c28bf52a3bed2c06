"""examples/linear_road, against the benchmark's definitions worked out second by second."""

import csv
import math
import re
import subprocess
import sys
from collections import defaultdict
from fractions import Fraction
from statistics import mean
from typing import NamedTuple

import pytest

from support.programs import BIN, ROOT, TIMEOUT_S, run_shell

EXAMPLE = ROOT / "examples/linear_road"
Row = tuple[int | None, ...]


class Report(NamedTuple):
    time: int
    car: int
    speed: int
    xway: int
    lane: int
    dir: int
    seg: int
    pos: int


def parse(text: str) -> list[Row]:
    return [
        tuple(int(field) if field else None for field in row) for row in csv.reader(text.splitlines()[1:])
    ]


def accident_minutes(reports: list[Report]) -> set[tuple[int, int, int, int]]:
    """The (minute, xway, dir, seg) in which there was an accident at any second."""
    by_second = defaultdict(list)
    for report in reports:
        by_second[report.time].append(report)
    places = defaultdict(list)
    stopped = {}
    found = set()
    for now in range(reports[-1].time + 1):
        for r in by_second[now]:
            places[r.car].append((r.xway, r.dir, r.seg, r.lane, r.pos))
            stopped.pop(r.car, None)
            if places[r.car][-4:] == [places[r.car][-1]] * 4:
                stopped[r.car] = places[r.car][-1]
        for place in stopped.values():
            if list(stopped.values()).count(place) >= 2 and place[3] in (1, 2, 3):
                found.add((now // 60, *place[:3]))
    return found


def model(reports: list[Report]) -> tuple[list[Row], list[Row]]:
    """The tolls and the alerts."""
    accidents = accident_minutes(reports)
    speeds: dict[tuple[int, ...], dict[int, list[Fraction]]] = defaultdict(lambda: defaultdict(list))
    for r in reports:
        speeds[r.time // 60, r.xway, r.dir, r.seg][r.car].append(Fraction(r.speed))
    average = {key: mean(mean(own) for own in cars.values()) for key, cars in speeds.items()}

    tolls: list[Row] = []
    alerts: list[Row] = []
    last_segment: dict[int, int] = {}
    for r in reports:
        enters = last_segment.get(r.car) != r.seg and r.lane != 4
        last_segment[r.car] = r.seg
        if not enters:
            continue
        minute, here = r.time // 60, (r.xway, r.dir, r.seg)
        downstream = [r.seg - i if r.dir else r.seg + i for i in range(5)]
        blocked = [seg for seg in downstream if (minute - 1, r.xway, r.dir, seg) in accidents]
        recent = [average[m, *here] for m in range(minute - 5, minute) if (m, *here) in average]
        lav = math.floor(mean(recent)) if recent else None
        cars = len(speeds[minute - 1, *here])
        congested = lav is not None and lav < 40 and cars > 50
        tolls.append((r.time, r.car, *here, lav, 2 * (cars - 50) ** 2 if congested and not blocked else 0))
        if blocked:
            alerts.append((r.time, r.car, *here, blocked[0]))
    return tolls, alerts


def weir(reports: str) -> tuple[list[Row], list[Row]]:
    result = run_shell(
        *("--format", "csv", "-f", "queries.sql"),
        *("-c", "COPY reports FROM STDIN (FORMAT csv, HEADER true)"),
        *("-c", "SELECT * FROM tolls ORDER BY time, car; SELECT * FROM alerts ORDER BY time, car"),
        stdin=reports,
        cwd=EXAMPLE,
    )
    assert result.returncode == 0, result.stderr
    assert "notice" not in result.stderr.lower(), "no state may grow without bound, and no row may be late"
    _, tolls, alerts = re.split(r"^(?=time,)", result.stdout, flags=re.MULTILINE)
    return parse(tolls), parse(alerts)


def generate(*options: str) -> str:
    command = [sys.executable, str(EXAMPLE / "generate.py"), *options]
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=TIMEOUT_S).stdout


def as_csv(reports: list[Report]) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in [Report._fields, *reports])


def test_tolls_and_alerts_match_the_model():
    text = generate("--seed", "1", "--minutes", "13", "--xways", "2", "--segments", "12")
    reports = sorted(Report(*map(int, line.split(","))) for line in text.splitlines()[1:])
    tolls, alerts = model(reports)
    assert len({toll for *_, toll in tolls}) > 20
    assert len({(xway, direction) for _, _, xway, direction, *_ in alerts}) == 4
    assert {abs(seg - accident) for *_, seg, accident in alerts} == {0, 1, 2, 3, 4}
    assert weir(text) == (tolls, alerts)


@pytest.mark.parametrize(
    ("first", "second", "lanes", "alerted_minutes"),
    [
        (range(0, 91, 30), range(29, 120, 30), (2, 2), [2]),  # both are stopped in second 119 alone
        (range(1, 92, 30), range(31, 122, 30), (2, 2), []),  # the first drives off as the second stops
        (range(1, 92, 30), range(2, 93, 30), (2, 2), [2, 3]),  # the last second is 120
        (range(0, 181, 30), range(31, 92, 30), (2, 2), []),  # three reports are no stop
        (range(0, 181, 30), range(1, 182, 30), (1, 2), []),
        (range(0, 181, 30), range(1, 182, 30), (0, 0), []),
    ],
)
def test_the_edges_of_an_accident(first, second, lanes, alerted_minutes):
    reports = [Report(time, 1000 + time, 50, 0, 0, 0, 3, 16_000) for time in range(360)]
    for car, (times, lane) in enumerate(zip((first, second), lanes, strict=True)):
        reports += [Report(time, car, 0, 0, lane, 0, 5, 27_000) for time in times]
        reports.append(Report(times[-1] + 30, car, 10, 0, 4, 0, 5, 27_440))
    reports.sort()
    tolls, alerts = weir(as_csv(reports))
    assert [time for time, *_ in alerts] == [time for time in range(360) if time // 60 in alerted_minutes]
    assert (tolls, alerts) == model(reports)


def test_the_readme_shows_what_its_first_command_prints():
    command, output = re.findall(r"```\w+\n(.*?)```", (EXAMPLE / "README.md").read_text(), re.DOTALL)[:2]
    command = command.removeprefix("./dev build\n").replace("build/release/bin", str(BIN))
    result = subprocess.run(
        ["sh", "-c", command], cwd=ROOT, capture_output=True, text=True, timeout=TIMEOUT_S
    )
    assert result.stdout.split() == output.split(), result.stderr
