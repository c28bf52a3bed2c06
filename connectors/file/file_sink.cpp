#include "connectors/file/file_sink.h"

#include <algorithm>
#include <mutex>

#include "common/encoding/tagged.h"
#include "common/strings.h"
#include "connectors/file/file_bytes.h"
#include "connectors/file/former_files.h"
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
  std::optional<int64_t> resend_from;  // a step that the user lets it write although a lost file may have it
};

// A mark past which its file is known to have got nothing. It outlasts a connection, so a file that is
// rotated while the server runs need not be found again.
class CleanEnd {
 public:
  void set(std::string mark) {
    const std::scoped_lock lock(mutex_);
    mark_ = std::move(mark);
  }
  bool is_at(const std::string& mark) {
    const std::scoped_lock lock(mutex_);
    return mark_ == mark;
  }

 private:
  std::mutex mutex_;
  std::string mark_;
};

// After a crash or an error the file may go on past the mark. The same bytes come again, and are written over
// themselves: once a sync has failed, the kernel shows bytes that it will never put on the disk.
class FileWriter final : public SinkWriter {
 public:
  FileWriter(const FileTarget& target, CleanEnd& clean_end, const Start& start)
      : target_(target),
        clean_end_(clean_end),
        encoder_(target.make_encoder(target.context.schema)),
        mark_(decoded<FileSinkMark>(start.mark)) {
    naming_file([&] { open(start); });
  }

  std::string mark() const override { return encoded(mark_); }

  std::vector<BadRow> write(const SinkSteps& steps) override {
    std::string text;
    std::vector<size_t> row_ends;
    std::vector<BadRow> refused;
    for (size_t row = 0; row < steps.rows.count; ++row) {
      const size_t size = text.size();
      try {
        encoder_->row(steps.rows, row, text);
        row_ends.push_back(text.size());
      } catch (SqlError& error) {
        text.resize(size);
        refused.push_back({.error = std::move(error), .rows_before = row});
      }
    }
    naming_file([&] {
      clean_end_.set("");
      check_in_place(steps);
      if (!steps.may_be_repeated) mark_.former_files.clear();
      const size_t settled = settle_former_files(text, std::move(row_ends), steps.before + 1);
      if (const std::string header = mark_.end == 0 ? checked_header() : ""; !header.empty()) put(header);
      append(std::string_view(text).substr(settled));
      note_end();
    });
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
    content_.emplace(real_path_, "");
    const FileStatus status = file_->status();
    if (content_->status().inode != status.inode) throw SqlError(sqlstate::kIoError, "it has been moved");
    if (is_as_marked(status)) {
      ends_at_mark_ = status.size == mark_.end;
      return;
    }
    if (is_copy_of_marked(status)) return note_end();
    const FormerFile former{mark_.inode,      mark_.end,       mark_.born_at,
                            mark_.changed_at, mark_.tail_hash, has_inode(status)};
    const bool is_in_doubt = mark_.inode != 0 && !clean_end_.is_at(start.mark);
    if (is_in_doubt) mark_.former_files.push_back(former);
    // A header would hide this truncation, if a crash came before the new mark is logged.
    if (is_in_doubt && former.is_truncated && status.size == 0) {
      mark_.end = 0;
    } else {
      start_at_end(status);
    }
    note_end();
  }

  bool has_inode(const FileStatus& status) const {
    return status.inode == mark_.inode && (mark_.born_at == 0 || status.born_at == mark_.born_at);
  }

  bool is_as_marked(const FileStatus& status) {
    if (!has_inode(status) || status.size < mark_.end) return false;
    if (mark_.changed_at == 0) return true;
    // Only its time tells that an empty file has got rows and has been truncated again.
    if (status.size == 0 && status.changed_at != mark_.changed_at) return false;
    return sink_tail_hash(*content_, mark_.end) == mark_.tail_hash;
  }

  // As when the server has moved to another disk with its files. A header alone does not show that.
  bool is_copy_of_marked(const FileStatus& status) {
    if (has_inode(status) || status.size < mark_.end || mark_.end <= checked_header().size()) return false;
    return mark_.changed_at == 0 ? status.size == mark_.end
                                 : sink_tail_hash(*content_, mark_.end) == mark_.tail_hash;
  }

