// An HTTP server on 127.0.0.1, on the thread that runs it. Boost.Beast stays inside this module.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sheaf::web {

inline constexpr size_t kLargestBody = size_t{32} << 20;

struct Request {
  std::string method;
  std::string path;
  std::string query;  // without its `?`
  std::string host;   // empty unless there is exactly one such header
  std::optional<std::string> origin;
  uint16_t peer_port = 0;
  std::string body;
};

struct Response {
  int status = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  std::string location;  // of a redirection
};

// Any thread may call it, once.
using Respond = std::function<void(Response)>;

struct Handlers {
  // Sees each request before its body is read. An answer ends the connection.
  std::function<std::optional<Response>(const Request&)> screen;
  std::function<void(const Request&, Respond)> handle;
  // Of SIGINT, SIGTERM and SIGHUP, those that are not ignored. Gives whether to stop serving.
  std::function<bool(int signal)> on_signal;
  std::vector<std::pair<std::string, std::string>> headers;  // of every response
};

class HttpServer {
 public:
  // Port 0 is any free one. Throws std::runtime_error if it cannot listen.
  explicit HttpServer(uint16_t port);
  ~HttpServer();

  uint16_t port() const;
  void run(const Handlers& handlers);
  // Any thread may call this. The work is done within run(), which passes on what it throws.
  void post(std::function<void()> work);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sheaf::web
