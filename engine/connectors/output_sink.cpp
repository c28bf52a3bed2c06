#include "engine/connectors/output_sink.h"

#include "connectors/formats/format.h"
#include "engine/output/sink_steps.h"
#include "engine/runtime/runtime.h"

namespace weir {
namespace {

class OutputSink final : public Outlet {
 public:
  OutputSink(std::unique_ptr<Encoder> encoder, bool has_diffs, const Runtime& runtime)
      : encoder_(std::move(encoder)), has_diffs_(has_diffs), runtime_(runtime) {
    encoder_->header(unwritten_);
  }

  bool needs_durable_input() const override { return true; }

  void take(Batch batch, RoundId /*round*/) override {
    if (!runtime_.standard_output)
      throw SqlError(sqlstate::kNotInPrerequisiteState, "a server has no standard output for this sink");
    const Rows rows = has_diffs_ ? with_diffs(batch) : batch.rows;
    for (size_t row = 0; row < rows.count; ++row) encoder_->row(rows, row, unwritten_);
    runtime_.standard_output(unwritten_);
    unwritten_.clear();
  }

 private:
  std::unique_ptr<Encoder> encoder_;
  bool has_diffs_;
  const Runtime& runtime_;
  std::string unwritten_;
};

}  // namespace

std::unique_ptr<Outlet> make_output_sink(const ObjectInfo& sink, OptionReader& options,
                                         const Runtime& runtime) {
  Schema schema = sink.schema();
  if (!sink.is_stream) schema.insert(schema.begin(), {"weir_diff", TypeId::Integer});
  return std::make_unique<OutputSink>(output_format(options, sink.zone)(std::move(schema)), !sink.is_stream,
                                      runtime);
}

}  // namespace weir
