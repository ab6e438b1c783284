#include <fmt/core.h>

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/beast/websocket/rfc6455.hpp>
#include <sstream>

#include "flag_values.h"
#include "fluister/output.h"
#include "server/network/file_reply.h"
#include "server/network/websocket_connection.h"

namespace fluister::server {
namespace {

constexpr std::uint32_t kMaxHeaderBytes = 32 << 10;
constexpr unsigned kHttp11 = 11;

// Reads a request, has a worker answer it, writes the reply, and starts again. While the worker runs, only the worker
// uses the request and the reply.
class HttpConnection final : public Connection {
 public:
  using Connection::Connection;

  void start_request() {
    set_busy(false);
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
    response_ = {};
    file_.reset();
    input_time_ = SteadyClock::now();
    is_reading_ = true;
    is_last_ = false;
    is_idle_ = true;
    parse();
  }

 private:
  bool waits_for_input() override { return is_reading_; }

  Exchange& exchange() {
    if (!exchange_) exchange_ = loop_.handlers.http();
    return *exchange_;
  }

  void parse() try {
    // Empty lines may come before a request. The time until its first byte does not count against it.
    if (is_idle_) unparsed_.erase(0, unparsed_.find_first_not_of("\r\n"));
    if (!unparsed_.empty() && std::exchange(is_idle_, false)) input_time_ = std::max(input_time_, SteadyClock::now());
    std::string_view rest = unparsed_;
    bool asks_to_continue = false;
    for (bool needs_more = false; !rest.empty() && !needs_more && !parser_->is_done();) {
      const bool had_header = parser_->is_header_done();
      body_.resize(std::max(body_.size(), rest.size()));
      parser_->get().body().data = body_.data();
      parser_->get().body().size = body_.size();
      ErrorCode error;
      rest.remove_prefix(parser_->put(asio::buffer(rest.data(), rest.size()), error));
      needs_more = error == http::error::need_more;
      if (error == http::error::header_limit || (needs_more && rest.size() > kMaxHeaderBytes))
        throw Refusal(431, "headers_too_large", fmt::format("The headers may have at most {} bytes.", kMaxHeaderBytes));
      if (error && !needs_more)
        throw Refusal(400, "invalid_http", fmt::format("The request is not valid HTTP: {}.", error.message()));
      if (had_header) {
        exchange().take_body(std::string_view(body_).substr(0, body_.size() - parser_->get().body().size));
      } else if (parser_->is_header_done()) {
        begin();
        asks_to_continue = cli::lower_case(exchange().request.header("Expect")) == "100-continue";
      }
    }
    unparsed_.erase(0, unparsed_.size() - rest.size());
    if (parser_->is_done()) return answer();
    asks_to_continue ? write("HTTP/1.1 100 Continue\r\n\r\n", [this] { read_more(); }) : read_more();
  } catch (...) {
    refuse(current_refusal());
    send_reply();
  }

  void read_more() {
    read([this](std::string_view bytes) {
      if (bytes.empty()) return close();
      unparsed_ += bytes;
      parse();
    });
  }

  void begin() {
    set_busy(true);
    const auto& message = parser_->get();
    Request& request = exchange().request;
    request.method = std::string(message.method_string());
    request.read_target(std::string(message.target()));
    for (const auto& field : message) {
      std::string& value = request.headers[cli::lower_case(std::string(field.name_string()))];
      value += (value.empty() ? "" : ", ") + std::string(field.value());
    }
    request.content_length = parser_->content_length().value_or(0);
    request.has_body = !parser_->is_done();
    request.is_websocket = boost::beast::websocket::is_upgrade(message);
    request.local_port = socket_.local_endpoint().port();
    request.departure = &departure_;
    is_last_ = !message.keep_alive();
    exchange().begin();
  }

  // Ends a request that may not have been read to its end.
  void refuse(const Refusal& refusal) {
    exchange().refuse(refusal);
    response_ = std::exchange(exchange_, nullptr)->response;
    is_reading_ = false;
    is_last_ = true;
  }

