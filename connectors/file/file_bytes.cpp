#include "connectors/file/file_bytes.h"

#include <poll.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <vector>

#include "common/error.h"
#include "common/limits.h"
#include "common/strings.h"

namespace weir {
namespace {

class Pipe final : public FileBytes {
 public:
  explicit Pipe(int descriptor) : descriptor_(descriptor) {}

  size_t read(std::span<char> out) override {
    const ssize_t count = ::read(descriptor_, out.data(), out.size());
    if (count < 0)
      throw SqlError(sqlstate::kIoError, "could not read it: {}", std::generic_category().message(errno));
    return count;
  }

  // O_NONBLOCK would also change the descriptor for every other process that shares it.
  bool is_ready() const override {
    pollfd readable{descriptor_, POLLIN, 0};
    return poll(&readable, 1, 0) > 0;
  }

 private:
  int descriptor_;
};

class PlainFile final : public FileBytes {
 public:
  explicit PlainFile(std::shared_ptr<const OpenFile> file) : file_(std::move(file)) {}

  size_t read(std::span<char> out) override {
    const size_t count = read_at(offset_, out);
    offset_ += count;
    return count;
  }

  size_t read_at(uint64_t offset, std::span<char> out) const override { return file_->read_at(offset, out); }
  void seek(uint64_t offset) override { offset_ = offset; }

  std::optional<double> share_read() const override {
    const auto size = static_cast<double>(file_->status().size);
    return size == 0 ? std::nullopt : std::optional(static_cast<double>(offset_) / size);
  }

 private:
  std::shared_ptr<const OpenFile> file_;
  uint64_t offset_ = 0;
};

// A file of one or more compressed frames.
class Archive : public FileBytes {
 public:
  explicit Archive(std::unique_ptr<FileBytes> file) : file_(std::move(file)), buffer_(64 * limits::kKiB) {}

  size_t read(std::span<char> out) final {
    while (true) {
      if (packed_.empty()) packed_ = std::span(buffer_).first(file_->read(buffer_));
      const bool file_ended = packed_.empty();
      if (file_ended && frame_ended_) return 0;
      if (frame_ended_) {
        // Tapes and block devices pad a file with zeros, and no frame starts with one.
        packed_ = {std::ranges::find_if(packed_, [](char c) { return c != '\0'; }), packed_.end()};
        if (packed_.empty()) continue;
      }
      const Progress progress = unpack(packed_, out);
      packed_ = packed_.subspan(progress.taken);
      frame_ended_ = progress.frame_ended;
      if (progress.written > 0) return progress.written;
      if (file_ended && !frame_ended_) throw damaged("it ends too soon");
    }
  }

  std::optional<double> share_read() const final { return file_->share_read(); }

 protected:
  struct Progress {
    size_t taken;
    size_t written;
    bool frame_ended;
  };

  static SqlError damaged(std::string_view why) {
    return {sqlstate::kDataException, "could not unpack it: {}", why};
  }

 private:
  virtual Progress unpack(std::span<char> in, std::span<char> out) = 0;

  std::unique_ptr<FileBytes> file_;
  std::vector<char> buffer_;
  std::span<char> packed_;
  bool frame_ended_ = false;
};

class GzipArchive final : public Archive {
 public:
  explicit GzipArchive(std::unique_ptr<FileBytes> file) : Archive(std::move(file)) {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipArchive() override { inflateEnd(&stream_); }

 private:
  Progress unpack(std::span<char> in, std::span<char> out) override {
    stream_.next_in = reinterpret_cast<Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw damaged(stream_.msg ? stream_.msg : zError(status));
    }
    const Progress progress{in.size() - stream_.avail_in, out.size() - stream_.avail_out,
                            status == Z_STREAM_END};
    if (progress.frame_ended) inflateReset(&stream_);
    return progress;
  }

  z_stream stream_{};
};

class ZstdArchive final : public Archive {
 public:
  explicit ZstdArchive(std::unique_ptr<FileBytes> file) : Archive(std::move(file)) {
    if (!context_) throw std::bad_alloc();
  }

 private:
  Progress unpack(std::span<char> in, std::span<char> out) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(status) != 0) throw damaged(ZSTD_getErrorName(status));
    return {input.pos, output.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<FileBytes> open_bytes(const std::filesystem::path& real_path, std::string_view name) {
  return file_bytes(std::make_shared<const OpenFile>(real_path, OpenFile::Use::Read), name);
}

std::unique_ptr<FileBytes> file_bytes(std::shared_ptr<const OpenFile> file, std::string_view name) {
  auto plain = std::make_unique<PlainFile>(std::move(file));
  const std::string lower_name = ascii_lower(name);
  if (lower_name.ends_with(kGzip)) return std::make_unique<GzipArchive>(std::move(plain));
  if (lower_name.ends_with(kZstd)) return std::make_unique<ZstdArchive>(std::move(plain));
  return plain;
}

std::unique_ptr<FileBytes> descriptor_bytes(int descriptor) { return std::make_unique<Pipe>(descriptor); }

}  // namespace weir
