#include "connectors/file/file_source.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "connectors/file/file_bytes.h"
#include "connectors/file/file_chunk.h"
#include "connectors/file/following.h"
#include "connectors/file/merging_reader.h"
#include "connectors/formats/input_format.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

// Reads a file straight into a decoder, and puts the file's name on all that it reports.
class FileReader final : public SourceReader {
 public:
  FileReader(const std::string& name, const FileAccess& access, std::unique_ptr<Decoder> decoder)
      : shown_as_(fmt::format("file \"{}\"", name)), decoder_(std::move(decoder)) {
    const std::filesystem::path path = access.resolve(name);
    try {
      bytes_ = open_bytes(path, name);
    } catch (SqlError& error) {
      name_file_in(error);
      throw;
    }
  }

  FileReader(StandardInput& input, std::unique_ptr<Decoder> decoder)
      : shown_as_("standard input"), decoder_(std::move(decoder)), bytes_(descriptor_bytes(input.take())) {}

  std::optional<Decoded> read(size_t max_rows, int64_t now) override {
    try {
      std::optional<Decoded> decoded;
      while (!(decoded = next_batch(max_rows)) && bytes_) {
        if (!bytes_->is_ready()) return pause(now);
        if (chunks_.empty() || offset_ < chunks_.front()->start) {
          read_block();
        } else if (!take_chunk()) {
          next_due_ = INT64_MAX;
          return Decoded();
        }
      }
      if (!decoded) return std::nullopt;
      decoded->origins = {shown_as_};
      for (BadRow& bad_row : decoded->bad_rows) name_file_in(bad_row.error);
      return decoded;
    } catch (SqlError& error) {
      name_file_in(error);
      throw;
    }
  }

  int64_t next_due() const override { return next_due_; }
  std::shared_ptr<InputChunk> hand_out_chunk(size_t most_ahead, size_t max_rows) override {
    if (!bytes_ || chunks_.size() >= most_ahead) return nullptr;
    auto chunk = FileChunk::cut(bytes_, chunks_.empty() ? offset_ : chunks_.back()->end, *decoder_, max_rows);
    return chunk ? chunks_.emplace_back(std::move(chunk)) : nullptr;
  }

  std::optional<double> share_read() const override { return bytes_ ? bytes_->share_read() : 1; }

  std::vector<Notice> notices() const override {
    std::vector<Notice> notices = decoder_->notices();
    for (Notice& notice : notices) name_file_in(notice);
    return notices;
  }

 private:
  // A busy pipe is tried again at once, and a quiet one less and less often.
  Decoded pause(int64_t now) {
    constexpr int64_t kShortestPauseMicros = 50;
    constexpr int64_t kLongestPauseMicros = 20'000;
    pause_micros_ = std::clamp(2 * pause_micros_, kShortestPauseMicros, kLongestPauseMicros);
    next_due_ = now + pause_micros_;
    return {};
  }

  std::optional<Decoded> next_batch(size_t max_rows) {
    if (from_chunk_.empty()) return decoder_->next(max_rows);
    Decoded decoded = std::move(from_chunk_.front());
    from_chunk_.pop_front();
    return decoded;
  }

  // Takes the next chunk's rows, or leaves its bytes to be read. Returns false if it is not decoded yet.
  bool take_chunk() {
    FileChunk& chunk = *chunks_.front();
    const std::optional<uint64_t> lines_before = decoder_->whole_lines();
    if (lines_before && !chunk.is_done()) return false;
    if (lines_before && chunk.lines) {
      from_chunk_ = std::move(chunk.batches);
      for (Decoded& decoded : from_chunk_) {
        for (uint64_t& line : decoded.lines) line += *lines_before;
      }
      decoder_->skip_lines(*chunk.lines);
      offset_ = chunk.end;
      bytes_->seek(offset_);
    }
    chunks_.pop_front();
    return true;
  }

  void read_block() {
    pause_micros_ = 0;
    std::span<char> space = decoder_->space();
    if (!chunks_.empty())
      space = space.first(std::min<uint64_t>(space.size(), chunks_.front()->start - offset_));
    const size_t count = bytes_->read(space);
    offset_ += count;
    decoder_->filled(count);
    if (count > 0) return;
    decoder_->finish();
    bytes_.reset();
  }

  void name_file_in(SqlError& error) const { name_origin(error, shown_as_); }