  // The client is told why if its socket takes the reply at once.
  void time_out() override {
    if (is_reading_ && parser_->is_header_done()) {
      refuse({408, "too_slow",
              fmt::format("The upload stalled, or was slower than {} bytes a second (--client-timeout).",
                          kMinBytesPerSecond)});
      ErrorCode error;
      socket_.non_blocking(true, error);
      if (!error) socket_.write_some(asio::buffer(header() + response_.body), error);
    }
    close();
  }

  void answer() {
    is_reading_ = false;
    std::string().swap(body_);
    if (exchange().request.has_body) watch_for_departure();
    run_worker([this] { work(); },
               [this] {
                 is_answering_ = false;
                 ErrorCode ignored;
                 socket_.cancel(ignored);
                 if (response_.conversation)
                   return serve_websocket(loop_, std::move(socket_),
                                          http::request<http::empty_body>(parser_->get().base()), std::move(response_));
                 is_streamed_ ? end_reply() : send_reply();
               });
    is_answering_ = true;
  }

  // A socket that is readable but has no bytes has been closed by the client. A client that only closes its sending
  // side looks the same, so a request without a body, which is quick, is not watched.
  void watch_for_departure() {
    socket_.async_wait(Socket::wait_read, [this, self = shared_from_this()](ErrorCode error) {
      if (is_answering_ && error != asio::error::operation_aborted && socket_.available(error) == 0) close();
    });
  }

  void work() {
    const std::unique_ptr<Exchange> own = std::move(exchange_);
    try {
      own->answer();
      if (!own->response.file.empty()) file_.emplace(own->request, own->response);
    } catch (...) {
      own->refuse(current_refusal());
    }
    const auto stream = std::exchange(own->response.stream, nullptr);
    response_ = own->response;
    is_streamed_ = stream != nullptr;
    if (!is_streamed_) return;
    const auto send = [this](std::string bytes) {
      await([&](Done done) { write(std::move(bytes), std::move(done)); });
    };
    // HTTP/1.0 has no chunks, so the end of the connection ends the body.
    const bool is_chunked = parser_->get().version() >= kHttp11;
    is_last_ = is_last_ || !is_chunked;
    send(header(true));
    stream([&](std::string_view bytes) {
      send(is_chunked ? boost::beast::buffers_to_string(http::make_chunk(asio::buffer(bytes.data(), bytes.size())))
                      : std::string(bytes));
    });
    if (is_chunked) send(boost::beast::buffers_to_string(http::make_chunk_last()));
  }

  std::string header(bool is_streamed = false) const {
    http::response<http::empty_body> message;
    message.version(parser_->get().version());
    message.result(response_.status);
    for (const auto& [name, value] : response_.headers) message.insert(name, plain_line(value));
    if (!response_.type.empty()) message.set(http::field::content_type, response_.type);
    message.keep_alive(!is_last_);
    if (!is_streamed) message.content_length(file_ ? file_->bytes_left() : response_.body.size());
    if (is_streamed && message.version() >= kHttp11) message.chunked(true);
    std::ostringstream text;
    text << message.base();
    return text.str();
  }

  void send_reply() {
    std::string bytes = header();
    if (parser_->get().method() == http::verb::head) {
      file_.reset();
    } else {
      bytes += std::exchange(response_.body, {});
    }
    write(std::move(bytes), [this] { send_file(); });
  }

  void send_file() {
    if (!is_open()) return;
    if (!file_ || file_->bytes_left() == 0) return end_reply();
    // A paused player stops reading for long, which must not hold up the server's end.
    set_busy(false);
    std::string piece = file_->next_piece();
    piece.empty() ? close() : write(std::move(piece), [this] { send_file(); });
  }

  void end_reply() { is_last_ ? close_gently() : start_request(); }

  std::optional<http::request_parser<http::buffer_body>> parser_;
  std::string unparsed_;
  std::string body_;  // Where the parser puts the next bytes of the body.
  std::unique_ptr<Exchange> exchange_;
  Response response_;
  std::optional<FileReply> file_;
  bool is_reading_ = true;
  bool is_idle_ = true;
  bool is_answering_ = false;
  bool is_streamed_ = false;
  bool is_last_ = false;
};

}  // namespace

void serve_http(Loop& loop, Socket socket) {
  std::make_shared<HttpConnection>(loop, std::move(socket))->start_request();
}

}  // namespace fluister::server
