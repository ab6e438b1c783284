#include "server/network/websocket_connection.h"

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "server/network/peer_connection.h"

namespace fluister::server {
namespace {

namespace websocket = boost::beast::websocket;

constexpr std::chrono::seconds kCloseTimeout(5);
constexpr std::size_t kMaxPieceBytes = 1 << 16;

class WebSocketConnection final : public PeerConnection {
 public:
  WebSocketConnection(Loop& loop, Socket socket, Response response)
      : PeerConnection(loop, std::move(socket)), response_(std::move(response)) {}

  void accept(const http::request<http::empty_body>& handshake) {
    set_busy(true);
    stream_.read_message_max(kMaxMessageBytes);
    stream_.auto_fragment(false);
    stream_.control_callback([this](websocket::frame_type, boost::beast::string_view) { note_sign_of_life(); });
    stream_.set_option(websocket::stream_base::decorator([this](websocket::response_type& reply) {
      reply.set(http::field::server, "fluister");
      for (const auto& [name, value] : response_.headers) reply.insert(name, value);
    }));
    stream_.async_accept(handshake, [this, self = shared_from_this()](ErrorCode error) {
      if (error) return close();
      converse(std::move(response_.conversation));
      read_next();
    });
  }

 private:
  std::chrono::duration<double> input_timeout() const override {
    return is_closing_ ? kCloseTimeout : message_.share ? Connection::input_timeout() : response_.max_silence;
  }

  // The conversation ends, and the close frame says why.
  void time_out() override {
    if (is_closing_ || reason_.code != websocket::close_code::normal) return close();
    reason_ = {websocket::close_code::policy_error, "The client was silent or too slow."};
    input_time_ = SteadyClock::now();
    end_input();
  }

  // Within a message, only its own bytes count.
  void note_sign_of_life() {
    if (!is_closing_ && !message_.share) input_time_ = SteadyClock::now();
  }

  void read_next() override {
    stream_.async_read_some(piece_, kMaxPieceBytes,
                            [this, self = shared_from_this()](ErrorCode error, std::size_t) { take_piece(error); });
  }

  void take_piece(ErrorCode error) try {
    if (is_closing_) return;
    if (error) return close();
    note_sign_of_life();
    if (!message_.share) message_.share = std::make_unique<Budget::Share>(loop_.options.memory);
    message_.share->grow(piece_.size());
    count_input(piece_.size());
    message_.bytes += boost::beast::buffers_to_string(piece_.data());
    piece_.clear();
    if (!stream_.is_message_done()) return read_next();
    message_.is_text = stream_.got_text();
    input_time_ = SteadyClock::now();
    deliver(std::exchange(message_, {}));
  } catch (const Refusal&) {
    message_ = {};
    reason_ = websocket::close_code::try_again_later;
    end_input();
  }

  void write_message(std::string bytes, Done done) override {
    sent_ = std::move(bytes);
    output_time_ = SteadyClock::now();
    stream_.async_write(asio::buffer(sent_),
                        [this, self = shared_from_this(), done = std::move(done)](ErrorCode error, std::size_t) {
                          output_time_.reset();
                          if (error) close();
                          done();
                        });
  }

  void finish() override {
    stream_.async_close(reason_, [this, self = shared_from_this()](ErrorCode) { close(); });
  }

  Response response_;
  websocket::stream<Socket&, /*deflateSupported=*/false> stream_{socket_};
  boost::beast::flat_buffer piece_;
  Message message_;  // It has a share from its first piece on.
  std::string sent_;
  websocket::close_reason reason_ = websocket::close_code::normal;
};

}  // namespace

void serve_websocket(Loop& loop, Socket socket, const http::request<http::empty_body>& handshake, Response response) {
  std::make_shared<WebSocketConnection>(loop, std::move(socket), std::move(response))->accept(handshake);
}

}  // namespace fluister::server
