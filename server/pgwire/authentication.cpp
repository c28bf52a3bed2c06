#include "server/pgwire/authentication.h"
#include "common/encoding/base64.h"

namespace weir::pgwire {
namespace {

constexpr std::string_view kPlain = "SCRAM-SHA-256";
constexpr std::string_view kBound = "SCRAM-SHA-256-PLUS";
constexpr size_t kNonceBytes = 18;

void require(bool is_well_formed, std::string_view what) {
  if (!is_well_formed) throw SqlError(sqlstate::kProtocolViolation, "malformed SCRAM message: {}", what);
}

}  // namespace

Authentication::Authentication(std::string user, scram::Verifier verifier, std::string certificate_hash,
                               MessageWriter& writer)
    : user_(std::move(user)), verifier_(std::move(verifier)), certificate_hash_(std::move(certificate_hash)) {
  std::string mechanisms;
  if (!certificate_hash_.empty()) put_text(mechanisms, kBound);
  put_text(mechanisms, kPlain);
  put_text(mechanisms, "");
  writer.authenticate(AuthenticationCode::Begin, mechanisms);
}

bool Authentication::take(const Message& message, MessageWriter& writer) {
  require(message.type == 'p', "a password was expected");
  if (exchange_.empty()) {
    take_first(FieldReader(message.body), writer);
    return false;
  }
  take_final(message.body, writer);
  return true;
}

void Authentication::take_first(FieldReader fields, MessageWriter& writer) {
  const std::string mechanism = fields.text();
  const std::string_view text = fields.bytes(fields.integer<uint32_t>());
  fields.expect_end();
  const bool can_bind = !certificate_hash_.empty();
  const bool binds = can_bind && mechanism == kBound;
  require(binds || mechanism == kPlain, "that mechanism was not offered");
  // "y" says that the client would have bound, had it been offered. If it was, somebody has hidden the offer.
  const std::string_view header = binds                                ? "p=tls-server-end-point,,"
                                  : !can_bind && text.starts_with('y') ? "y,,"
                                                                       : "n,,";
  require(text.starts_with(header), "its channel binding is not what was offered");

  // The user is the one of the start-up packet, whatever name stands here.
  const std::string_view bare = text.substr(header.size());
  const size_t comma = bare.find(',');
  require(bare.starts_with("n=") && comma != bare.npos && bare.substr(comma).starts_with(",r="),
          "it has no nonce");
  const std::string_view rest = bare.substr(comma + 1);
  const std::string nonce =
      std::string(rest.substr(0, rest.find(','))) + to_base64(scram::random_bytes(kNonceBytes));
  const std::string answer =
      fmt::format("{},s={},i={}", nonce, to_base64(verifier_.salt), verifier_.iterations);
  exchange_ = fmt::format("{},{},", bare, answer);
  final_prefix_ =
      fmt::format("c={},{},", to_base64(std::string(header) + (binds ? certificate_hash_ : "")), nonce);
  writer.authenticate(AuthenticationCode::Continue, answer);
}

void Authentication::take_final(std::string_view text, MessageWriter& writer) {
  constexpr std::string_view kProof = ",p=";
  const size_t proof = text.rfind(kProof);
  require(text.starts_with(final_prefix_) && proof != text.npos, "its channel binding or its nonce is wrong");
  exchange_ += text.substr(0, proof);
  if (!verifier_.accepts(from_base64(text.substr(proof + kProof.size())).value_or(""), exchange_))
    throw SqlError(sqlstate::kInvalidPassword, "password authentication failed for user \"{}\"", user_);
  writer.authenticate(AuthenticationCode::Final, "v=" + to_base64(verifier_.signature(exchange_)));
}

}  // namespace weir::pgwire
