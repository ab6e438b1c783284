#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "progress.h"

namespace fluister::cli {

// Standard output and standard error. Messages are single lines without control characters.
// Other threads may only note() and warn(), and only the main thread's blocked write is sure to be ended by a signal.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // Silences notes and progress. Call before either.
  void be_quiet() { quiet_ = true; }

  // Writes to standard output. The first failure is reported as an error, and later text is dropped.
  void print(std::string_view text);
  bool output_failed() const { return output_failed_; }

  // Writes a line to standard output, a terminal, which the next text or end() erases.
  void print_passing(std::string_view line);

  // Writes lines that the user asked for to standard error, as they are, even when quiet.
  void print_aside(std::string_view text);

  void note(std::string_view message);
  void warn(std::string_view message);
  void error(std::string_view message);
  bool had_error() const { return had_error_; }
  // That a transcript lacks sound which could not be read. It changes the exit code.
  void mark_incomplete() { had_incomplete_ = true; }
  bool had_incomplete() const { return had_incomplete_; }

  // On a terminal, one line that is redrawn even while nothing advances. Elsewhere, a line now and then.
  void begin(Progress progress);
  void advance(double done);
  void end();

 private:
  void write_message(std::string_view prefix, std::string_view message);
  void erase_progress();
  void keep_redrawing();

  bool quiet_ = false;
  bool output_failed_ = false;
  bool had_error_ = false;
  bool had_incomplete_ = false;
  Clock::time_point next_plain_line_;
  std::thread redrawer_;

  std::mutex mutex_;  // Guards the streams and what follows.
  std::condition_variable closing_changed_;
  std::optional<Progress> progress_;
  bool progress_drawn_ = false;
  bool passing_drawn_ = false;
  bool closing_ = false;
};

}  // namespace fluister::cli
