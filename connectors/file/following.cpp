#include "connectors/file/following.h"

#include <algorithm>

#include "common/limits.h"
#include "common/strings.h"
#include "connectors/file/followed_files.h"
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

class FileFeed final : public Feed {
 public:
  FileFeed(const std::string& pattern, const InputFormat& format, const FileAccess& access,
           const Start& start)
      : link_(start.link), format_(format), files_(pattern, access, start.position) {
    const std::string folder = pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[")) + 1);
    access.resolve(folder.empty() ? "." : folder);
  }

  Fetched fetch(size_t max_rows) override {
    if (is_drained_) link_.pause(kPollInterval);
    if (const Clock::time_point now = Clock::now(); now >= next_scan_) {
      files_.scan();
      // Listing a large folder must not become the main work.
      next_scan_ = now + std::max<Clock::duration>(kPollInterval, 20 * (Clock::now() - now));
    }
    Fetched fetched{.losses = files_.take_losses()};
    fetched.has_unread = read_files(max_rows, fetched.decoded);
    for (const FollowedFile& followed : files_.all())
      fetched.lag += static_cast<int64_t>(std::max(followed.cursor.size, followed.cursor.offset) -
                                          followed.cursor.offset);
    const auto awaits_opening = [](const FollowedFile& followed) {
      return !followed.file && !followed.left_at && followed.cursor.offset < followed.cursor.size;
    };
    is_drained_ = !fetched.has_unread;
    fetched.has_unread |= std::ranges::any_of(files_.all(), awaits_opening);
    fetched.has_caught_up = !fetched.has_unread;
    fetched.position = files_.position();
    return fetched;
  }

 private:
  static bool is_worth_reading(const FollowedFile& followed) {
    return followed.file && followed.cursor.offset < followed.cursor.size &&
           (!followed.tried_at || *followed.tried_at < followed.changed_at ||
            Clock::now() - *followed.tried_at > 500ms);
  }

  // Small files go together, since the places in all of them are logged each time. Returns whether any has
  // moved on.
  bool read_files(size_t max_rows, Decoded& decoded) {
    std::vector<Decoded> parts;
    std::vector<std::string> origins;
    std::vector<size_t> origin_of_row;
    uint64_t bytes = 0;
    for (FollowedFile& followed : files_.all()) {
      const uint64_t before = followed.cursor.offset;
      Decoded part;
      if (!is_worth_reading(followed) || !read(followed, max_rows, part)) continue;
      bytes += followed.cursor.offset - before;
      if (!part.is_empty()) {
        origin_of_row.resize(origin_of_row.size() + part.rows.count, origins.size());
        origins.push_back(part.origins[0]);
        parts.push_back(std::move(part));
      }
      if (bytes >= kFollowedChunkBytes / 2 ||
          (followed.cursor.offset < followed.cursor.size && !followed.cursor.is_current))
        break;
    }
    if (!parts.empty()) decoded = concatenate(std::move(parts));
    decoded.origins = std::move(origins);
    decoded.origin_of_row = std::move(origin_of_row);
    return bytes > 0;
  }

  // Returns whether it has moved on.
  bool read(FollowedFile& followed, size_t max_rows, Decoded& decoded) {
    const std::string shown_as = fmt::format("file \"{}\"", followed.name);
    try {
      FileCursor moved = followed.cursor;
      Decoded taken = take_rows(followed, moved, max_rows);
      // It may have been truncated while it was read.
      if (moved.offset == followed.cursor.offset || followed.file->status().size < moved.offset ||
          !followed.cursor.fits(*followed.file)) {
        followed.tried_at = Clock::now();
        return false;
      }
      followed.cursor = moved;
      followed.tried_at.reset();
      decoded = std::move(taken);
    } catch (SqlError& error) {
      name_origin(error, shown_as);
      throw;
    }
    decoded.origins = {shown_as};
    for (BadRow& bad : decoded.bad_rows) name_origin(bad.error, shown_as);
    return true;
  }

  Decoded take_rows(FollowedFile& followed, FileCursor& cursor, size_t max_rows) const {
    const OpenFile& file = *followed.file;
    const Clock::time_point now = Clock::now();
    const bool is_settled = !cursor.is_current && now - followed.changed_at > kSettleTime;
    for (size_t wanted = kFollowedChunkBytes;; wanted *= 2) {
      std::string text = file.read_at(cursor.offset, std::min<uint64_t>(wanted, cursor.size - cursor.offset));
      const size_t size = text.size();
      const bool is_all = size < wanted;
      if (is_all && is_settled && !text.ends_with('\n')) text += '\n';
      const std::string_view lines = std::string_view(text).substr(0, text.find_last_of(kLineBreaks) + 1);
      if (lines.empty()) {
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

  // Nothing if the first row goes on past these lines. At most `size` of their bytes are in the file.
  std::optional<Decoded> decode(const OpenFile& file, FileCursor& cursor, std::string_view lines, size_t size,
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
  std::string preamble(const OpenFile& file, uint64_t end) const {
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

  Decoded skip_line(const OpenFile& file, FileCursor& cursor, std::string_view text, SqlError why) const {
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

  Link& link_;
  const InputFormat& format_;
  FollowedFiles files_;
  bool is_drained_ = false;
  Clock::time_point next_scan_;
};

class FollowingSource final : public FeedSource {
 public:
  FollowingSource(std::string pattern, InputFormat format, FileAccess access)
      : pattern_(std::move(pattern)), format_(std::move(format)), access_(std::move(access)) {}

  std::unique_ptr<Feed> connect(const Feed::Start& start) const override {
    return std::make_unique<FileFeed>(pattern_, format_, access_, start);
  }

 private:
  std::string pattern_;
  InputFormat format_;
  FileAccess access_;
};

}  // namespace

std::unique_ptr<Source> following_source(std::string pattern, InputFormat format, FileAccess access) {
  return std::make_unique<FollowingSource>(std::move(pattern), std::move(format), std::move(access));
}

}  // namespace weir
