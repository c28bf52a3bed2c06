#include "engine/entries/entry.h"

namespace weir::entry {

Error Error::of(const SqlError& error) {
  return {std::string(error.code), error.message, error.hint, error.context};
}

SqlError Error::error() const {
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
    if (known == code) return SqlError(known, "{}", message).with_hint(hint).with_context(context);
  }
  return SqlError(kNotInPrerequisiteState, "{}", message).with_hint(hint).with_context(context);
}

Position Entry::last_position() const {
  const auto* rows = std::get_if<StreamRows>(&body);
  return rows ? position + rows->rows.count - 1 : position;
}

size_t Entry::bytes() const {
  size_t total = sizeof(Entry);
  if (const auto* rows = std::get_if<StreamRows>(&body)) total += rows->rows.bytes();
  if (const auto* noted = std::get_if<ConnectorState>(&body)) total += noted->state.size();
  if (const auto* commit = std::get_if<TableRows>(&body)) {
    for (const TableRows::Change& change : commit->changes)
      total += (change.removed ? change.removed->bytes() : 0) + change.added.bytes();
  }
  return total;
}

}  // namespace weir::entry
