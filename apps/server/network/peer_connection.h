#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "server/network/connection.h"

namespace fluister::server {

// A connection whose worker runs a Conversation. The network's thread puts what arrives in an inbox, from which the
// worker takes it. While the inbox is full, nothing is read, which slows the client down.
class PeerConnection : public Connection, public Peer {
 public:
  using Connection::Connection;

  std::optional<Message> receive(std::chrono::milliseconds longest_wait) override;
  void send(std::string bytes) override;
  const Cancellation& departure() const override { return departure_; }
  void close() override;

 protected:
  // Reads until it can call deliver() or end_input().
  virtual void read_next() = 0;
  virtual void write_message(std::string bytes, Done done) = 0;
  // Is called when the conversation has ended. A read is then pending, unless resume_reading() returns true.
  virtual void finish() = 0;

  void converse(Conversation conversation);
  void deliver(Message message);
  // The worker still gets what is in the inbox, and can still send.
  void end_input();
  // Returns whether reading had stopped, because the inbox was full or the input had ended.
  bool resume_reading();
  bool waits_for_input() override;

 private:
  std::mutex mutex_;  // Guards the members below.
  std::condition_variable changed_;
  std::deque<Message> inbox_;
  std::size_t inbox_bytes_ = 0;
  bool is_paused_ = false;
  bool has_input_ended_ = false;
  bool is_working_ = false;  // Whether the worker has taken a message since it last had to wait.
};

}  // namespace fluister::server