  void note_end() {
    const FileStatus status = file_->status();
    mark_.inode = status.inode;
    mark_.born_at = status.born_at;
    mark_.changed_at = status.changed_at;
    mark_.tail_hash = sink_tail_hash(*content_, mark_.end);
    ends_at_mark_ = status.size <= mark_.end;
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
    mark_.end = 0;
    put(checked_header());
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

  // The new file's mark must be logged before a row goes there, which takes a new connection.
  void check_in_place(const SinkSteps& steps) {
    const std::optional<FileStatus> status = FileStatus::of(real_path_);
    if (status && status->inode == mark_.inode && status->size >= mark_.end) return;
    if (ends_at_mark_ || !steps.may_be_repeated) clean_end_.set(mark());
    throw SqlError(sqlstate::kIoError, "it has been moved or truncated");
  }

  // Returns how much of the text is in earlier files.
  size_t settle_former_files(std::string_view text, std::vector<size_t> row_ends, int64_t step) {
    std::vector<FormerFile>& files = mark_.former_files;
    size_t settled = 0;
    while (!files.empty() && settled < text.size()) {
      const std::optional<FormerShare> share =
          settle_former_file(files.front(), real_path_, text.substr(settled), row_ends);
      if (!share && target_.resend_from != step) {
        throw SqlError(
            sqlstate::kNotInPrerequisiteState,
            "it was moved or truncated when it may have had step {0} and later ones already; move the old "
            "file back to its folder as {1}, or ALTER SINK ... SET (resend_from = {0}) to write them, "
            "perhaps again",
            step, quote_literal(real_path_.filename().string() + ".1"));
      }
      const auto [bytes, has_more] = share.value_or(FormerShare());
      settled += bytes;
      row_ends.erase(row_ends.begin(), std::ranges::upper_bound(row_ends, bytes));
      for (size_t& end : row_ends) end -= bytes;
      files.front().confirmed += bytes;
      if (!has_more) files.erase(files.begin());
    }
    return settled;
  }

  void append(std::string_view text) {
    const uint64_t size = std::max(file_->status().size, mark_.end);
    const std::string there = file_->read_at(mark_.end, std::min<uint64_t>(size - mark_.end, text.size()));
    const size_t same = std::ranges::mismatch(there, text).in1 - there.begin();
    // A power cut leaves zeros. Anything else is another writer's, and stays.
    if (same < there.size() && there[same] != '\0') {
      const size_t whole_lines = text.substr(0, same).rfind('\n') + 1;
      put(text.substr(0, whole_lines));
      text.remove_prefix(whole_lines);
      mark_.end = size;
      end_last_line();
    }
    put(text);
  }

  void put(std::string_view text) {
    try {
      file_->write_at(mark_.end, text);
    } catch (const SqlError&) {
      // A full disk takes nothing, and the user may then make room by deleting this file.
      if (ends_at_mark_ && file_->status().size == mark_.end) clean_end_.set(mark());
      throw;
    }
    file_->sync();
    mark_.end += text.size();
  }

  const FileTarget& target_;
  CleanEnd& clean_end_;
  std::unique_ptr<Encoder> encoder_;
  FileSinkMark mark_;
  std::filesystem::path real_path_;
  std::optional<OpenFile> file_;
  std::optional<FileContent> content_;
  bool ends_at_mark_ = false;  // the file had nothing past the mark when it was last seen
};

class FileSink final : public Sink {
 public:
  explicit FileSink(FileTarget target) : target_(std::move(target)) {}

  std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const override {
    return std::make_unique<FileWriter>(target_, clean_end_, start);
  }

 private:
  FileTarget target_;
  mutable CleanEnd clean_end_;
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
      output_format(options, context.zone,
                    {.is_json = is_json_extension(extension), .delimiter = extension == ".tsv" ? '\t' : ','}),
      options.integer("resend_from", 1)});
}

}  // namespace weir
