#include "server/api/metrics_listener.h"

#include <spdlog/spdlog.h>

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
using asio::ip::tcp;
using beast::error_code;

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
    Accept();
    thread_ = std::jthread([this] { io_.run(); });
  }

  ~Loop() { io_.stop(); }

 private:
  // One request and its answer. It lives while a handler holds it.
  class Exchange : public std::enable_shared_from_this<Exchange> {
   public:
    Exchange(Loop& loop, tcp::socket socket) : loop_(loop), stream_(std::move(socket), loop.tls_) {
      ++loop_.connections_;
    }
    ~Exchange() { --loop_.connections_; }

    void Start() {
      stream_.next_layer().expires_after(kConnectionTime);
      stream_.async_handshake(asio::ssl::stream_base::server, Then(&Exchange::Read));
    }

   private:
    struct Next {
      void operator()(error_code error, size_t = 0) const {
        if (!error && step != nullptr) std::invoke(step, exchange);
      }
      std::shared_ptr<Exchange> exchange;
      void (Exchange::*step)();
    };
    Next Then(void (Exchange::*step)()) { return {shared_from_this(), step}; }

    void Read() { http::async_read(stream_, buffer_, request_, Then(&Exchange::Write)); }
    void Write() {
      response_ = loop_.Respond(request_);
      response_.keep_alive(false);
      response_.prepare_payload();
      http::async_write(stream_, response_, Then(&Exchange::Close));
    }
    void Close() { stream_.async_shutdown(Then(nullptr)); }

    Loop& loop_;
    beast::ssl_stream<beast::tcp_stream> stream_;
    beast::flat_buffer buffer_;
    http::request<http::empty_body> request_;
    http::response<http::string_body> response_;
  };

  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) {
        spdlog::warn("cannot accept a request for metrics: {}", error.message());
        std::this_thread::sleep_for(std::chrono::seconds(1));
      } else if (connections_ < kMaxConnections) {
        std::make_shared<Exchange>(*this, std::move(socket))->Start();
      }
      Accept();
    });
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
