#include "engine/runtime/output_sink.h"

#include "connectors/formats/format.h"

namespace weir {
namespace {

Rows diffs_of(const Batch& batch) {
  Column diffs(TypeId::Integer, batch.size());
  for (size_t row = 0; row < batch.size(); ++row) diffs.values<int64_t>()[row] = batch.diff_of(row);
  return {{share(std::move(diffs))}, batch.size()};
}

class OutputSink final : public Outlet {
 public:
  OutputSink(std::unique_ptr<Encoder> encoder, bool has_diffs, WriteOutput output)
      : encoder_(std::move(encoder)), has_diffs_(has_diffs), output_(std::move(output)) {
    encoder_->header(unwritten_);
  }

  void take(Batch batch, RoundId /*round*/) override {
    const Rows rows = has_diffs_ ? side_by_side(diffs_of(batch), batch.rows) : batch.rows;
    for (size_t row = 0; row < rows.count; ++row) encoder_->row(rows, row, unwritten_);
    output_(unwritten_);
    unwritten_.clear();
  }

 private:
  std::unique_ptr<Encoder> encoder_;
  bool has_diffs_;
  WriteOutput output_;
  std::string unwritten_;
};

}  // namespace

std::unique_ptr<Outlet> make_output_sink(const ObjectInfo& sink, OptionReader& options, const TimeZone& zone,
                                         const WriteOutput& output) {
  if (!output) {
    throw options.invalid("connector",
                          "Only a shell that has no server has a standard output. Use SUBSCRIBE, or "
                          "COPY (SUBSCRIBE ...) TO STDOUT.");
  }
  Schema schema = sink.schema();
  if (!sink.is_stream) schema.insert(schema.begin(), {"weir_diff", TypeId::Integer});
  return std::make_unique<OutputSink>(file_encoder(options, std::move(schema), zone), !sink.is_stream,
                                      output);
}

}  // namespace weir
