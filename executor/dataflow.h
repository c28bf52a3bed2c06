#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/operators/operator.h"
#include "planner/plan.h"

namespace weir {

class SourceOperator;

// A plan at work: its operators, and the queues between them. The scheduler runs it; its host feeds it.
class Dataflow {
 public:
  // The plan must outlive it.
  Dataflow(const plan::Plan& plan, QueryContext context);
  Dataflow(const Dataflow&) = delete;
  Dataflow& operator=(const Dataflow&) = delete;
  ~Dataflow();

  // The host has input for it, or room for its output.
  void wake();

  // The least watermark at which it would act without a new row; kEndOfTime if there is none.
  Time next_due() const;
  // Of the plan's inputs, the stream that holds its time back while something waits for time to pass.
  std::optional<size_t> waiting_for() const;
  // Whether anything in it can fall due.
  bool uses_time() const { return plan_.uses_time; }
  size_t state_bytes() const;
  // The tree of operators, queues and synopses, a line at a time.
  std::vector<std::string> explain() const;

  // Both are for when every round so far has been worked through.
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  // An operator, with the plan nodes that it runs. A leaf has none: it is an output of the source.
  struct Vertex {
    std::unique_ptr<Operator> op;
    std::vector<const plan::Node*> nodes;
    std::vector<const Vertex*> inputs;
  };

  Vertex& build(const plan::Node& node);
  Vertex& add(std::unique_ptr<Operator> op, const std::vector<Vertex*>& inputs);
  void explain(const Vertex& vertex, size_t depth, std::vector<std::string>& lines) const;

  const plan::Plan& plan_;
  QueryContext context_;
  std::unique_ptr<SourceOperator> source_;
  std::deque<Vertex> vertices_;  // the sink is last
  std::deque<Queue> queues_;
  std::vector<Synopsis*> synopses_;
};

}  // namespace weir
