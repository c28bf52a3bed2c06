"""The command line's options, as the sections see them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    events: int
    runs: int
    check: bool  # compare the answers, and measure nothing
    no_check: bool
    check_events: int | None
    flink_runs: int
    flink_cap: int
    flink_heap: str | None
    flink_parallelism: int
