#include "connectors/file/following.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/limits.h"
#include "common/strings.h"
#include "connectors/file/followed_files.h"
#include "connectors/file/log_partitions.h"
#include "connectors/file/rotated_names.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Clock = FollowedFile::Clock;

constexpr auto kPollInterval = 25ms;
// After so long, a file that has been rotated away has had its last line.
constexpr auto kSettleTime = 2s;
// After so long, or so many bytes, an open quote is a mistake and no value with line breaks.
constexpr auto kQuoteTime = 10s;
constexpr size_t kQuoteBytes = 4 * limits::kMiB;
constexpr size_t kFollowedChunkBytes = 512 * limits::kKiB;
constexpr uint64_t kProbeBytes = 4 * limits::kKiB;
constexpr const char* kLineBreaks = "\r\n";

// Where the first `count` lines end, as a decoder counts them.
size_t end_of_lines(std::string_view text, uint64_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    end = std::min(text.find_first_of(kLineBreaks, end), text.size() - 1);
    end += text.substr(end).starts_with("\r\n") ? 2 : 1;
  }
  return end;
}

// Where the next line starts. A chunk may have ended between a CR and its LF. A writer that does not append
// leaves a hole of zeros at the start of a file that has been truncated under it.
uint64_t start_of_line(FileContent& file, const FileCursor& cursor, bool may_have_hole) {
  if (cursor.lines > 0) return cursor.offset + (file.read_at(cursor.offset - 1, 2) == "\r\n" ? 1 : 0);
  if (!may_have_hole || file.read_at(cursor.offset, 1) != std::string(1, '\0')) return cursor.offset;
  for (uint64_t start = cursor.offset;;) {
    const std::string bytes =
        file.read_at(start, std::min<uint64_t>(kFollowedChunkBytes, cursor.size - start));
    const size_t zeros = std::min(bytes.find_first_not_of('\0'), bytes.size());
    start += zeros;
    if (zeros < kFollowedChunkBytes) return start;
  }
}

// Whether a writer has gone on with a line that had been given up.
bool is_inside_line(FileContent& file, const FileCursor& cursor) {
  return cursor.lines > 0 &&
         file.read_at(cursor.offset - 1, 2).find_first_of(kLineBreaks) == std::string::npos;
}

SqlError cut_line(const FileCursor& cursor, std::string_view cause) {
  return on_line(SqlError(sqlstate::kBadCopyFormat, "{}", cause), cursor.lines + 1);
}

struct FollowedPath {
  std::string pattern;
  std::string old_folder;
  InputFormat format;
  FileAccess access;
  std::optional<size_t> time_column;
  std::optional<bool> truncates;
};

uint64_t preamble_lines_of(const InputFormat& format) {
  return format.csv() ? format.csv()->skip_rows + (format.csv()->header == Header::None ? 0 : 1) : 0;
}

class FileFeed final : public Feed {
 public:
  FileFeed(const FollowedPath& path, Supervisor& supervisor, const std::optional<FollowPosition>& position)
      : supervisor_(supervisor),
        path_(path),
        format_(path.format),
        files_({path.pattern, path.old_folder, path.access}, position, preamble_lines_of(format_),
               path.truncates),
        partitions_(position ? position->partitions : std::vector<LogId>()),
        last_delete_(position ? position->last_delete : "") {}

  Fetched fetch(size_t max_rows) override {
    if (is_drained_) supervisor_.pause(kPollInterval);
    if (const Clock::time_point now = Clock::now(); now >= next_scan_) {
      files_.scan();
      partitions_.assign(files_.all(), now);
      // Listing a large folder must not become the main work. One slow scan, as of an archive, is no sign of
      // that.
      const Clock::duration took = Clock::now() - now;
      const Clock::duration usual = std::min(took, std::exchange(last_scan_took_, took));
      next_scan_ = now + std::max<Clock::duration>(kPollInterval, 20 * usual);
    }
    Fetched fetched{.losses = files_.take_losses()};
    is_drained_ = !read_files(max_rows, fetched.decoded);
    mark_changes_of_key(fetched.decoded.edits);
    fetched.partitions = partitions_.report(files_.all());
    for (const FeedPartition& partition : fetched.partitions) fetched.lag += partition.lag;
    if (!is_glob(path_.pattern)) fetched.partitions.clear();
    fetched.has_unread = !is_drained_ || std::ranges::any_of(files_.all(), &FollowedFile::awaits_reading);
    fetched.has_caught_up = !fetched.has_unread;
    FollowPosition position = files_.position();
    position.partitions = partitions_.logs();
    position.last_delete = last_delete_;
    fetched.position = encoded(position);
    return fetched;
  }

