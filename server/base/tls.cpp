#include "server/base/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "common/error.h"

namespace weir {
namespace {

std::string take_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason ? reason : "no reason is known";
}

void check_file(int result, std::string_view what, const std::string& path) {
  if (result == 1) return;
  throw SqlError(sqlstate::kInvalidParameter, "cannot use \"{}\" as the TLS {}: {}", path, what,
                 take_reason())
      .with_hint("--tls-cert and --tls-key name PEM files: a certificate, and its key with no passphrase.");
}

std::string end_point_hash(const X509* certificate) {
  int hash = NID_undef;
  OBJ_find_sigid_algs(X509_get_signature_nid(certificate), &hash, nullptr);
  const EVP_MD* method = hash == NID_md5 || hash == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(hash);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest;
  unsigned size = 0;
  if (method) X509_digest(certificate, method, digest.data(), &size);
  return {digest.begin(), digest.begin() + size};
}

// OpenSSL's ALPN callback. In `list`, each name follows a byte that gives its length.
int choose_protocol(SSL* ssl, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* list, unsigned size, void* /*argument*/) {
  const char* wanted = static_cast<const char*>(SSL_get_app_data(ssl));
  if (!wanted) return SSL_TLSEXT_ERR_NOACK;
  const std::string_view names(reinterpret_cast<const char*>(list), size);
  for (size_t at = 0; at < size; at += 1 + list[at]) {
    if (names.substr(at + 1, list[at]) != wanted) continue;
    *chosen = list + at + 1;
    *chosen_size = list[at];
    return SSL_TLSEXT_ERR_OK;
  }
  return SSL_TLSEXT_ERR_ALERT_FATAL;
}

}  // namespace

TlsIdentity::TlsIdentity(const std::string& certificate_chain, const std::string& private_key)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  WEIR_ASSERT(context);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_alpn_select_cb(context, choose_protocol, nullptr);
  // OpenSSL would ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  check_file(SSL_CTX_use_certificate_chain_file(context, certificate_chain.c_str()), "certificate",
             certificate_chain);
  check_file(SSL_CTX_use_PrivateKey_file(context, private_key.c_str(), SSL_FILETYPE_PEM), "key", private_key);
  check_file(SSL_CTX_check_private_key(context), "key", private_key);
  certificate_hash_ = end_point_hash(SSL_CTX_get0_certificate(context));
}

TlsSession::TlsSession(const TlsIdentity& identity, const char* protocol)
    : ssl_(SSL_new(identity.context_.get()), SSL_free) {
  WEIR_ASSERT(ssl_);
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_app_data(ssl_.get(), const_cast<char*>(protocol));
  SSL_set_accept_state(ssl_.get());
}

bool TlsSession::begins(std::string_view bytes) { return bytes.starts_with(char{SSL3_RT_HANDSHAKE}); }

std::string TlsSession::decrypt(std::string_view bytes) {
  BIO_write(SSL_get_rbio(ssl_.get()), bytes.data(), static_cast<int>(bytes.size()));
  std::string plain;
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  int count = 0;
  while ((count = SSL_read(ssl_.get(), record.data(), record.size())) > 0) plain.append(record.data(), count);
  const int status = SSL_get_error(ssl_.get(), count);
  if (status == SSL_ERROR_WANT_READ || status == SSL_ERROR_ZERO_RETURN) return plain;
  throw SqlError(sqlstate::kProtocolViolation, "TLS has failed: {}", take_reason());
}

void TlsSession::encrypt(std::string_view bytes, std::string& out) {
  // A write fails only on a connection that is over, so the error is dropped.
  if (size_t written = 0;
      !bytes.empty() && SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written) != 1)
    ERR_clear_error();
  BIO* encrypted = SSL_get_wbio(ssl_.get());
  const size_t start = out.size();
  out.resize(start + BIO_ctrl_pending(encrypted));
  if (size_t count = 0; out.size() > start) BIO_read_ex(encrypted, &out[start], out.size() - start, &count);
}

void TlsSession::close(std::string& out) {
  if (!SSL_is_init_finished(ssl_.get()) || (SSL_get_shutdown(ssl_.get()) & SSL_SENT_SHUTDOWN) != 0) return;
  if (SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
  encrypt({}, out);
}

bool TlsSession::has_agreed_on_protocol() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &size);
  return size > 0;
}

bool TlsSession::has_peer_closed() const {
  return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

}  // namespace weir
