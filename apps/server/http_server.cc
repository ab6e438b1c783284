#include "server/http_server.h"

#include <string>

namespace fluister::server {
namespace {

// Wraps a stream so that, after the upgrade to a WebSocket, each read returns all the bytes that were asked for.
class WholeReads final : public httplib::Stream {
 public:
  explicit WholeReads(httplib::Stream& inner) : inner_(inner) {}

  ssize_t read(char* bytes, std::size_t size) override {
    ssize_t count = 0;
    std::size_t filled = 0;
    do {
      count = inner_.read(bytes + filled, size - filled);
      if (count > 0) filled += count;
    } while (is_websocket && count > 0 && filled < size);
    error_ = inner_.get_error();
    return count > 0 ? static_cast<ssize_t>(filled) : count;
  }

  ssize_t write(const char* bytes, std::size_t size) override { return inner_.write(bytes, size); }
  bool is_readable() const override { return inner_.is_readable(); }
  bool wait_readable() const override { return inner_.wait_readable(); }
  bool wait_writable() const override { return inner_.wait_writable(); }
  bool is_peer_alive() const override { return inner_.is_peer_alive(); }
  void get_remote_ip_and_port(std::string& ip, int& port) const override { inner_.get_remote_ip_and_port(ip, port); }
  void get_local_ip_and_port(std::string& ip, int& port) const override { inner_.get_local_ip_and_port(ip, port); }
  socket_t socket() const override { return inner_.socket(); }
  time_t duration() const override { return inner_.duration(); }
  void set_read_timeout(time_t seconds, time_t microseconds) override {
    inner_.set_read_timeout(seconds, microseconds);
  }

  bool is_websocket = false;

 private:
  httplib::Stream& inner_;
};

struct Endpoint {
  std::string address;
  int port = 0;
};

thread_local socket_t served_connection = INVALID_SOCKET;

}  // namespace

socket_t current_connection() { return served_connection; }

void hang_up(socket_t connection) { httplib::detail::shutdown_socket(connection); }

bool HttpServer::process_and_close_socket(socket_t socket) {
  served_connection = socket;
  const auto answer = [this](httplib::Stream& inner, bool is_last, bool& is_closed) {
    WholeReads stream(inner);
    Endpoint remote;
    Endpoint local;
    stream.get_remote_ip_and_port(remote.address, remote.port);
    stream.get_local_ip_and_port(local.address, local.port);
    return process_request(stream, remote.address, remote.port, local.address, local.port, is_last, is_closed, nullptr,
                           &stream.is_websocket);
  };
  const bool went_well = httplib::detail::process_server_socket(
      svr_sock_, socket, keep_alive_max_count_, keep_alive_timeout_sec_, read_timeout_sec_, read_timeout_usec_,
      write_timeout_sec_, write_timeout_usec_, answer);
  httplib::detail::shutdown_socket(socket);
  httplib::detail::close_socket(socket);
  return went_well;
}

}  // namespace fluister::server
