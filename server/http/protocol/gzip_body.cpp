#include "server/http/protocol/gzip_body.h"

#include <zlib.h>

#include "common/limits.h"
#include "server/http/protocol/request.h"

namespace weir::http {
namespace {

SqlError not_gzip(std::string_view why) {
  return {sqlstate::kDataException, "the body cannot be unpacked as gzip: {}", why};
}

}  // namespace

GzipBody::GzipBody() : stream_(std::make_unique<z_stream>()) {
  constexpr int kWithGzipHeader = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
}

GzipBody::~GzipBody() { inflateEnd(stream_.get()); }

void GzipBody::add(std::string packed) {
  WEIR_ASSERT(is_drained());
  packed_ = std::move(packed);
  read_ = 0;
}

std::string GzipBody::unpack() {
  constexpr size_t kBytesAtOnce = 256 * limits::kKiB;
  if (is_drained()) return {};
  std::string out(kBytesAtOnce, '\0');
  z_stream& stream = *stream_;
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  while (!is_drained() && stream.avail_out > 0) {
    stream.next_in = reinterpret_cast<Bytef*>(packed_.data() + read_);
    stream.avail_in = packed_.size() - read_;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw not_gzip(stream.msg ? stream.msg : zError(status));
    read_ = packed_.size() - stream.avail_in;
    is_in_member_ = status != Z_STREAM_END;
    may_hold_output_ = is_in_member_ && stream.avail_out == 0;
    // Another member may follow, as when files have been joined.
    if (!is_in_member_) inflateReset(&stream);
  }
  out.resize(out.size() - stream.avail_out);
  unpacked_bytes_ += out.size();
  if (unpacked_bytes_ > limits::kMessageBytes) throw body_too_large(limits::kMessageBytes);
  return out;
}

void GzipBody::finish() const {
  if (is_in_member_) throw not_gzip("it is cut short");
}

}  // namespace weir::http
