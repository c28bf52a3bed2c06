#include "upgrade/operators/either_format.h"

#include <utility>

#include "upgrade/operators/operators.h"

namespace weir::format1 {
namespace {

// An image starts with the length of a synopsis's name, which is never this.
constexpr std::string_view kTablesMark = "WEIRTBLS";

}  // namespace

void save_marked(const Dataflow& dataflow, ByteWriter& out) {
  out.put_bytes(kTablesMark);
  dataflow.save(out);
}

void restore_either(Dataflow& dataflow, const plan::Plan& plan, size_t lanes, ByteReader& in) {
  const std::string start(in.get_bytes(kTablesMark.size()));
  if (start == kTablesMark) return dataflow.restore(in);
  // A byte at a time, so that nothing after the image is taken from `in`.
  ByteReader image(
      [&, is_first = true]() mutable {
        return std::exchange(is_first, false) ? std::string_view(start) : in.get_bytes(1);
      },
      in.most_bytes());
  ByteWriter tables;
  TableWriter writer(tables);
  convert_operators(plan, lanes, image, writer);
  writer.finish();
  ByteReader converted(tables.bytes());
  dataflow.restore(converted);
}

}  // namespace weir::format1
