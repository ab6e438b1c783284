#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <limits>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "cli/shell.h"
#include "fluister/audio.h"
#include "support/temporary_folder.h"

namespace fluister {

// Runs commands in a folder that holds nothing but word.opus, in which someone says "Yes."
class CommandLine : public testing::Test {
 protected:
  CommandLine() { folder.write("word.opus", clip("word.opus")); }

  Outcome run(const std::string& command) const { return Shell(folder.path(), prelude + command).finish(); }

  static std::string clip(const std::string& name) {
    return read_file(FLUISTER_SOURCE_DIR "/tests/data/" + name, 1 << 20);
  }

  std::string contents(const std::string& name) const { return read_file(folder / name, 1 << 20); }

  // Returns the names in a folder, except the hidden records of outputs.
  std::set<std::string> files_in(const std::string& name) const {
    std::set<std::string> names;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder / name)) {
      if (path.extension() != ".fluister") names.insert(path.filename().string());
    }
    return names;
  }

  TemporaryFolder folder;
  std::string prelude;  // Shell code that runs before each command.
};

// A command with the fastest settings.
inline const std::string kQuick = "fluister -m tiny -l en --beam-size 1 --temperature-increment 0 ";

// A prefix that makes file permissions apply to a command even when it runs as root.
inline const std::string kBoundByPermissions =
    "$([ $(id -u) != 0 ] || echo setpriv --bounding-set -dac_override,-dac_read_search) ";

// Returns a WAV file of 32-bit floats at kSampleRate. Its header has the unknown sizes of a WAV written to a pipe.
inline std::string float_wav(const std::vector<float>& samples) {
  using namespace std::string_literals;
  return "RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0\3\0\1\0\x80\x3e\0\0\0\xfa\0\0\4\0\x20\0"
         "data\xff\xff\xff\xff"s +
         std::string(reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(float));
}

// A test clip, cut or padded with silence.
inline std::vector<float> samples_of(const std::string& clip, int seconds) {
  std::vector<float> samples(seconds * kSampleRate);
  open_audio(FLUISTER_SOURCE_DIR "/tests/data/" + clip)->read(samples);
  return samples;
}

// Two sentences of list.opus, counted from 0, which take 4 s each: "Number one is a picture of the garden", and so on.
inline std::vector<float> two_sentences(int first) {
  std::vector<float> samples = samples_of("list.opus", 4 * first + 8);
  samples.erase(samples.begin(), samples.end() - 8 * kSampleRate);
  return samples;
}

// Returns a WAV file with `samples`, a long silence, and then a NaN, which ends the run with an error and a partial
// file.
inline std::string wav_that_breaks_after(std::vector<float> samples) {
  samples.resize(45 * kSampleRate);
  samples.push_back(std::numeric_limits<float>::quiet_NaN());
  return float_wav(samples);
}

// Returns a WAV file that opens normally, but has a NaN after 70 s of list.opus.
inline std::string wav_that_breaks_late() {
  std::vector<float> samples = samples_of("list.opus", 75);
  samples[70 * kSampleRate] = std::numeric_limits<float>::quiet_NaN();
  return float_wav(samples);
}

inline int count_of(const std::string& part, const std::string& text) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace fluister
