#include "server/network/peer_connection.h"

#include <boost/asio/post.hpp>

namespace fluister::server {
namespace {

constexpr std::size_t kFullInboxBytes = 1 << 17;

std::size_t size_in_inbox(const Message& message) { return sizeof(Message) + message.bytes.size(); }

// Its worker starts only with the first bytes.
class TcpConnection final : public PeerConnection {
 public:
  using PeerConnection::PeerConnection;

  void read_next() override {
    read([this](std::string_view bytes) {
      if (has_finished_) return close_gently();
      if (bytes.empty()) return end_input();
      if (!std::exchange(has_started_, true)) converse(loop_.handlers.tcp);
      deliver({std::string(bytes)});
    });
  }

 private:
  void write_message(std::string bytes, Done done) override { write(std::move(bytes), std::move(done)); }

  void finish() override {
    has_finished_ = true;
    ErrorCode ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    if (resume_reading()) close_gently();
  }

  bool has_started_ = false;
  bool has_finished_ = false;
};

}  // namespace

void serve_tcp(Loop& loop, Socket socket) { std::make_shared<TcpConnection>(loop, std::move(socket))->read_next(); }

void PeerConnection::converse(Conversation conversation) {
  set_busy(true);
  run_worker([this, talk = std::move(conversation)] { talk(*this); },
             [this] {
               set_busy(false);
               is_closing_ = true;
               input_time_ = SteadyClock::now();
               finish();
             });
}

void PeerConnection::deliver(Message message) {
  std::unique_lock lock(mutex_);
  inbox_bytes_ += size_in_inbox(message);
  inbox_.push_back(std::move(message));
  const bool is_full = is_paused_ = inbox_bytes_ >= kFullInboxBytes;
  lock.unlock();
  changed_.notify_one();
  if (!is_full) read_next();
}

void PeerConnection::end_input() {
  const std::lock_guard lock(mutex_);
  has_input_ended_ = is_paused_ = true;
  changed_.notify_one();
}

bool PeerConnection::resume_reading() {
  const std::lock_guard lock(mutex_);
  return std::exchange(is_paused_, false);
}

bool PeerConnection::waits_for_input() {
  const std::lock_guard lock(mutex_);
  return inbox_.empty() && !is_working_;
}

void PeerConnection::close() {
  const std::lock_guard lock(mutex_);
  Connection::close();
  changed_.notify_one();
}

std::optional<Message> PeerConnection::receive(std::chrono::milliseconds longest_wait) {
  std::unique_lock lock(mutex_);
  if (longest_wait.count() > 0) is_working_ = false;
  changed_.wait_for(lock, longest_wait, [this] { return !inbox_.empty() || has_input_ended_ || !is_open(); });
  if (!is_open() || (inbox_.empty() && has_input_ended_)) throw client_left();
  if (inbox_.empty()) return std::nullopt;
  is_working_ = true;
  Message message = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_bytes_ -= size_in_inbox(message);
  if (is_paused_ && !has_input_ended_ && inbox_bytes_ < kFullInboxBytes / 2) {
    is_paused_ = false;
    // This runs before the handler that follows the worker's end, which keeps the object alive.
    asio::post(loop_.io, [this] { read_next(); });
  }
  return message;
}

void PeerConnection::send(std::string bytes) {
  await([&](Done done) { write_message(std::move(bytes), std::move(done)); });
}

}  // namespace fluister::server
