#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/dataflow/saved_state.h"
#include "executor/operators/operator.h"
#include "planner/physical/partitioning.h"

namespace weir {

class SourceOperator;

// One operator as it is now. Its id is its place in the list, plus one.
struct OperatorReport {
  struct Input {
    size_t producer;  // an id
    QueueStats queue;
    std::string scanned;  // if it comes from the source
  };
  struct State {
    std::string_view name;
    size_t bytes;
  };

  std::string description;
  size_t lane = 0;
  TaskProfile profile;
  std::vector<Input> inputs;
  std::vector<State> synopses;
};

// A plan at work: its operators, and the queues between them. The scheduler runs it; its host feeds it.
//
// Where keys keep rows apart, an operator is there once in each of several *lanes*. A Split sends each lane
// the rows of its shards, and the lanes go on for as long as the operators above allow before they merge by
// step.
class Dataflow {
 public:
  struct Options {
    FunctionContext functions;
    size_t lanes = 1;
    bool fails_on_row_error = false;
  };

  // The plan must outlive it.
  Dataflow(const plan::Plan& plan, Scheduler& scheduler, QueryHost& host, const Options& options);
  Dataflow(const Dataflow&) = delete;
  Dataflow& operator=(const Dataflow&) = delete;
  ~Dataflow();

  void has_input() { stages_.front().op->wake(); }
  void has_room() { stages_.back().op->wake(); }

  // The least watermark at which it would act without a new row; kEndOfTime if there is none.
  Time next_due() const;
  size_t state_bytes() const;
  const ErrorRoutes& error_routes() const { return context_.error_routes; }
  int64_t rows_given_up() const { return context_.rows_given_up; }
  void set_priority(int priority) { context_.tasks.set_priority(priority); }

  // `slack` and `concede` may be called only once every round so far has been worked through.
  Slack slack() const;
  void concede(const Concessions& concessions) { context_.concessions = concessions; }

  std::vector<OperatorReport> report() const;
  // The tree of operators, queues and synopses, a line at a time.
  std::vector<std::string> explain(bool with_counters) const;

  // Writes the operators' tables. Any thread may call it, once every round so far has been worked through.
  void save(ByteWriter& out) const;
  // Takes the place of the first round. The state may have been saved with any number of lanes.
  void restore(ByteReader& in);

 private:
  // Some plan nodes, with the operator that emits their rows in each lane.
  struct Vertex {
    bool is_leaf() const { return !nodes.empty() && inputs.empty(); }

    std::vector<size_t> lanes;  // places in `stages_`
    std::vector<const plan::Node*> nodes;
    std::string label;  // if it has no nodes
    std::vector<const Vertex*> inputs;
    plan::Partitioning partitioning;
    std::optional<OperatorState> state;  // without its lanes, which `states` fills in
  };

  struct Stage {
    struct Input {
      const Vertex* from;
      size_t producer;
      const Queue* queue;
    };

    std::unique_ptr<Operator> op;
    const Vertex* vertex;
    size_t lane;
    std::vector<Input> inputs;
  };

  Vertex& build(const plan::Node& node, bool order_is_needed);
  Vertex& build_pipeline(const plan::Node& top, bool order_is_needed);
  std::vector<Vertex*> into_lanes(const plan::Node& node, std::vector<Vertex*> inputs, bool order_is_needed);
  Vertex& split(Vertex& input, const plan::Columns& columns, const std::vector<plan::ColumnId>& key);
  Vertex& merged(Vertex& input);
  Vertex& add(const std::vector<Vertex*>& inputs,
              const std::function<std::unique_ptr<Operator>(size_t)>& make);
  size_t add_stage(Vertex& vertex, std::unique_ptr<Operator> op);
  void connect(const Vertex& from, size_t lane, size_t consumer);
  std::vector<OperatorState> states() const;
  size_t queue_batches() const { return lanes_ == 1 ? 1 : 2 * lanes_; }

  class Explainer;

  const plan::Plan& plan_;
  size_t lanes_;
  QueryContext context_;
  std::deque<Vertex> vertices_;  // the feeder's and the source's are first, and the sink's is last
  std::vector<Stage> stages_;    // in the same order as their vertices
  std::deque<Queue> queues_;
  SourceOperator* source_ = nullptr;
};

}  // namespace weir
