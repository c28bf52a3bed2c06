#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace weir::http {

// Unpacks a body that has Content-Encoding: gzip, a little at a time, since a few bytes can hold a great
// many.
class GzipBody {
 public:
  GzipBody();
  ~GzipBody();

  // Only when it is drained.
  void add(std::string packed);
  // Some more, which is none only if it is drained. Throws if the bytes are not gzip, or unpack past the
  // limit.
  std::string unpack();
  // Whether all that has been added has been unpacked.
  bool is_drained() const { return read_ == packed_.size() && !may_hold_output_; }
  // For when it is drained and the body has ended. Throws if that was in the middle of the gzip data.
  void finish() const;

 private:
  std::unique_ptr<z_stream_s> stream_;
  std::string packed_;
  size_t read_ = 0;
  size_t unpacked_bytes_ = 0;
  bool may_hold_output_ = false;
  bool is_in_member_ = false;
};

}  // namespace weir::http
