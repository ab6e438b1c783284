#include "server/network/connection.h"

#include <boost/asio/post.hpp>
#include <future>

namespace fluister::server {
namespace {

// Also for a write, because Windows reports one only when all of it is done.
constexpr std::size_t kMaxPieceSize = 1 << 16;

SteadyClock::duration ticks(std::chrono::duration<double> seconds) {
  return std::chrono::duration_cast<SteadyClock::duration>(seconds);
}

}  // namespace

Connection::Connection(Loop& loop, Socket socket) : loop_(loop), socket_(std::move(socket)) {
  loop_.open.insert(this);
  ++loop_.alive;
}

Connection::~Connection() {
  set_busy(false);
  loop_.open.erase(this);
  --loop_.alive;
}

void Connection::close() {
  loop_.open.erase(this);
  departure_.request();
  ErrorCode ignored;
  socket_.cancel(ignored);  // Under Wine, closing alone leaves a write pending.
  socket_.close(ignored);
}

void Connection::set_busy(bool is_busy) {
  if (std::exchange(is_busy_, is_busy) != is_busy) loop_.busy += is_busy ? 1 : -1;
}

void Connection::move_on(SteadyClock::time_point& time, std::size_t bytes) const {
  const std::chrono::duration<double> earned(static_cast<double>(bytes) / kMinBytesPerSecond);
  time = std::min(time + ticks(earned), SteadyClock::now() + ticks(2 * loop_.options.client_timeout));
}

void Connection::count_input(std::size_t bytes) {
  last_input_ = SteadyClock::now();
  move_on(input_time_, bytes);
}

std::optional<SteadyClock::time_point> Connection::slow_since() {
  return output_time_ || !(is_closing_ || waits_for_input()) ? output_time_ : std::min(input_time_, last_input_);
}

void Connection::check_pace() {
  const SteadyClock::time_point now = SteadyClock::now();
  if (!is_closing_ && !waits_for_input()) input_time_ = std::max(input_time_, now);
  if (output_time_ && now - *output_time_ > loop_.options.client_timeout) return close();
  if (now - input_time_ > input_timeout()) time_out();
}

void Connection::read(std::function<void(std::string_view)> on_bytes) {
  input_.resize(read_size_);
  socket_.async_read_some(asio::buffer(input_), [this, self = shared_from_this(), on_bytes = std::move(on_bytes)](
                                                    ErrorCode error, std::size_t count) {
    if (!is_open() || (error && error != asio::error::eof)) return close();
    if (count == read_size_) read_size_ = std::min(4 * read_size_, kMaxPieceSize);
    count_input(count);
    // `on_bytes` may start the next read, which reuses the buffer.
    on_bytes(input_.substr(0, count));
  });
}

void Connection::write(std::string bytes, Done done) {
  output_ = std::move(bytes);
  output_time_ = SteadyClock::now();
  write_rest(0, std::move(done));
}

void Connection::write_rest(std::size_t offset, Done done) {
  socket_.async_write_some(
      asio::buffer(asio::buffer(output_) + offset, kMaxPieceSize),
      [this, self = shared_from_this(), offset, done = std::move(done)](ErrorCode error, std::size_t count) {
        if (error) close();
        if (output_time_) move_on(*output_time_, count);
        if (!error && offset + count < output_.size()) return write_rest(offset + count, done);
        output_time_.reset();
        std::string().swap(output_);
        done();
      });
}

void Connection::close_gently() {
  set_busy(false);
  is_closing_ = true;
  input_time_ = SteadyClock::now();
  ErrorCode ignored;
  socket_.shutdown(Socket::shutdown_send, ignored);
  discard(loop_.options.max_discarded_bytes);
}

void Connection::discard(std::uint64_t most_bytes) {
  read([this, most_bytes](std::string_view bytes) {
    bytes.empty() || bytes.size() > most_bytes ? close() : discard(most_bytes - bytes.size());
  });
}

// A pool would save little, and each of its threads' allocator arenas would fill up over thousands of requests.
void Connection::run_worker(std::function<void()> work, Done done) {
  worker_ = std::thread([this, self = shared_from_this(), work = std::move(work), done = std::move(done)]() mutable {
    bool has_failed = false;
    try {
      std::exchange(work, {})();
    } catch (...) {
      has_failed = true;
    }
    asio::post(loop_.io, [this, has_failed, owner = std::move(self), next = std::move(done)] {
      worker_.join();
      has_failed || !is_open() ? close() : next();
    });
  });
}

void Connection::await(const std::function<void(Done)>& start) {
  // If the operation is dropped, the promise breaks, which also ends the wait.
  auto promise = std::make_shared<std::promise<void>>();
  const std::future<void> end = promise->get_future();
  asio::post(loop_.io, [this, &start, owned = std::move(promise)] {
    if (is_open()) start([owned] { owned->set_value(); });
  });
  end.wait();
  if (!is_open()) throw client_left();
}

}  // namespace fluister::server
