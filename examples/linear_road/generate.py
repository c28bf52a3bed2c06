#!/usr/bin/env python3
"""Writes Linear Road position reports as CSV, in order of time. The same options give the same reports."""

import argparse
import csv
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

REPORT_INTERVAL = 30
FEET_PER_SEGMENT = 5280
FEET_PER_MPH = FEET_PER_SEGMENT * REPORT_INTERVAL // 3600  # from one report to the next
ENTRANCE_LANE, EXIT_LANE = 0, 4
FIRST_CRASH, CRASH_INTERVAL = 200, 420


class Report(NamedTuple):
    time: int
    car: int
    speed: int
    xway: int
    lane: int
    dir: int
    seg: int
    pos: int


@dataclass
class Car:
    number: int
    feet: int  # from the start of its carriageway, whichever way that runs
    exit_at: int
    lane: int = ENTRANCE_LANE
    speed: int = 10
    standing: int = 0  # how many more of its reports will be from where it is

    @property
    def mile(self) -> int:
        return self.feet // FEET_PER_SEGMENT


class Carriageway:
    """One direction of an expressway."""

    def __init__(self, xway: int, direction: int, segments: int, chance: random.Random) -> None:
        self.xway = xway
        self.direction = direction
        self.length = segments * FEET_PER_SEGMENT
        self.chance = chance
        self.cars_by_phase: list[list[Car]] = [[] for _ in range(REPORT_INTERVAL)]
        self.load: Counter[int] = Counter()  # the cars in each mile
        self.next_crash = FIRST_CRASH + chance.randrange(CRASH_INTERVAL)

    def second(self, now: int, newcomers: range) -> Iterator[Report]:
        cars = self.cars_by_phase[now % REPORT_INTERVAL]
        for car in cars:
            self.load[car.mile] -= 1
            self.drive(car)
            self.load[car.mile] += car.lane != EXIT_LANE
        if now >= self.next_crash:
            self.crash(now, cars)
        cars.extend(self.admit(number) for number in newcomers)
        for car in cars:
            pos = self.length - 1 - car.feet if self.direction else car.feet
            seg = pos // FEET_PER_SEGMENT
            yield Report(now, car.number, car.speed, self.xway, car.lane, self.direction, seg, pos)
        cars[:] = [car for car in cars if car.lane != EXIT_LANE]

    def admit(self, number: int) -> Car:
        # Trips start more often near the middle, so that some segments are congested and others are not.
        feet = int(self.chance.triangular(0, self.length - 1))
        trip = self.chance.randint(FEET_PER_SEGMENT, 5 * FEET_PER_SEGMENT)
        self.load[feet // FEET_PER_SEGMENT] += 1
        return Car(number, feet, exit_at=min(feet + trip, self.length - 1))

    def drive(self, car: Car) -> None:
        if car.standing:
            car.standing -= 1
            car.speed = 0
            return
        car.speed = max(25, 75 - self.load[car.mile]) + self.chance.randint(-10, 10)
        car.feet = min(car.feet + car.speed * FEET_PER_MPH, car.exit_at)
        car.lane = EXIT_LANE if car.feet == car.exit_at else self.chance.randint(1, 3)
        # Now and then a car breaks down by itself, which is no accident.
        if self.chance.random() < 0.002:
            car.standing = self.chance.randint(1, 6)

    def crash(self, now: int, cars: list[Car]) -> None:
        """A moving car runs into one just ahead that reported a little earlier, if there is such a pair."""
        earlier = self.cars_by_phase[(now - self.chance.randrange(1, REPORT_INTERVAL)) % REPORT_INTERVAL]
        for car in cars:
            for ahead in earlier:
                near = car.feet <= ahead.feet < car.exit_at and car.mile == ahead.mile
                if near and car.speed > 0 and ahead.lane != ENTRANCE_LANE:
                    car.feet, car.lane = ahead.feet, ahead.lane
                    car.standing = ahead.standing = self.chance.randint(4, 8)
                    self.next_crash = now + CRASH_INTERVAL
                    return


def simulate(seed: int, minutes: int, xways: int, segments: int) -> Iterator[Report]:
    chance = random.Random(seed)
    roads = [Carriageway(xway, direction, segments, chance) for xway in range(xways) for direction in (0, 1)]
    cars = 0
    for now in range(minutes * 60):
        for road in roads:
            # Six cars a minute for each segment are enough to congest the middle.
            arrivals = sum(chance.random() < 0.1 for _ in range(segments))
            yield from road.second(now, range(cars, cars + arrivals))
            cars += arrivals


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=positive, default=15, help="of traffic (15)")
    parser.add_argument("--xways", type=positive, default=1, help="how many expressways (1)")
    parser.add_argument("--segments", type=positive, default=20, help="an expressway's length in miles (20)")
    parser.add_argument("--pace", type=positive, help="seconds of traffic to write each second (flat out)")
    args = parser.parse_args()

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so that `| head` ends it quietly
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(Report._fields)
    started = time.monotonic()
    for report in simulate(args.seed, args.minutes, args.xways, args.segments):
        if args.pace and (wait := started + report.time / args.pace - time.monotonic()) > 0:
            sys.stdout.flush()
            time.sleep(wait)
        output.writerow(report)


if __name__ == "__main__":
    main()
