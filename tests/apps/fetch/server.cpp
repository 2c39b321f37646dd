#include "wick/tests/apps/fetch/server.h"

#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string_view>
#include <system_error>

namespace wick::test {
namespace {

/// Binds `socket` to a free loopback port and returns the port.
in_port_t bind_loopback(int socket) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(socket, generic, size) != 0 || getsockname(socket, generic, &size) != 0) {
    throw std::system_error{errno, std::generic_category(), "bind"};
  }
  return ntohs(address.sin_port);
}

std::shared_ptr<SSL_CTX> make_tls_context(const std::filesystem::path& certificate_file) {
  const std::shared_ptr<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
  const std::shared_ptr<X509> certificate{X509_new(), X509_free};
  X509_set_version(certificate.get(), X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  const std::shared_ptr<X509_NAME> name{X509_NAME_new(), X509_NAME_free};
  X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("wick test"), -1,
                             -1, 0);
  X509_set_subject_name(certificate.get(), name.get());
  X509_set_issuer_name(certificate.get(), name.get());
  const std::shared_ptr<X509_EXTENSION> address{
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1"), X509_EXTENSION_free};
  X509_add_ext(certificate.get(), address.get(), -1);
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  const std::shared_ptr<BIO> file{BIO_new_file(certificate_file.c_str(), "w"), BIO_free};
  PEM_write_bio_X509(file.get(), certificate.get());

  std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  SSL_CTX_use_certificate(context.get(), certificate.get());
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  return context;
}

}  // namespace

Server::Server(Handler handler, const std::filesystem::path& certificate_file)
    : handler_{std::move(handler)},
      socket_{socket(AF_INET, SOCK_STREAM, 0)},
      tls_context_{certificate_file.empty() ? nullptr : make_tls_context(certificate_file)} {
  url_ = (tls_context_ ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(bind_loopback(socket_));
  if (!handler_) return;
  listen(socket_, 8);
  thread_ = std::thread{[this] {
    sigset_t blocked;  // OpenSSL writes without MSG_NOSIGNAL.
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    for (int client = 0; (client = accept(socket_, nullptr, nullptr)) >= 0; close(client)) handle_request(client);
  }};
}

Server::~Server() {
  shutdown(socket_, SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
  close(socket_);
}

void Server::handle_request(int client) {
  std::unique_ptr<BIO, void (*)(BIO*)> connection{BIO_new_socket(client, BIO_NOCLOSE), BIO_free_all};
  if (tls_context_) connection.reset(BIO_push(BIO_new_ssl(tls_context_.get(), 0), connection.release()));
  std::string request;
  char byte = 0;
  for (; !request.ends_with("\r\n\r\n"); request += byte) {
    if (BIO_read(connection.get(), &byte, 1) != 1) return;
  }
  constexpr std::string_view range_header = "Range: bytes=";
  const std::size_t range = request.find(range_header);
  range_start_ = range != std::string::npos ? std::stoul(request.substr(range + range_header.size())) : 0;
  const std::size_t path = request.find(' ') + 1;
  const std::string bytes = handler_(request.substr(path, request.find(' ', path) - path));
  if (bytes.empty()) {
    BIO_read(connection.get(), &byte, 1);
  } else {
    BIO_write(connection.get(), bytes.data(), static_cast<int>(bytes.size()));
  }
}

std::string make_response(const std::string& body, const std::string& status) {
  return "HTTP/1.0 " + status + "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

}  // namespace wick::test
