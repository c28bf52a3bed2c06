#pragma once

#include "executor/state/saved_tables.h"
#include "executor/state/state_table.h"
#include "planner/logical/plan.h"
#include "upgrade/operators/images.h"

// A decoder for each operator of Weir 0.1 that kept state. It reads the images of one lane's synopses, each
// after its name, and writes every table of today's operator.
namespace weir::format1 {

struct OperatorImage {
  const plan::Node& node() const { return *nodes.back(); }
  void begin(std::string role, std::vector<Type> schema) const {
    out.begin({node().id, std::move(role), std::move(schema)});
  }
  // Converts a synopsis that was one 64-bit integer.
  void convert_integer(std::string_view synopsis, std::string role) const;

  // From the lowest up. Only a summarised window has several: the Window, any stages, and the Aggregate.
  std::vector<const plan::Node*> nodes;
  ByteReader& in;
  TableSink& out;
};

void convert_source(const plan::Plan& plan, ByteReader& in, TableSink& out);

void convert_sliding_window(const OperatorImage& image);
void convert_partitioned_window(const OperatorImage& image);
void convert_join(const OperatorImage& image);
void convert_interval_join(const OperatorImage& image);
void convert_set_operation(const OperatorImage& image);
void convert_sample(const OperatorImage& image);
void convert_held_changes(const OperatorImage& image);
void convert_expire(const OperatorImage& image);
void convert_final_contents(const OperatorImage& image);
void convert_sorted_partitions(const OperatorImage& image);
void convert_stream_over(const OperatorImage& image);

void convert_aggregate(const OperatorImage& image);
void convert_summarised_window(const OperatorImage& image);
// Also for the closing windows that ran as a hopping aggregate.
void convert_closing_window(const OperatorImage& image);
// Also for a fixed sequence.
void convert_pattern(const OperatorImage& image);

}  // namespace weir::format1
