#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

namespace wick::test {

/// A loopback HTTP server that sends the raw bytes of `handler(path)`. For an empty result it stalls until the client
/// disconnects. With a null `handler` it binds the port but does not listen.
class Server {
 public:
  using Handler = std::function<std::string(const std::string& path)>;

  /// With a `certificate_file` it serves HTTPS, and writes its self-signed certificate there.
  explicit Server(Handler handler, const std::filesystem::path& certificate_file = {});
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  const std::string& url() const { return url_; }
  /// For the handler: the first byte of the current request's Range header, or 0.
  std::size_t get_range_start() const { return range_start_; }

 private:
  void handle_request(int client);

  Handler handler_;
  int socket_;
  std::shared_ptr<SSL_CTX> tls_context_;
  std::size_t range_start_ = 0;
  std::string url_;
  std::thread thread_;
};

std::string make_response(const std::string& body, const std::string& status = "200 OK");

}  // namespace wick::test