 private:
  // A restart may come between the delete and the insert that make up a change of key.
  void mark_changes_of_key(std::vector<TableEdit>& edits) {
    for (TableEdit& edit : edits) {
      if (edit.change.empty()) continue;
      if (edit.kind == TableEdit::Delete) {
        last_delete_ = edit.change;
      } else if (edit.change == last_delete_ && !edit.null_or_unchanged.empty()) {
        edit.needs_row = true;
      }
    }
  }

  // Small files go together, since the places in all of them are logged each time. Returns whether any has
  // moved on.
  bool read_files(size_t max_rows, Decoded& decoded) {
    std::vector<Decoded> parts;
    std::vector<std::string> origins(partitions_.logs().size());
    std::vector<size_t> origin_of_row;
    uint64_t bytes = 0;
    for (const auto& [partition, followed] : partitions_.next_to_read(files_.all())) {
      // A little of each log shows which is furthest behind. Rows that are ahead of it wait in memory.
      const bool is_probe = path_.time_column && origins.size() > 1 && !partitions_.has_time(partition);
      const uint64_t before = followed->cursor.offset;
      Decoded part;
      if (!read(*followed, is_probe ? kProbeBytes : kFollowedChunkBytes, max_rows, part)) continue;
      bytes += followed->cursor.offset - before;
      if (path_.time_column && part.rows.count > 0)
        partitions_.note_times(partition, *part.rows.columns[*path_.time_column]);
      if (!part.is_empty()) {
        origin_of_row.resize(origin_of_row.size() + part.rows.count, partition);
        origins[partition] = part.origins[0];
        parts.push_back(std::move(part));
      }
      if (bytes >= kFollowedChunkBytes / 2) break;
    }
    if (!parts.empty()) decoded = concatenate(std::move(parts));
    decoded.origins = std::move(origins);
    decoded.origin_of_row = std::move(origin_of_row);
    return bytes > 0;
  }

  // Returns whether it has moved on.
  bool read(FollowedFile& followed, size_t chunk_bytes, size_t max_rows, Decoded& decoded) {
    const std::shared_ptr<FileContent> file = files_.open_to_read(followed);
    if (!file) return false;
    const std::string shown_as = fmt::format("file \"{}\"", followed.listed.name);
    try {
      const FileCursor& cursor = followed.cursor;
      const std::string first =
          file->read_at(cursor.offset, std::min(cursor.size - cursor.offset, kProbeBytes));
      FileCursor moved = cursor;
      Decoded taken = take_rows(followed, *file, moved, chunk_bytes, max_rows);
      // It may have been truncated while it was read.
      if (moved.offset == cursor.offset || !cursor.fits(*file) ||
          file->read_at(cursor.offset, first.size()) != first || file->read_at(moved.offset - 1, 1).empty()) {
        followed.tried_at = Clock::now();
        return false;
      }
      const bool had_rows = followed.has_rows(preamble_lines_of(format_));
      followed.cursor = moved;
      if (!had_rows && moved.is_current)
        followed.has_just_begun = followed.has_rows(preamble_lines_of(format_));
      followed.tried_at.reset();
      followed.has_just_moved = true;
      followed.yields_turn = !moved.is_current && !followed.has_unread();
      decoded = std::move(taken);
    } catch (SqlError& error) {
      name_origin(error, shown_as);
      throw;
    }
    decoded.origins = {shown_as};
    for (BadRow& bad : decoded.bad_rows) name_origin(bad.error, shown_as);
    return true;
  }

  Decoded take_rows(FollowedFile& followed, FileContent& file, FileCursor& cursor, size_t chunk_bytes,
                    size_t max_rows) const {
    const Clock::time_point now = Clock::now();
    const bool is_settled =
        !cursor.is_current && (now - followed.changed_at > kSettleTime || is_packed(followed.listed.name));
    if (const uint64_t start = start_of_line(file, cursor, preamble_lines_of(format_) == 0);
        start > cursor.offset)
      cursor.move_to(start, file);
    if (cursor.offset == cursor.size) return {};
    if (is_inside_line(file, cursor)) {
      const std::string text = file.read_at(cursor.offset, limits::kRejectedRawBytes);
      return skip_line(file, cursor, text, cut_line(cursor, "it is the rest of the line before"));
    }
    const bool is_row = cursor.lines >= preamble_lines_of(format_);
    for (size_t wanted = chunk_bytes;; wanted *= 2) {
      std::string text = file.read_at(cursor.offset, std::min<uint64_t>(wanted, cursor.size - cursor.offset));
      const size_t size = text.size();
      const bool is_all = size < wanted;
      // Half a JSON object is no object, but half a CSV line can look like a row.
      if (is_all && is_settled && !format_.csv() && !text.ends_with('\n')) text += '\n';
      const std::string_view lines = std::string_view(text).substr(0, text.find_last_of(kLineBreaks) + 1);
      if (lines.empty()) {
        if (is_all && is_settled && !text.empty()) {
          Decoded skipped =
              skip_line(file, cursor, text, cut_line(cursor, "it has no line break, so it may be cut short"));
          return is_row ? skipped : Decoded();
        }
        if (is_all) return {};
        if (wanted >= limits::kValueBytes)
          return skip_line(file, cursor, text, row_too_long(cursor.lines + 1));
        continue;
      }
      if (std::optional<Decoded> decoded = decode(file, cursor, lines, size, max_rows)) {
        followed.quote_opened_at.reset();
        return std::move(*decoded);
      }
      followed.quote_opened_at = followed.quote_opened_at.value_or(now);
      if (wanted >= kQuoteBytes || (is_all && (is_settled || now - *followed.quote_opened_at > kQuoteTime))) {
        followed.quote_opened_at.reset();
        return skip_line(
            file, cursor, text,
            on_line(SqlError(sqlstate::kBadCopyFormat, "a quote is not closed"), cursor.lines + 1));
      }
      if (is_all) return {};
    }
  }

