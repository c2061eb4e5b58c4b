#include "server/api/metrics_listener.h"

#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/ssl.hpp>
#include <thread>

#include "common/base/error.h"

namespace tuner {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::use_awaitable;
using asio::ip::tcp;

// These keep strangers from using up the descriptors that workers and the store need.
constexpr int kMaxConnections = 64;
constexpr std::chrono::seconds kConnectionTime(10);

}  // namespace

class MetricsListener::Loop {
 public:
  Loop(TcpAddress address, Access& access, std::function<std::string()> render)
      : access_(access), render_(std::move(render)) {
    try {
      SSL_CTX_set_min_proto_version(tls_.native_handle(), TLS1_2_VERSION);
      tls_.use_certificate_chain_file(access.cluster().server_certificate());
      tls_.use_private_key_file(access.cluster().server_key(), asio::ssl::context::pem);
      acceptor_ = tcp::acceptor(
          io_, *tcp::resolver(io_).resolve(address.host, std::to_string(address.port)).begin());
    } catch (const boost::system::system_error& error) {
      throw Error("cannot serve metrics on {}: {}", address.ToString(), error.what());
    }
    address.port = acceptor_.local_endpoint().port();
    spdlog::info("serving metrics at https://{}{}", address.ToString(), kMetricsPath);
    asio::co_spawn(io_, Accept(), asio::detached);
    thread_ = std::jthread([this] { io_.run(); });
  }

  ~Loop() { io_.stop(); }

 private:
  asio::awaitable<void> Accept() {
    while (true) {
      try {
        tcp::socket socket = co_await acceptor_.async_accept(use_awaitable);
        if (connections_ == kMaxConnections) continue;
        ++connections_;
        asio::co_spawn(io_, Converse(std::move(socket)),
                       [this](const std::exception_ptr&) { --connections_; });
        continue;
      } catch (const boost::system::system_error& error) {
        spdlog::warn("cannot accept a request for metrics: {}", error.what());
      }
      asio::steady_timer pause(io_, std::chrono::seconds(1));
      co_await pause.async_wait(use_awaitable);
    }
  }

  asio::awaitable<void> Converse(tcp::socket socket) {
    beast::ssl_stream<beast::tcp_stream> stream(std::move(socket), tls_);
    stream.next_layer().expires_after(kConnectionTime);
    co_await stream.async_handshake(asio::ssl::stream_base::server, use_awaitable);
    beast::flat_buffer buffer;
    http::request<http::empty_body> request;
    co_await http::async_read(stream, buffer, request, use_awaitable);
    http::response<http::string_body> response = Respond(request);
    response.keep_alive(false);
    response.prepare_payload();
    co_await http::async_write(stream, response, use_awaitable);
    co_await stream.async_shutdown(use_awaitable);
  }

  http::response<http::string_body> Respond(const http::request<http::empty_body>& request) {
    http::response<http::string_body> response(http::status::ok, request.version());
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    const grpc::Status verdict =
        access_.Admit(std::string(request[http::field::authorization]), kMetricsPath);
    if (verdict.error_code() == grpc::StatusCode::UNAUTHENTICATED) {
      response.result(http::status::unauthorized);
      response.set(http::field::www_authenticate, "Bearer");
    } else if (verdict.error_code() == grpc::StatusCode::PERMISSION_DENIED) {
      response.result(http::status::forbidden);
    } else if (!verdict.ok()) {
      response.result(http::status::service_unavailable);
    } else if (request.method() != http::verb::get ||
               std::string(request.target()) != kMetricsPath) {
      response.result(http::status::not_found);
    }
    response.body() =
        response.result() == http::status::ok ? render_() : verdict.error_message() + "\n";
    return response;
  }

  Access& access_;
  const std::function<std::string()> render_;
  asio::ssl::context tls_{asio::ssl::context::tls_server};
  int connections_ = 0;
  asio::io_context io_;
  tcp::acceptor acceptor_{io_};
  std::jthread thread_;
};

MetricsListener::MetricsListener(const TcpAddress& address, Access& access,
                                 std::function<std::string()> render)
    : loop_(std::make_unique<Loop>(address, access, std::move(render))) {}

MetricsListener::~MetricsListener() = default;

}  // namespace tuner
