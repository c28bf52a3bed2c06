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

  // Supplies more compressed bytes. Requires is_drained().
  void add(std::string packed);
  // The next decompressed bytes, which are empty only if is_drained(). Throws if the input is not gzip, or
  // expands past the limit on a body.
  std::string unpack();
  // Whether all that has been added has been unpacked.
  bool is_drained() const { return read_ == packed_.size() && !may_hold_output_; }
  // Throws if the gzip data is cut short. Call it once the body has ended and is drained.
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
