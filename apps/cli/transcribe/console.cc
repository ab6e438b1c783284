#include "transcribe/console.h"

#include <fmt/core.h>

#include <tuple>
#include <utility>

#include "fluister/output.h"
#include "this_process.h"

namespace fluister::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(200);
constexpr std::chrono::seconds kFirstPlainLine(1);
constexpr std::chrono::seconds kPlainLineInterval(10);

constexpr std::string_view kEraseLine = "\r\033[K";

// A failure is ignored, because there is nowhere left to report it.
void write_stderr(std::string_view text) { std::ignore = write_all(Stream::error, text); }

}  // namespace

Console::~Console() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    erase_progress();
  }
  closing_changed_.notify_all();
  if (redrawer_.joinable()) redrawer_.join();
}

void Console::print(std::string_view text) {
  if (output_failed_ || text.empty()) return;
  std::unique_lock lock(mutex_);
  erase_progress();
  const std::error_code failure = write_all(Stream::output, text);
  lock.unlock();
  output_failed_ = static_cast<bool>(failure);
  if (failure) error(fmt::format("Cannot write to standard output: {}.", failure.message()));
}

void Console::print_transient(std::string_view line) {
  print(without_wrapping(line));
  const std::lock_guard lock(mutex_);
  transient_drawn_ = true;
}

void Console::print_to_stderr(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  write_stderr(text);
}

void Console::note(std::string_view message) {
  if (!quiet_) write_message("", message);
}

void Console::warn(std::string_view message) { write_message("fluister: warning: ", message); }

void Console::error(std::string_view message) {
  had_error_ = true;
  write_message("fluister: error: ", message);
}

void Console::begin(Progress progress) {
  if (quiet_) return;
  const std::lock_guard lock(mutex_);
  next_plain_line_ = Clock::now() + kFirstPlainLine;
  progress_ = std::move(progress);
  if (!redrawer_.joinable() && can_redraw(Stream::error)) redrawer_ = std::thread([this] { keep_redrawing(); });
}

void Console::advance(double done) {
  const std::lock_guard lock(mutex_);
  if (!progress_ || done == progress_->done) return;
  progress_->done = done;
  progress_->updated = Clock::now();
  if (redrawer_.joinable() || progress_->updated < next_plain_line_) return;
  next_plain_line_ = progress_->updated + kPlainLineInterval;
  write_stderr(plain_line(describe(*progress_, progress_->updated)) + '\n');
}

void Console::end() {
  const std::lock_guard lock(mutex_);
  progress_.reset();
  erase_progress();
}

void Console::write_message(std::string_view prefix, std::string_view message) {
  print_to_stderr(fmt::format("{}{}\n", prefix, plain_line(message)));
}

void Console::erase_progress() {
  if (std::exchange(progress_drawn_, false)) write_stderr(kEraseLine);
  if (std::exchange(transient_drawn_, false)) std::ignore = write_all(Stream::output, kEraseLine);
}

void Console::keep_redrawing() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    if (progress_) {
      const std::string line = plain_line(describe(*progress_, Clock::now()));
      write_stderr(fmt::format("{}{}", kEraseLine, without_wrapping(line)));
      progress_drawn_ = true;
    }
    closing_changed_.wait_for(lock, kRedrawInterval);
  }
}

}  // namespace fluister::cli
