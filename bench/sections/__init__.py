"""The sections of the benchmark, in the order in which they run. The longest is last."""

from section import Section
from sections import (
    accuracy,
    backpressure,
    checkpoint,
    console,
    copy,
    durable,
    fairness,
    flink,
    growth,
    kafka,
    latency,
    nexmark,
    overload,
    posting,
    restart,
    scaling,
    scheduler,
    shuffle,
    siddhi,
    sketches,
    threads,
    views,
    waiting,
    windows,
)

SECTIONS: dict[str, Section] = {
    module.__name__.rpartition(".")[2]: module.SECTION
    for module in (
        siddhi,
        copy,
        posting,
        console,
        kafka,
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
        sketches,
        accuracy,
        growth,
        overload,
        shuffle,
        nexmark,
        threads,
        scaling,
        flink,
    )
}