  std::string shown_as_;
  std::unique_ptr<Decoder> decoder_;
  std::shared_ptr<FileBytes> bytes_;  // until the end
  uint64_t offset_ = 0;
  std::deque<std::shared_ptr<FileChunk>> chunks_;  // that have been handed out
  std::deque<Decoded> from_chunk_;
  int64_t pause_micros_ = 0;
  int64_t next_due_ = 0;
};

class FileSource final : public Source {
 public:
  FileSource(std::string path, InputFormat format, SourceContext context)
      : path_(std::move(path)), format_(std::move(format)), context_(std::move(context)) {}

  bool is_live() const override { return false; }
  bool is_finite() const override { return true; }

  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    const std::vector<std::string> names = context_.files.expand(path_);
    if (names.size() == 1) return opener(names[0], needed)();

    std::vector<bool> read = needed;
    std::optional<MergeKey> key;
    if (const auto time = context_.time_column) {
      read[*time] = true;
      key = {.column = static_cast<size_t>(std::count(needed.begin(), needed.begin() + *time, true)),
             .is_output = needed[*time]};
    }
    std::vector<ReaderOpener> openers;
    for (const std::string& name : names) openers.push_back(opener(name, read));
    return merging_reader(std::move(openers), key);
  }

  std::string fingerprint() const override {
    std::string text;
    for (const std::string& name : context_.files.expand(path_)) {
      const std::filesystem::path path = context_.files.resolve(name);
      if (!is_regular_file(path)) continue;
      text +=
          fmt::format("{} {} {}\n", name, file_size(path), last_write_time(path).time_since_epoch().count());
    }
    return text;
  }

  // Meets a missing file or a wrong header now. Bad rows are left to the queries that read them.
  void check() const {
    const std::vector<bool> nothing(context_.columns.size());
    for (const std::string& name : context_.files.expand(path_)) opener(name, nothing)()->read(1, 0);
  }

 private:
  // It shares nothing with the source, which a reader may outlive.
  ReaderOpener opener(const std::string& name, const std::vector<bool>& needed) const {
    return [name, needed, format = format_, files = context_.files] {
      return std::make_unique<FileReader>(name, files, format.decoder(needed));
    };
  }

  std::string path_;
  InputFormat format_;
  SourceContext context_;
};

class StandardInputSource final : public Source {
 public:
  StandardInputSource(InputFormat format, SourceContext context)
      : format_(std::move(format)), context_(std::move(context)) {}

  bool is_live() const override { return false; }
  bool is_finite() const override { return true; }

  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    return std::make_unique<FileReader>(*context_.standard_input, format_.decoder(needed));
  }

 private:
  InputFormat format_;
  SourceContext context_;
};

}  // namespace

std::unique_ptr<Source> file_source(OptionReader& options, const SourceContext& context) {
  const std::string path = options.text("path").value_or("");
  if (path.empty()) throw options.invalid("path", "It names the file to read, such as 'events.csv'.");
  const bool follows = options.boolean("follow").value_or(false);
  InputFormat format(options, follows ? InputFormat::Framing::GrowingFile : InputFormat::Framing::File,
                     format_extension(path), context.columns, context.zone);
  if (follows && is_packed(path)) throw options.invalid("path", "A compressed file cannot be followed.");
  if (follows) return following_source(path, options, std::move(format), context);
  auto source = std::make_unique<FileSource>(path, std::move(format), context);
  if (!context.is_restored) source->check();
  return source;
}

int StandardInput::take() {
  if (!std::exchange(is_taken_, true) && descriptor_) return *descriptor_;
  throw SqlError(sqlstate::kNotInPrerequisiteState, "standard input has been read by an earlier query")
      .with_hint("To query it several times, keep its rows: CREATE STREAM kept AS SELECT * FROM ...");
}

std::unique_ptr<Source> standard_input_source(OptionReader& options, const SourceContext& context) {
  if (!context.is_restored && (!context.standard_input || !context.standard_input->is_offered())) {
    throw options.invalid("connector",
                          "Standard input can be read only by a shell that has no server and takes its SQL "
                          "from -c or -f FILE. Elsewhere, use COPY ... FROM STDIN.");
  }
  return std::make_unique<StandardInputSource>(
      InputFormat(options, InputFormat::Framing::File, "", context.columns, context.zone), context);
}

std::unique_ptr<SourceReader> open_file(const std::string& path, const Format& format,
                                        const SourceContext& context) {
  return std::make_unique<FileReader>(path, context.files, format.decoder(context.columns, context.zone));
}

}  // namespace weir
