#include "engine/runtime/progress_meter.h"

#include "engine/runtime/engine_options.h"

namespace weir {

ProgressMeter::ProgressMeter(int64_t interval_micros, std::function<void(Notice)> tell)
    : interval_micros_(interval_micros), tell_(std::move(tell)) {}

void ProgressMeter::update(const std::string& object, size_t rows, const SourceReader* reader, int64_t now) {
  if (!silent_since_) silent_since_ = now;
  if (interval_micros_ == 0 || now - *silent_since_ < interval_micros_) return;
  silent_since_ = now;
  const std::optional<double> share = reader ? reader->share_read() : std::nullopt;
  tell_(Notice(kProgressNotice, "{}: {} rows read{}", object, rows,
               share ? fmt::format(" ({}%)", static_cast<int>(100 * *share)) : ""));
}

}  // namespace weir
