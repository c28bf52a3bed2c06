#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/options/secrets.h"
#include "connectors/feed.h"

namespace weir {

// Which files SQL may read.
class FileAccess {
 public:
  // No file at all.
  FileAccess() = default;
  // Any that the user can read; a relative path starts at the working directory.
  static FileAccess unrestricted();
  // Those below `root`, with links resolved; a relative path starts there. Throws if it is no folder.
  static FileAccess below(const std::filesystem::path& root);

  // The real path of an existing file. Throws 42501 if it is out of reach, whether or not it exists.
  std::filesystem::path resolve(const std::string& path) const;
  // The paths, sorted and spelled as `pattern` is, that match a glob; or the one path that is no glob.
  // Throws if there is none, or if one is out of reach.
  std::vector<std::string> expand(const std::string& pattern) const;
  // The real path of a file or folder that need not be there yet. Throws 42501 if it is out of reach.
  std::filesystem::path resolve_new(const std::string& path) const;

 private:
  std::filesystem::path locate(const std::string& path) const;
  void check_reach(const std::string& path, const std::string& shown_as) const;

  std::optional<std::filesystem::path> root_;
  bool unrestricted_ = false;
};

// The standard input of an embedded shell, which one reader can have.
class StandardInput {
 public:
  explicit StandardInput(std::optional<int> descriptor) : descriptor_(descriptor) {}

  bool is_offered() const { return descriptor_.has_value(); }
  // Gives the descriptor the first time, and throws after that.
  int take();

 private:
  std::optional<int> descriptor_;
  bool is_taken_ = false;
};

// A later part of a source's input, which any thread may decode ahead of its reader.
class InputChunk {
 public:
  virtual ~InputChunk() = default;
  // Returns how many rows that made.
  virtual size_t decode() noexcept = 0;
};

// One pass over a source's rows.
class SourceReader {
 public:
  virtual ~SourceReader() = default;

  // Up to `max_rows` rows, or nothing at the end. `now` is the clock, in microseconds since 1970.
  // It never waits: a live source or a pipe gives the rows that are there by then, which may be none.
  virtual std::optional<Decoded> read(size_t max_rows, int64_t now) = 0;
  // When to ask again after it gave no rows; INT64_MAX for when a chunk has been decoded.
  virtual int64_t next_due() const { return 0; }
  // The next chunk, which the caller must have decoded; null if `most_ahead` are out, or there is none.
  // The rows are the same whether or not chunks are taken.
  virtual std::shared_ptr<InputChunk> hand_out_chunk(size_t /*most_ahead*/, size_t /*max_rows*/) {
    return nullptr;
  }
  // Of a live source: how far it has come, and going on from there in a new reader.
  virtual int64_t offset() const { return 0; }
  virtual void seek(int64_t /*offset*/) {}
  // About how much of the input has been read, from 0 to 1, if its size is known.
  virtual std::optional<double> share_read() const { return std::nullopt; }
  // What the user should know, once the rows have ended: a column that no line of a JSON file names.
  virtual std::vector<Notice> notices() const { return {}; }
};

// The `connector` of a stream or table.
class Source {
 public:
  virtual ~Source() = default;

  // A live source is read once, into its stream. Any other is finite, and is itself the stream's
  // history: each opening gives the same rows, or throws.
  virtual bool is_live() const = 0;
  // Whether the rows ever end.
  virtual bool is_finite() const = 0;
  // `needed` has an entry for each column.
  virtual std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const = 0;
  // Of a finite source: text that changes when its files do.
  virtual std::string fingerprint() const { return ""; }
};

// A live source that lies outside the server. It is read through a Feed, and never opened.
class FeedSource : public Source {
 public:
  // The source must outlive the feed.
  virtual std::unique_ptr<Feed> connect(const Feed::Start& start) const = 0;

  bool is_live() const final { return true; }
  bool is_finite() const final { return false; }
  std::unique_ptr<SourceReader> open(const std::vector<bool>& /*needed*/) const final { WEIR_UNREACHABLE(); }
};

struct SourceContext {
  std::vector<InputColumn> columns;
  std::optional<size_t> time_column;
  FileAccess files;
  TimeZone zone;
  int64_t now = 0;
  StandardInput* standard_input = nullptr;  // it outlives the source
  bool is_restored = false;  // it was checked when it was defined, and must not keep a server from starting
  std::vector<std::string> primary_key;  // of a table, as its columns' names
};

// Takes `connector` and that connector's options; nullptr if none is named.
// Throws for what can be known at once, such as a missing file or a header that lacks a column.
// Neither that error nor anything that the source says later shows one of `secrets`.
std::unique_ptr<Source> make_source(OptionReader& options, const SourceContext& context,
                                    const Secrets& secrets = {});

// For COPY ... FROM 'path'.
std::unique_ptr<SourceReader> open_file(const std::string& path, const Format& format,
                                        const SourceContext& context);

}  // namespace weir
