#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/limits.h"
#include "engine/sessions/session.h"
#include "server/pgwire/parameters.h"

namespace weir::pgwire {

// What a client must know to cancel a session's statement from another connection.
struct CancelKey {
  int32_t id = 0;
  uint32_t secret = 0;
  bool operator==(const CancelKey&) const = default;
};

// The messages that have no fields.
enum class EmptyMessage : char {
  ParseComplete = '1',
  BindComplete = '2',
  CloseComplete = '3',
  NoData = 'n',
  PortalSuspended = 's',
  EmptyQuery = 'I',
  CopyDone = 'c',
};

enum class AuthenticationCode : int32_t { Accepted = 0, Begin = 10, Continue = 11, Final = 12 };

enum class Severity : uint8_t { Notice, Error, Fatal };

// The server's messages, encoded and waiting to be sent.
class MessageWriter {
 public:
  // While the buffer is full the connection makes no more output, so a client that does not read holds up
  // only itself.
  bool is_full() const { return bytes_.size() >= kFullBytes; }
  // Exchanges the waiting bytes for a buffer that has been sent, whose memory is used again.
  void take(std::string& buffer);

  void answer_encryption_request(bool agrees);
  void negotiate_version(const std::vector<std::string>& unknown_options);
  void authenticate(AuthenticationCode code, std::string_view data);
  void accept(CancelKey key);
  void setting(std::string_view name, std::string_view value);
  void ready(TransactionStatus status);

  void empty_message(EmptyMessage type);
  // `sql` is the text into which the error's offset counts.
  void report(Severity severity, const SqlError& error, std::string_view sql);
  void complete(std::string_view tag);

  void describe_parameters(std::span<const Oid> types);
  // For `describe_rows` and `row`, `formats` has an entry for each column, or is empty if all are text.
  void describe_rows(const std::optional<Schema>& columns, std::span<const int16_t> formats);
  void row(const Rows& rows, size_t row, std::span<const int16_t> formats, const TimeZone& zone);

  void start_copy(const event::CopyStart& copy);
  void copy_data(std::string_view bytes);

 private:
  static constexpr size_t kFullBytes = 128 * limits::kKiB;

  std::string bytes_;
};

}  // namespace weir::pgwire
