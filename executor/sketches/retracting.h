#pragma once

#include "executor/sketches/sketch.h"

// Sketches that can take rows back, made of ones that merge. Some rows that have gone may still count: as
// great a share as one block of a sliding window. The spec must outlive them.
namespace weir {

// A sketch for rows that leave in the order in which they came. It keeps none of them.
std::unique_ptr<Sketch> make_queued_sketch(const SketchSpec& spec);
// A sketch for rows that leave in any order. It keeps each distinct value.
std::unique_ptr<Sketch> make_rebuilt_sketch(const SketchSpec& spec);

}  // namespace weir
