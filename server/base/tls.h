#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ssl_st;
struct ssl_ctx_st;

// TLS 1.2 and later, as bytes in and bytes out.
namespace weir {

class TlsIdentity {
 public:
  // Both files are PEM. Throws if one cannot be read, or if they do not belong together.
  TlsIdentity(const std::string& certificate_chain, const std::string& private_key);

  // RFC 5929's tls-server-end-point. Empty if the certificate's signature names no hash.
  const std::string& certificate_hash() const { return certificate_hash_; }

 private:
  friend class TlsSession;

  std::shared_ptr<ssl_ctx_st> context_;
  std::string certificate_hash_;
};

// The server's side of one connection.
class TlsSession {
 public:
  // If `protocol` is given, a client that offers application protocols (ALPN) must offer that one.
  explicit TlsSession(const TlsIdentity& identity, const char* protocol = nullptr);

  // Whether a connection that starts with these bytes starts with TLS.
  static bool begins(std::string_view bytes);

  // Takes bytes from the socket, and returns the plain text that they complete. Throws if the peer has broken
  // the protocol.
  std::string decrypt(std::string_view bytes);
  // Appends any pending handshake records to `out`, and then `bytes`, encrypted.
  void encrypt(std::string_view bytes, std::string& out);
  // Appends close_notify, once, by which the peer knows that nothing has been cut off.
  void close(std::string& out);

  bool has_agreed_on_protocol() const;
  // Whether the peer has sent close_notify.
  bool has_peer_closed() const;

 private:
  std::shared_ptr<ssl_st> ssl_;
};

}  // namespace weir
