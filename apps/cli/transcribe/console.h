#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "progress.h"

namespace fluister::cli {

// Owns standard output and standard error. Each message is one line without control characters.
//
// On a terminal, a background thread redraws the progress line five times a second, so that the elapsed time moves even
// while no work finishes. One mutex serializes all writes, and each write first erases the progress line.
//
// Threads other than the main thread may call only note() and warn(). If a write blocks, for example on a full pipe, a
// signal is guaranteed to interrupt it only on the main thread.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // Suppresses notes and progress. Call it before any of those is shown.
  void be_quiet() { quiet_ = true; }
  bool is_quiet() const { return quiet_; }

  // Writes to standard output. The first failure is reported as an error, and later text is dropped.
  void print(std::string_view text);
  bool output_failed() const { return output_failed_; }

  // Writes a temporary line to standard output, which must be a terminal. The next output or end() erases the line.
  void print_transient(std::string_view line);

  // Writes text to standard error unchanged, even in quiet mode.
  void print_to_stderr(std::string_view text);

  void note(std::string_view message);
  void warn(std::string_view message);
  void error(std::string_view message);
  bool had_error() const { return had_error_; }
  // Records that part of an input's audio could not be read, which changes the exit code.
  void mark_incomplete() { had_incomplete_ = true; }
  bool had_incomplete() const { return had_incomplete_; }

  // These show the progress of one activity. A terminal gets one line that is redrawn. A file or pipe gets a new line
  // every ten seconds.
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

  std::mutex mutex_;  // Guards both streams and the members below.
  std::condition_variable closing_changed_;
  std::optional<Progress> progress_;
  bool progress_drawn_ = false;
  bool transient_drawn_ = false;
  bool closing_ = false;
};

}  // namespace fluister::cli
