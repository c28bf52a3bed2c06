#include "engine/intake/intake.h"
#include "engine/queries/finite_source.h"
#include "engine/statements/row_stream.h"
#include "engine/statements/writing.h"

// COPY, in and out.
namespace weir {
namespace {

// Takes decoded rows into a stream or table. Outside a block, a stream takes them as they come;
// otherwise they are the transaction's.
class Loader {
 public:
  Loader(Execution& execution, const InfoPtr& info, const RowExpressions& completion, bool ignores_bad_rows)
      : execution_(execution),
        target_(execution.session.transaction.object_of(*info)),
        known_{info, target_->time},
        intake_(known_, completion, target_ordinals(*info, {}), execution.function_context()),
        ignores_bad_rows_(ignores_bad_rows),
        is_live_(target_->info->is_stream && !execution.session.in_block()) {
    if (is_live_) execution.session.commit_implicit_writes();
  }

  Job<> load(Decoded& decoded, const SourceReader* file = nullptr) {
    co_await wait_for_room(execution_, *target_);
    Runtime& runtime = execution_.runtime;
    execution_.require(Privilege::Insert, *known_.info);
    refuse_if_altered(execution_, *known_.info);
    const TableChanges* table =
        target_->info->is_stream ? nullptr : &execution_.session.transaction.table(target_);
    Screened screened = intake_.screen(std::move(decoded), runtime.now(), table);
    if (!screened.refusals.empty() && !ignores_bad_rows_) {
      write(screened.rows.slice(0, screened.refusals[0].rows_before));
      throw std::move(screened.refusals[0].error);
    }
    ignored_ += screened.refusals.size();
    write(std::move(screened).divert(*known_.info, runtime.rejections));
    execution_.database.writer.log_rejections();
    execution_.meter->update(target_->info->name, taken_, file, runtime.now());
  }

  // Says how many rows stay taken.
  SqlError explain(SqlError error) const {
    error.message += is_live_ ? fmt::format(" ({} {} taken)", taken_, taken_ == 1 ? "row" : "rows") : "";
    if (error.detail.empty())
      error.detail = is_live_ ? "Every row before it is in the stream." : "No row was taken.";
    if (error.hint.empty())
      error.hint = "With ON_ERROR ignore, bad rows go to weir.rejected and the rest are taken.";
    return std::move(error).with_context("COPY " + target_->info->name);
  }

  std::string finish() {
    if (ignored_ > 0) execution_.session.notify(ignored_rows_notice(target_->info->name, ignored_));
    return fmt::format("COPY {}", taken_);
  }

 private:
  Rows for_present_columns(const Rows& rows) const {
    if (have_same_layout(*known_.info, *target_->info)) return rows;
    Rows present = reshaped(rows, layout_of(visible_columns(*known_.info)), visible_columns(*target_->info));
    Intake::check(*target_, present, execution_.runtime.now());
    return present;
  }

  void write(const Rows& rows) {
    if (is_live_) {
      execution_.runtime.check_disk_room();
      execution_.database.writer.append_rows(*target_, for_present_columns(rows));
    } else if (rows.count > 0) {
      execution_.session.transaction.write(target_, known_.info, std::nullopt, rows);
    }
    taken_ += rows.count;
  }

  Execution& execution_;
  ObjectPtr target_;
  IntakeTarget known_;  // as it was when the COPY began
  Intake intake_;
  bool ignores_bad_rows_;
  bool is_live_;
  size_t taken_ = 0;
  size_t ignored_ = 0;
};

Job<> load_from_client(Execution& execution, Decoder& decoder, Loader& loader) {
  execution.copy_input = &decoder;
  execution.cause = 0;
  for (bool has_ended = false; !has_ended;) {
    execution.send(event::CopyWantsData{});
    co_await execution.pause();
    has_ended = execution.copy_has_ended;
    if (has_ended) decoder.finish();
    while (std::optional<Decoded> decoded = decoder.next(execution.runtime.batch_rows()))
      co_await loader.load(*decoded);
  }
}

Job<> load_from_reader(Execution& execution, SourceReader& reader, Loader& loader) {
  while (std::optional<Decoded> decoded =
             reader.read(execution.runtime.batch_rows(), execution.runtime.now())) {
    co_await loader.load(*decoded, &reader);
    co_await execution.yield();
  }
}

Job<std::string> run_copy_from(Execution& execution, const ast::CopyFrom& copy) {
  execution.session.check_writable("COPY FROM");
  const auto info = writable_object(execution.names, copy.target, "copy into", false);
  execution.require(Privilege::Insert, *info);
  if (copy.path) execution.session.privileges.require_superuser("COPY from a file");
  OptionReader options(copy.options);
  const std::unique_ptr<Format> format = copy_format(options);
  const bool ignores_bad_rows = options.choice("on_error", {"stop", "ignore"}) == "ignore";
  options.refuse_unknown();

  const RowExpressions completion =
      plan_defaults(execution.planning, *info, given_ordinals(*info, copy.columns));
  const SourceContext input{
      .columns = input_columns(completion), .files = execution.runtime.files, .zone = execution.zone()};
  const std::unique_ptr<SourceReader> file = copy.path ? open_file(copy.path->text, *format, input) : nullptr;
  const std::unique_ptr<Decoder> decoder = file ? nullptr : format->decoder(input.columns, input.zone);
  Loader loader(execution, info, completion, ignores_bad_rows);
  if (decoder) execution.send(event::CopyStart{true, format->is_binary(), input.columns.size()});
  try {
    Job<> load =
        file ? load_from_reader(execution, *file, loader) : load_from_client(execution, *decoder, loader);
    co_await load;
  } catch (SqlError& error) {
    throw loader.explain(std::move(error));
  }
  for (Notice& notice : file ? file->notices() : decoder->notices())
    execution.session.notify(std::move(notice));
  co_return loader.finish();
}

Job<std::string> run_copy_to(Execution& execution, const ast::CopyTo& copy, RowSource source) {
  OptionReader options(copy.options);
  const std::unique_ptr<Format> format = copy_format(options);
  options.refuse_unknown();
  const std::unique_ptr<Encoder> encoder = format->encoder(source.columns, execution.zone());
  const RowStreamPtr stream = co_await source.open;
  execution.send(event::CopyStart{false, format->is_binary(), source.columns.size()});

  event::CopyRows out;
  const auto send = [&] {
    if (out.ends.empty()) out.ends.push_back(out.bytes.size());
    if (!out.bytes.empty()) execution.send(std::move(out));
    out = {};
  };
  encoder->header(out.bytes);
  // Clients expect the binary format's header in one message with the first row.
  if (!format->is_binary()) send();
  size_t count = 0;
  while (true) {
    const std::optional<Rows> rows = co_await next_rows(execution, *stream);
    if (!rows) break;
    for (size_t row = 0; row < rows->count; ++row) {
      encoder->row(*rows, row, out.bytes);
      out.ends.push_back(out.bytes.size());
      if (out.ends.size() < execution.runtime.batch_rows() && row + 1 < rows->count) continue;
      send();
      co_await execution.pause();
    }
    count += rows->count;
  }
  encoder->trailer(out.bytes);
  send();
  co_return fmt::format("COPY {}", count);
}

}  // namespace

Command plan_command(Execution& execution, const ast::CopyFrom& copy) {
  return {std::nullopt, run_copy_from(execution, copy)};
}

Command plan_command(Execution& execution, const ast::CopyTo& copy) {
  return {std::nullopt, run_copy_to(execution, copy, plan_rows(execution, copy.source))};
}

}  // namespace weir
