#include "server/pgwire/execution.h"

#include <algorithm>

namespace weir::pgwire {
namespace {

constexpr size_t kRowsAtOnce = 1024;

void send_copy_rows(const event::CopyRows& rows, MessageWriter& writer) {
  size_t start = 0;
  for (const size_t end : rows.ends) {
    writer.copy_data(std::string_view(rows.bytes).substr(start, end - start));
    start = end;
  }
}

// After a portal has been suspended, its tag counts only the rows of the last Execute.
std::string with_row_count(const std::string& tag, size_t rows) {
  const size_t count_at = tag.find_last_not_of("0123456789") + 1;
  return count_at == tag.size() ? tag : tag.substr(0, count_at) + std::to_string(rows);
}

}  // namespace

Execution::Execution(std::shared_ptr<Portal> portal, size_t row_limit)
    : portal_(std::move(portal)), rows_allowed_(row_limit == 0 ? SIZE_MAX : row_limit) {}

Execution::State Execution::step(MessageWriter& writer, const TimeZone& zone, std::string_view sql) {
  if (rows_sent_ < rows_.count) {
    send_rows(writer, zone);
    return State::Running;
  }
  return rows_allowed_ == 0 ? State::Suspended : take_event(writer, sql);
}

Execution::State Execution::take_event(MessageWriter& writer, std::string_view sql) {
  Event next = portal_->next(std::min(rows_allowed_, kRowsAtOnce));
  if (std::holds_alternative<event::Pending>(next)) return State::WaitsForEngine;
  if (std::holds_alternative<event::CopyWantsData>(next)) return State::WaitsForCopyData;
  if (auto* done = std::get_if<event::Done>(&next)) {
    if (copies_to_client_) writer.empty_message(EmptyMessage::CopyDone);
    tag_ = portal_->prepared().columns ? with_row_count(done->tag, rows_taken_) : std::move(done->tag);
    return State::Done;
  }

  if (auto* rows = std::get_if<Rows>(&next)) {
    WEIR_ASSERT(rows->count <= rows_allowed_);
    rows_allowed_ -= rows->count;
    rows_taken_ += rows->count;
    rows_ = std::move(*rows);
  } else if (const auto* notice = std::get_if<Notice>(&next)) {
    writer.report(Severity::Notice, *notice, sql);
  } else if (const auto* copy = std::get_if<event::CopyStart>(&next)) {
    writer.start_copy(*copy);
    copies_to_client_ = !copy->from_client;
    rows_allowed_ = SIZE_MAX;  // COPY cannot be suspended
  } else {
    send_copy_rows(std::get<event::CopyRows>(next), writer);
  }
  return State::Running;
}

void Execution::send_rows(MessageWriter& writer, const TimeZone& zone) {
  while (rows_sent_ < rows_.count && !writer.is_full()) {
    writer.row(rows_, rows_sent_++, portal_->result_formats, zone);
  }
  if (rows_sent_ == rows_.count) {
    rows_ = {};
    rows_sent_ = 0;
  }
}

void Execution::take_copy_message(const Message& message) {
  switch (message.type) {
    case 'd': portal_->copy_data(message.body); break;
    case 'c': portal_->copy_done(); break;
    case 'f':
      throw SqlError(sqlstate::kCanceled, "COPY from stdin failed: {}", FieldReader(message.body).text());
    // A client may send Flush and Sync behind an Execute before it knows that the statement is a COPY.
    case 'H':
    case 'S': break;
    default:
      throw SqlError(sqlstate::kProtocolViolation, "unexpected message type '{}' during COPY from stdin",
                     message.type);
  }
}

}  // namespace weir::pgwire
