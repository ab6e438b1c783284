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

// The default model is named by its Hugging Face id, so that a local folder called "small" is not mistaken for it.
inline constexpr const char* kDefaultModel = "openai/whisper-small";

enum class Destination { none, folder, standard_output };

// A sample of a known person's voice.
struct VoiceSample {
  std::string name;
  std::filesystem::path path;
};

struct TranscribeCommand {
  std::vector<std::string> inputs;  // Files and folders.
  std::string input_list;           // The file given to --files-from, or empty.
  // The files that flags name, such as --prompt-file. No output may replace them.
  std::vector<std::string> named_files;
  AudioOptions audio;
  bool all_tracks = false;
  bool split_channels = false;
  std::string model = kDefaultModel;
  ModelOptions model_options;
  TranscribeOptions options;  // Without the speaker model and the voices, which are loaded later.
  bool converts = false;      // Whether the inputs are JSON transcripts instead of recordings.
  bool diarizes = false;
  std::filesystem::path speaker_model;  // Empty: the published embedding model.
  std::vector<VoiceSample> voices;
  Destination destination = Destination::none;
  std::filesystem::path folder = ".";
  // Set if -o names a file. It is that file's name without its extension, and `folder` is the file's folder.
  std::filesystem::path output_stem;
  bool beside_input = false;  // If set, `folder` is empty and each input's stem is a full path.
  std::vector<OutputFormat> formats;
  SubtitleOptions subtitles;
  bool skip_existing = false;
  bool resume = false;
  bool overwrite = false;
  std::string settings;  // The flags that can change the text, with their values.
  std::string status;    // The value of --status: a file, "-" or empty.
  bool timings = false;
  bool verbose = false;
};

struct LiveCommand {
  std::string model = kDefaultModel;
  ModelOptions model_options;
  TranscribeOptions options;
  LiveOptions live;
  live::Input input;
  std::vector<std::filesystem::path> outputs;  // The extension of each is its format.
  SubtitleOptions subtitles;
  std::filesystem::path audio_output;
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
  bool has_random_weights = false;  // `model` is then only the name of a shape.
  ModelOptions model_options;
  bool json = false;
  bool verbose = false;
};

// The devices that `verify` or `bench op` runs on.
struct DeviceChoice {
  DeviceOptions options;           // Its `name` is ignored.
  std::vector<std::string> names;  // If empty, every device that starts, except the reference device.
};

struct DevicesCommand {
  std::string model = kDefaultModel;  // The automatic choice of device depends on the model.
  bool json = false;
  bool verbose = false;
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
  std::string op;  // If empty, every op is timed.
  bool json = false;
  bool verbose = false;
};

struct ReportCommand {
  DeviceChoice devices;
  std::optional<std::string> model;
  std::filesystem::path output = "fluister-report.txt";
  double seconds = 280;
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

// Prints the help or the version.
struct PrintCommand {
  std::string text;
  bool is_usage_error = false;  // Print to standard error, and exit with kExitUsage.
};

using Command = std::variant<TranscribeCommand, LiveCommand, MicrophonesCommand, ServeCommand, BenchCommand,
                             BenchOpCommand, DevicesCommand, VerifyCommand, ReportCommand, ListCommand, PullCommand,
                             PrepareCommand, RemoveCommand, ConvertCommand, PrintCommand>;

class Console;

// Each of these throws a failure that ends the command. A failure after which the command continues is reported with
// Console::error().
void run(const TranscribeCommand& command, Console& console);
void run(const LiveCommand& command, Console& console);
void run(const MicrophonesCommand& command, Console& console);
void run(const ServeCommand& command, Console& console);
void run(const BenchCommand& command, Console& console);
void run(const BenchOpCommand& command, Console& console);
void run(const DevicesCommand& command, Console& console);
void run(const VerifyCommand& command, Console& console);
void run(const ReportCommand& command, Console& console);
void run(const ListCommand& command, Console& console);
void run(const PullCommand& command, Console& console);
void run(const PrepareCommand& command, Console& console);
void run(const RemoveCommand& command, Console& console);
void run(const ConvertCommand& command, Console& console);

}  // namespace fluister::cli
