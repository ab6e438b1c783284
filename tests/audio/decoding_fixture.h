#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "audio/run_command.h"
#include "audio/signals.h"
#include "base/files.h"
#include "fluister/audio.h"
#include "support/temporary_folder.h"

namespace fluister {

// Runs a test inside an empty folder, collects warnings, and checks that FFmpeg printed nothing.
class DecodingFixture : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::current_path(folder.path());
    testing::internal::CaptureStderr();
  }
  void TearDown() override {
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    std::filesystem::current_path(previous_folder_);
  }

  std::vector<float> decode(const std::filesystem::path& path) { return read_all(*open_audio(path, options)); }

  struct Decoded {
    std::vector<float> samples;
    std::vector<TimeRange> lost;
    double seconds() const { return static_cast<double>(samples.size()) / kSampleRate; }
  };

  // Afterwards `warnings` has only those of this file.
  Decoded decode_file(const std::filesystem::path& path) {
    warnings.clear();
    const auto source = open_audio(path, options);
    std::vector<float> samples = read_all(*source);
    return {std::move(samples), source->lost_spans()};
  }
  Decoded decode_bytes(const std::string& name, const std::string& bytes) {
    return decode_file(folder.write(name, bytes));
  }

  // Runs the ffmpeg program, and returns the bytes of its `output`.
  static std::string ffmpeg(const std::string& arguments, const std::string& output) {
    EXPECT_EQ(run_command("ffmpeg -nostdin -v error -y " + arguments + " " + output), 0) << arguments;
    return read_file(output, 1 << 26);
  }

  TemporaryFolder folder;
  std::vector<std::string> warnings;
  Cancellation cancellation;
  AudioOptions options = {.on_warning = [this](std::string_view warning) { warnings.emplace_back(warning); },
                          .cancellation = &cancellation};

 private:
  std::filesystem::path previous_folder_ = std::filesystem::current_path();
};

inline double seconds_of(const std::vector<float>& samples) {
  return static_cast<double>(samples.size()) / kSampleRate;
}

}  // namespace fluister