  // Returns nothing if the first row goes on past these lines. At most `size` of their bytes are in the file.
  std::optional<Decoded> decode(FileContent& file, FileCursor& cursor, std::string_view lines, size_t size,
                                size_t max_rows) const {
    const std::unique_ptr<Decoder> decoder = format_.decoder();
    decoder->feed(preamble(file, cursor.offset));
    decoder->next(1);
    decoder->skip_lines(cursor.lines - std::min(cursor.lines, decoder->lines_read()));
    const uint64_t before = decoder->lines_read();
    decoder->feed(lines);
    std::vector<Decoded> parts;
    while (std::optional<Decoded> part = decoder->next(max_rows)) parts.push_back(std::move(*part));
    const uint64_t count = decoder->lines_read() - before;
    if (count == 0) return std::nullopt;
    cursor.lines += count;
    const size_t taken = decoder->whole_lines() ? lines.size() : end_of_lines(lines, count);
    cursor.move_to(cursor.offset + std::min(taken, size), file);
    return parts.empty() ? Decoded() : concatenate(std::move(parts));
  }

  // What a decoder must see first, of the bytes before `end`: the lines to skip, and the header.
  std::string preamble(FileContent& file, uint64_t end) const {
    const std::optional<Dialect>& csv = format_.csv();
    if (!csv || (csv->skip_rows == 0 && csv->header == Header::None)) return "";
    const std::string head = file.read_at(0, std::min<uint64_t>(end, kFollowedChunkBytes));
    size_t size = end_of_lines(head, csv->skip_rows);
    if (csv->header == Header::None) return head.substr(0, size);
    if (size == 0 && head.starts_with(kByteOrderMark)) size = kByteOrderMark.size();
    size =
        std::min(head.find_first_not_of(std::string(" \t\r\n") + csv->syntax.delimiter, size), head.size());
    return head.substr(0, size + end_of_lines(std::string_view(head).substr(size), 1));
  }

  Decoded skip_line(FileContent& file, FileCursor& cursor, std::string_view text, SqlError why) const {
    uint64_t end = cursor.offset;
    for (bool has_ended = false; !has_ended;) {
      const std::string more = file.read_at(end, kFollowedChunkBytes);
      if (more.empty() && cursor.is_current) return {};
      has_ended = more.empty() || more.find_first_of(kLineBreaks) != std::string::npos;
      end += end_of_lines(more, 1);
    }
    ++cursor.lines;
    cursor.move_to(end, file);
    std::vector<Type> types;
    for (const InputColumn& column : format_.columns()) types.push_back(column.type);
    const std::string raw(
        text.substr(0, std::min(text.find_first_of(kLineBreaks), limits::kRejectedRawBytes)));
    return {.rows = Rows::empty(types), .bad_rows = {{std::move(why), raw}}};
  }

  Supervisor& supervisor_;
  const FollowedPath& path_;
  const InputFormat& format_;
  FollowedFiles files_;
  LogPartitions partitions_;
  std::string last_delete_;
  bool is_drained_ = false;
  Clock::duration last_scan_took_{};
  Clock::time_point next_scan_;
};

class FollowingSource final : public FeedSource {
 public:
  explicit FollowingSource(FollowedPath path) : path_(std::move(path)) {}

  std::unique_ptr<Feed> connect(const Feed::Start& start) const override {
    std::optional<FollowPosition> position;
    if (!start.position.empty()) position = decoded<FollowPosition>(start.position);
    return std::make_unique<FileFeed>(path_, start.supervisor, position);
  }

 private:
  FollowedPath path_;
};

}  // namespace

std::unique_ptr<Source> following_source(std::string pattern, OptionReader& options, InputFormat format,
                                         const SourceContext& context) {
  return std::make_unique<FollowingSource>(
      FollowedPath{std::move(pattern), options.text("olddir").value_or(""), std::move(format), context.files,
                   context.time_column, options.boolean("copytruncate")});
}

}  // namespace weir
