#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fluister/convert.h"
#include "fluister/model.h"
#include "fluister/output.h"
#include "fluister/transcribe_options.h"
#include "live/session.h"
#include "server/settings.h"

namespace fluister::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitIncomplete = 3;

// By its id, so that a folder that happens to be called "small" is not taken for it.
inline constexpr const char* kDefaultModel = "openai/whisper-small";

enum class Destination { none, folder, standard_output };

struct TranscribeCommand {
  std::vector<std::string> inputs;       // Files and folders.
  std::string input_list;                // A file that names more, or empty.
  std::vector<std::string> named_files;  // By any flag, such as a prompt's. No output may replace them.
  AudioOptions audio;
  bool all_tracks = false;
  bool split_channels = false;
  std::string model = kDefaultModel;
  ModelOptions model_options;
  TranscribeOptions options;
  Destination destination = Destination::none;
  std::filesystem::path folder = ".";
  bool beside_input = false;  // Then `folder` is empty, and each stem is a path.
  std::vector<OutputFormat> formats;
  SubtitleOptions subtitles;
  bool skip_existing = false;
  bool resume = false;
  bool overwrite = false;
  std::string settings;  // The flags that can change the text, with their values.
  std::string status;    // A file, "-" or empty.
  bool timings = false;
  bool verbose = false;
};

struct LiveCommand {
  std::string model = kDefaultModel;
  ModelOptions model_options;
  TranscribeOptions options;
  LiveOptions live;
  live::Input input;
  bool json = false;
};

struct MicrophonesCommand {};

struct ServeCommand {
  std::string model = kDefaultModel;
  server::Settings settings;
  bool opens_browser = false;
};

struct BenchCommand {
  std::string model = kDefaultModel;
  ModelOptions model_options;
  bool json = false;
  bool verbose = false;
};

// The devices that a command is about.
struct DeviceChoice {
  DeviceOptions options;           // Without the name.
  std::vector<std::string> names;  // Empty: each that can be started, but the reference device.
};

struct DevicesCommand {
  bool json = false;
  DeviceOptions options;
};

struct VerifyCommand {
  DeviceChoice devices;
  std::optional<std::string> model;
  bool only_small_shapes = false;
  bool json = false;
};

struct BenchOpCommand {
  DeviceChoice devices;
  std::string op;  // Empty: all.
  bool json = false;
  bool verbose = false;
};

struct ListCommand {};

struct PullCommand {
  std::vector<std::string> models;
};

// `models pull --prepare`.
struct PrepareCommand {
  std::vector<std::string> models;
  ModelOptions model_options;
  std::filesystem::path folder = ".";
};

struct RemoveCommand {
  std::vector<std::string> models;
};

struct ConvertCommand {
  std::string model;
  ConvertTarget target = ConvertTarget::ggml_f16;
  std::filesystem::path output;
  bool overwrite = false;
};

// Help, or the version.
struct PrintCommand {
  std::string text;
};

using Command = std::variant<TranscribeCommand, LiveCommand, MicrophonesCommand, ServeCommand, BenchCommand,
                             BenchOpCommand, DevicesCommand, VerifyCommand, ListCommand, PullCommand, PrepareCommand,
                             RemoveCommand, ConvertCommand, PrintCommand>;

class Console;

// A failure that ends the command is thrown. One that it continues past is reported with Console::error().
void run(const TranscribeCommand& command, Console& console);
void run(const LiveCommand& command, Console& console);
void run(const MicrophonesCommand& command, Console& console);
void run(const ServeCommand& command, Console& console);
void run(const BenchCommand& command, Console& console);
void run(const BenchOpCommand& command, Console& console);
void run(const DevicesCommand& command, Console& console);
void run(const VerifyCommand& command, Console& console);
void run(const ListCommand& command, Console& console);
void run(const PullCommand& command, Console& console);
void run(const PrepareCommand& command, Console& console);
void run(const RemoveCommand& command, Console& console);
void run(const ConvertCommand& command, Console& console);

}  // namespace fluister::cli
