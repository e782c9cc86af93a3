#include "apps/web/http.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <csignal>

namespace sheaf::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr auto kPatience = 60s;  // with a peer that sends or takes nothing
constexpr auto kLinger = 2s;

// Lives as long as an operation or a Respond refers to it.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const Handlers& handlers)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), handlers_(handlers) {}

  void read_header() {
    parser_.emplace().body_limit(kLargestBody);
    close_after(kPatience);
    http::async_read_header(socket_, buffer_, *parser_, then(&Connection::screen));
  }

 private:
  using Step = void (Connection::*)(error_code);

  // One type for every step, so that Beast's operations are compiled once.
  struct Continuation {
    void operator()(error_code error, size_t /*bytes*/) const { ((*connection).*step)(error); }

    std::shared_ptr<Connection> connection;
    Step step;
  };
  Continuation then(Step step) { return {shared_from_this(), step}; }

  void close_after(std::chrono::seconds time) {
    deadline_.expires_after(time);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->socket_.close(error);
    });
  }

  void refuse_unreadable(error_code error) {
    if (error == http::error::body_limit)
      return send({413, fmt::format("A request may have {} MB at most.\n", kLargestBody >> 20)}, false);
    const bool is_malformed = error.category() == make_error_code(http::error::bad_target).category();
    if (is_malformed && error != http::error::end_of_stream)
      send({error == http::error::header_limit ? 431 : 400, error.message() + '\n'}, false);
  }

  void screen(error_code error) {
    if (error) return refuse_unreadable(error);
    const auto& message = parser_->get();
    const std::string target(message.target());
    const size_t mark = std::min(target.find('?'), target.size());
    request_ = {.method = std::string(message.method_string()),
                .path = target.substr(0, mark),
                .query = target.substr(std::min(mark + 1, target.size())),
                .peer_port = socket_.remote_endpoint(error).port()};
    if (message.count(http::field::host) == 1) request_.host = std::string(message[http::field::host]);
    if (message.count(http::field::origin) > 0) request_.origin = std::string(message[http::field::origin]);
    if (std::optional<Response> answer = handlers_.screen(request_)) return send(std::move(*answer), false);
    http::async_read(socket_, buffer_, *parser_, then(&Connection::handle));
  }

  void handle(error_code error) {
    if (error) return refuse_unreadable(error);
    deadline_.cancel();
    request_.body = std::move(parser_->get().body());
    // The connection goes back to its own thread with the response, so that it is never destroyed on another.
    handlers_.handle(request_, [self = shared_from_this()](Response response) mutable {
      const auto executor = self->socket_.get_executor();
      asio::post(executor, [self = std::move(self), response = std::move(response)]() mutable {
        self->send(std::move(response), self->parser_->keep_alive());
      });
    });
  }

  void send(Response response, bool keeps_alive) {
    constexpr int kVersion = 11;
    message_ = {http::status(response.status), kVersion, std::move(response.body)};
    for (const auto& [name, value] : handlers_.headers) message_.set(name, value);
    message_.set(http::field::content_type, response.type);
    if (!response.location.empty()) message_.set(http::field::location, response.location);
    message_.keep_alive(keeps_alive);
    message_.prepare_payload();
    close_after(kPatience);
    http::async_write(socket_, message_, then(&Connection::go_on));
  }

  void go_on(error_code error) {
    if (error) return;
    if (message_.keep_alive()) return read_header();
    socket_.shutdown(tcp::socket::shutdown_send, error);
    close_after(kLinger);
    drain(error);
  }

  // Closing with bytes unread would reset the connection, and the peer could miss the answer.
  void drain(error_code error) {
    constexpr size_t kPiece = 1 << 16;
    if (!error) socket_.async_read_some(buffer_.prepare(kPiece), then(&Connection::drain));
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  const Handlers& handlers_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  Request request_;
  http::response<http::string_body> message_;
};

}  // namespace

struct HttpServer::Parts {
  void accept(const Handlers& handlers) {
    acceptor.async_accept([this, &handlers](error_code error, tcp::socket socket) {
      if (error) {
        // As when the process has no more file descriptors, which trying again at once would not change.
        pause.expires_after(100ms);
        return pause.async_wait([this, &handlers](error_code) { accept(handlers); });
      }
      socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Connection>(std::move(socket), handlers)->read_header();
      accept(handlers);
    });
  }

  void await_signal(const Handlers& handlers) {
    signals.async_wait([this, &handlers](error_code, int signal) {
      handlers.on_signal(signal) ? context.stop() : await_signal(handlers);
    });
  }

  asio::io_context context;
  tcp::acceptor acceptor{context};
  asio::steady_timer pause{context};
  asio::signal_set signals{context};
};

HttpServer::HttpServer(uint16_t port) : parts_(std::make_unique<Parts>()) {
  try {
    parts_->acceptor = tcp::acceptor(parts_->context, {asio::ip::address_v4::loopback(), port});
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on port {}: {}", port, error.code().message()));
  }
  // A browser that is started from here must not hold the port.
  fcntl(parts_->acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) parts_->signals.add(signal);
  }
}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return parts_->acceptor.local_endpoint().port(); }

void HttpServer::post(std::function<void()> work) { asio::post(parts_->context, std::move(work)); }

void HttpServer::run(const Handlers& handlers) {
  parts_->accept(handlers);
  parts_->await_signal(handlers);
  parts_->context.run();
  parts_->signals.clear();
}

}  // namespace sheaf::web
