#pragma once

#include <vector>

#include "executor/sketches/sketch.h"

// Values as 64-bit words, so that sketches need not be templates.
namespace weir {

// Equal values hash alike, also numbers of different types. Stored sketches depend on it, so it cannot
// change.
uint64_t hash_at(const Column& column, size_t row);

// A *rank* orders as its value does, if it is taken as signed.
inline int64_t rank_in(uint64_t word) { return static_cast<int64_t>(word); }
int64_t rank_of(double value);
double double_of(int64_t rank);
// The value of that type and rank.
Answer answer_of(int64_t rank, Type type);

// One for each of the first `count` rows, or none.
std::vector<uint64_t> words_of(Words kind, const Column& column, size_t count);

}  // namespace weir
