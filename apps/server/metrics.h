#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "server/server.h"

namespace fluister::server {

class Metrics {
 public:
  // `route` must come from a fixed set, so that clients cannot make the table grow.
  void count_reply(const std::string& route, int status);
  void count_audio(double seconds);
  void count_transcription(double seconds_taken);

  // In Prometheus's text format.
  std::string format(const NamedModel& model, int running) const;

 private:
  static constexpr std::array kBounds = {0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0};

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, int>, std::int64_t> replies_;
  double audio_seconds_ = 0;
  double seconds_taken_ = 0;
  std::int64_t transcriptions_ = 0;
  std::array<std::int64_t, kBounds.size()> within_bound_{};
};

}  // namespace fluister::server
