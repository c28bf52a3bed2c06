#include "engine/connectors/output_sink.h"

#include "connectors/formats/format.h"
#include "engine/output/sink_steps.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

class OutputSink final : public Outlet {
 public:
  OutputSink(std::unique_ptr<Encoder> encoder, bool has_diffs, Database& database)
      : encoder_(std::move(encoder)), has_diffs_(has_diffs), database_(database) {
    encoder_->header(unwritten_);
  }

  bool needs_durable_input() const override { return true; }

  void take(Batch batch, RoundId /*round*/) override {
    // Those rows were for an earlier process to write.
    if (database_.is_recovering()) return;
    if (!database_.standard_output())
      throw SqlError(sqlstate::kNotInPrerequisiteState, "a server has no standard output for this sink");
    const Rows rows = has_diffs_ ? with_diffs(batch) : batch.rows;
    for (size_t row = 0; row < rows.count; ++row) encoder_->row(rows, row, unwritten_);
    database_.standard_output()(unwritten_);
    unwritten_.clear();
  }

 private:
  std::unique_ptr<Encoder> encoder_;
  bool has_diffs_;
  Database& database_;
  std::string unwritten_;
};

}  // namespace

std::unique_ptr<Outlet> make_output_sink(const ObjectInfo& sink, OptionReader& options, const TimeZone& zone,
                                         Database& database) {
  if (!database.standard_output() && !database.is_recovering()) {
    throw options.invalid("connector",
                          "Only a shell that has no server has a standard output. Use SUBSCRIBE, or "
                          "COPY (SUBSCRIBE ...) TO STDOUT.");
  }
  Schema schema = sink.schema();
  if (!sink.is_stream) schema.insert(schema.begin(), {"weir_diff", TypeId::Integer});
  return std::make_unique<OutputSink>(output_format(options, zone)(std::move(schema)), !sink.is_stream,
                                      database);
}

}  // namespace weir
