#pragma once

#include "tests/simulation/checks.h"
#include "tests/simulation/disk.h"

// The two kinds of run. Each throws std::exception for whatever it finds wrong.
namespace weir::simulation {

// One writer's steps, over queries of every kind, give with faults just what they give in memory with none.
void check_serial_run(uint64_t seed, const std::shared_ptr<Disk>& disk, Counts& counts);

// Several writers, feeds and queries that shed load give other results in each run, so these must hold:
// - a transaction is there whole or not at all, and is there if it was acknowledged;
// - each message of a feed is there once, and each row of a sink is at its destination once;
// - what a subscriber or a destination has seen is never contradicted;
// - a view holds what its query gives;
// - a restart changes no object's definition, rows or steps.
void check_concurrent_run(uint64_t seed, const std::shared_ptr<Disk>& disk, Counts& counts);

}  // namespace weir::simulation
