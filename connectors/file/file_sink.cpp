#include "connectors/file/file_sink.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "connectors/file/file_bytes.h"
#include "connectors/file/open_file.h"
#include "connectors/formats/input_format.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

struct FileTarget {
  std::string path;
  SinkContext context;
  EncoderMaker make_encoder;
};

// After a crash or an error the file may go on past the mark. The same bytes come again, and are written over
// themselves: once a sync has failed, the kernel shows bytes that it will never put on the disk.
class FileWriter final : public SinkWriter {
 public:
  FileWriter(const FileTarget& target, const Start& start)
      : target_(target),
        encoder_(target.make_encoder(target.context.schema)),
        mark_(decoded<FileSinkMark>(start.mark)) {
    naming_file([&] { open(start); });
  }

  std::string mark() const override { return encoded(mark_); }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    std::string text;
    std::vector<BadRow> refused;
    for (size_t row = 0; row < steps.rows.count; ++row) {
      const size_t size = text.size();
      try {
        encoder_->row(steps.rows, row, text);
      } catch (SqlError& error) {
        text.resize(size);
        refused.push_back({.error = std::move(error), .rows_before = row});
      }
    }
    naming_file([&] { append(text); });
    return refused;
  }

 private:
  void naming_file(const std::function<void()>& act) const {
    try {
      act();
    } catch (SqlError& error) {
      name_origin(error, fmt::format("file \"{}\"", target_.path));
      throw;
    }
  }

  void open(const Start& start) {
    real_path_ = target_.context.files.resolve_new(target_.path);
    file_.emplace(real_path_, OpenFile::Use::Write);
    if (start.is_trial) {
      checked_header();
      return;
    }
    // A sink that has just been dropped may still be closing it.
    for (int tries = 0; !file_->try_lock(); ++tries) {
      if (tries == 20) throw SqlError(sqlstate::kObjectInUse, "another sink is writing to it");
      start.supervisor.pause(50ms);
    }
    if (const FileStatus status = file_->status(); status.inode != mark_.inode || status.size < mark_.end)
      start_at_end(status);
  }

  std::string checked_header() {
    std::string header;
    encoder_->header(header);
    if (!header.starts_with(file_->read_at(0, header.size()))) {
      throw SqlError(sqlstate::kInvalidParameter, "it does not start with the header of this query's columns")
          .with_hint("Choose another path, or set header = false.");
    }
    return header;
  }

  void start_at_end(const FileStatus& status) {
    const std::string header = checked_header();
    mark_ = {status.inode, 0};
    put(header);
    if (status.size > mark_.end) {
      mark_.end = status.size;
      end_last_line();
    }
    sync_folder_of(real_path_);
  }

  void end_last_line() {
    if (mark_.end == 0) return;
    if (file_->read_at(mark_.end - 1, 1) == "\n") --mark_.end;
    put("\n");
  }

  void append(std::string_view text) {
    const std::optional<FileStatus> status = FileStatus::of(real_path_);
    if (!status || status->inode != mark_.inode || status->size < mark_.end)
      throw SqlError(sqlstate::kIoError, "it has been moved or truncated");
    const std::string there =
        file_->read_at(mark_.end, std::min<uint64_t>(status->size - mark_.end, text.size()));
    const size_t same = std::ranges::mismatch(there, text).in1 - there.begin();
    // A power cut leaves zeros. Anything else is another writer's, and stays.
    if (same < there.size() && there[same] != '\0') {
      const size_t whole_lines = text.substr(0, same).rfind('\n') + 1;
      put(text.substr(0, whole_lines));
      text.remove_prefix(whole_lines);
      mark_.end = status->size;
      end_last_line();
    }
    put(text);
  }

  void put(std::string_view text) {
    file_->write_at(mark_.end, text);
    file_->sync();
    mark_.end += text.size();
  }

  const FileTarget& target_;
  std::unique_ptr<Encoder> encoder_;
  FileSinkMark mark_;
  std::filesystem::path real_path_;
  std::optional<OpenFile> file_;
};

class FileSink final : public Sink {
 public:
  explicit FileSink(FileTarget target) : target_(std::move(target)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    return std::make_unique<FileWriter>(target_, start);
  }

 private:
  FileTarget target_;
};

}  // namespace

std::unique_ptr<Sink> file_sink(OptionReader& options, const SinkContext& context) {
  const std::string path = options.text("path").value_or("");
  if (path.empty()) throw options.invalid("path", "It names the file to write, such as 'alerts.csv'.");
  if (is_packed(path)) throw options.invalid("path", "A sink does not compress what it writes.");
  Encoding(options).require_plain_line_breaks(options);
  const std::string extension = format_extension(path);
  return std::make_unique<FileSink>(FileTarget{
      path, context,
      output_format(
          options, context.zone,
          {.is_json = is_json_extension(extension), .delimiter = extension == ".tsv" ? '\t' : ','})});
}

}  // namespace weir
