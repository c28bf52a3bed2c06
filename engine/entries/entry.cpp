#include "engine/durability/entries.h"

#include <algorithm>

#include "common/encoding/fields.h"

namespace weir::entry {
namespace {

template <size_t kKind = 0>
Body read_body(size_t kind, ByteReader& in) {
  if constexpr (kKind + 1 < std::variant_size_v<Body>) {
    if (kind != kKind) return read_body<kKind + 1>(kind, in);
  }
  in.require(kind == kKind);
  return get_fields<std::variant_alternative_t<kKind, Body>>(in);
}

}  // namespace

Failure Failure::of(std::string object, const SqlError& error) {
  return {std::move(object), std::string(error.code), error.message, error.hint};
}

SqlError Failure::error() const {
  using namespace sqlstate;
  // A SqlError does not own its code. These are the ones with which a running query, or a row in it, can
  // fail.
  for (const Code known : {kOutOfMemory,
                           kDiskFull,
                           kLimitExceeded,
                           kTooComplex,
                           kIoError,
                           kDataCorrupted,
                           kInternalError,
                           kNotSupported,
                           kCardinalityViolation,
                           kDataException,
                           kStringTooLong,
                           kOutOfRange,
                           kInvalidDatetime,
                           kDatetimeOverflow,
                           kSubstringError,
                           kDivisionByZero,
                           kInvalidRegex,
                           kInvalidLogarithm,
                           kInvalidPower,
                           kInvalidWidthBucket,
                           kInvalidEncoding,
                           kInvalidParameter,
                           kInvalidEscape,
                           kInvalidText,
                           kUntranslatableCharacter,
                           kNotNullViolation,
                           kUniqueViolation}) {
    if (known == code) return SqlError(known, "{}", message).with_hint(hint);
  }
  return SqlError(kNotInPrerequisiteState, "{}", message).with_hint(hint);
}

Entry Entry::read(ByteReader& in) {
  return {in.get<Position>(), in.get<int64_t>(), read_body(in.get<uint8_t>(), in)};
}

void Entry::write(ByteWriter& out) const {
  out.put(position);
  out.put(time);
  out.put<uint8_t>(body.index());
  std::visit([&](const auto& typed) { put_fields(out, typed); }, body);
}

size_t Entry::bytes() const {
  size_t total = sizeof(Entry);
  if (const auto* rows = std::get_if<StreamRows>(&body)) total += rows->rows.bytes();
  if (const auto* rows = std::get_if<PartitionedRows>(&body)) total += rows->rows.bytes();
  if (const auto* noted = std::get_if<ConnectorState>(&body)) total += noted->state.size();
  if (const auto* commit = std::get_if<Commit>(&body)) {
    for (const TableChange& change : commit->changes) total += change.removed.bytes() + change.added.bytes();
  }
  return total;
}

}  // namespace weir::entry
