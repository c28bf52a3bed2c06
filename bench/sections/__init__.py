"""The sections of the benchmark, in the order in which they run. The longest is last."""

from section import Section
from sections import (
    backpressure,
    checkpoint,
    copy,
    durable,
    fairness,
    latency,
    nexmark,
    restart,
    scheduler,
    siddhi,
    views,
    waiting,
    windows,
)

SECTIONS: dict[str, Section] = {
    module.__name__.rpartition(".")[2]: module.SECTION
    for module in (
        siddhi,
        copy,
        latency,
        views,
        windows,
        scheduler,
        backpressure,
        fairness,
        waiting,
        durable,
        checkpoint,
        restart,
        nexmark,
    )
}
