#include "commands/service_arguments.h"

#include <fmt/ranges.h>

#include "desktop.h"
#include "flag_values.h"
#include "shared_flags.h"

namespace fluister::cli {
namespace {

constexpr Help kLiveHelp = {.usage = R"(Usage: fluister live [FLAGS] [-]

Transcribes a microphone while you speak, until you press Ctrl-C. With -, it reads raw PCM from
standard input instead: 16 kHz, mono, 16-bit, little-endian.
)",
                            .examples = R"(  fluister live -m base -l en
  ffmpeg -i URL -f s16le -ar 16000 -ac 1 - | fluister live -
)",
                            .common_flags =
                                "--model --language --task --prompt --list-microphones --microphone --pause --output "
                                "--save-audio --json --quiet"};

constexpr Help kServeHelp = {
    .usage = R"(Usage: fluister serve [FLAGS]

Serves a web page, and the APIs of OpenAI, whisper.cpp, whisper-asr-webservice and Home Assistant.
After Ctrl-C or SIGTERM, the server finishes the requests that are running and then exits.
)",
    .examples = R"(  fluister serve --open
  fluister serve -m turbo --host 0.0.0.0 --api-key SECRET
  fluister serve -m base --host 0.0.0.0 --wyoming-port 10300
)",
    .common_flags = "--model --language --open --host --port --wyoming-port --api-key --device --threads --quiet"};

void add_speech_flags(Parser& parser, const char* heading, TranscribeOptions& options) {
  parser.start_group(heading);
  add_basic_decoding_flags(parser, options);
  add_prompt_flags(parser, options);
}

void add_access_flags(Parser& parser, server::Settings& settings) {
  parser.start_group("Access");
  parser.add("--host", "ADDRESS", "Address to listen on; 0.0.0.0 accepts other machines [127.0.0.1]", settings.host,
             some_text);
  parser.add("--port", "N", "Port to listen on; 0 picks a free port [8080]", settings.port, parse_integer);
  parser.add("--wyoming-port", "N", "Also serve Home Assistant's Wyoming protocol, on this port [none]",
             settings.wyoming_port, parse_integer);
  parser.add("--api-key", "KEY", "Key that clients must send [FLUISTER_API_KEY, or none]", settings.api_key, some_text);
  parser.add("--allow-origin", "ORIGIN",
             "Allow requests from this site or proxy, such as https://a.example, or * for all; may be repeated",
             [&](const std::string& origin) { settings.allowed_origins.push_back(some_text(origin)); });
  parser.add("--model-dir", "DIR", "Folder of models that clients may request, or load with /load [none]",
             settings.model_folder, some_text);

  parser.start_group("Limits");
  parser.add("--max-upload", "SIZE", "Largest file to accept [2G]", settings.max_upload, parse_size);
  parser.add("--max-duration", "TIME", "Longest audio to accept, in seconds or as 1:30:00 [6:00:00]",
             settings.max_seconds, parse_time);
  parser.add("--max-requests", "N", "Most concurrent transcriptions; further ones get HTTP 429 [32]",
             settings.max_requests, parse_integer);
  parser.add("--client-timeout", "SECONDS", "How far a client may fall behind 500 bytes a second [20]",
             settings.client_timeout, parse_number);
  parser.add("--tmp-dir", "DIR", "Folder that holds uploads while they are transcribed [the system's temporary folder]",
             settings.temporary_folder, some_text);
}

}  // namespace

Command parse_live(const Words& arguments, bool& quiet) {
  LiveCommand command = {.model_options = {.tests_devices_early = true}};
  bool lists = false;
  Parser parser("fluister live", kLiveHelp, quiet);
  parser.add_switch("--json", "Print a line of JSON for each update", [&] { command.json = true; });
  parser.add_switch("--list-microphones", "List the microphones with their numbers", [&] { lists = true; });
  parser.add("--microphone", "N", "Number of the microphone to use [the system's default]", command.input.microphone,
             parse_index);
  parser.add("-o,--output", "FILE", "Also save the transcript, in the format of the file's extension; may be repeated",
             [&](const std::string& path) {
               format_of(path);
               command.outputs.emplace_back(path);
             });
  parser.add_switch("--paragraphs", "Write txt as a document, with a title and paragraphs",
                    [&] { command.subtitles.paragraphs = true; });
  parser.add("--save-audio", "FILE", "Save the sound as a WAV file", command.audio_output, some_text);
  parser.add("--interval", "SECONDS", "Shortest time between two updates [0.5]", command.live.interval, parse_number);
  parser.add("--pause", "SECONDS", "Length of the silence that ends an utterance [0.7]", command.live.pause,
             parse_number);
  add_model_flags(parser, command.model, command.model_options);
  add_speech_flags(parser, "Decoding", command.options);
  add_subtitle_flags(parser, command.subtitles);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  const Words inputs = parser.operands();
  command.input.is_piped = inputs == Words{"-"};
  if (!inputs.empty() && !command.input.is_piped)
    parser.reject(
        fmt::format("Expected - or nothing, but found '{}'; for a file, leave out 'live'", fmt::join(inputs, " ")));
  if (command.input.is_piped && command.input.microphone) parser.reject("Give --microphone or -, but not both");
  return lists ? Command(MicrophonesCommand{}) : command;
}

Command parse_serve(const Words& arguments, bool& quiet) {
  ServeCommand command;
  server::Settings& settings = command.settings;
  Parser parser("fluister serve", kServeHelp, quiet);
  parser.add_switch("--open", "Open the web page in a browser", [&] { command.opens_browser = true; });
  settings.data_folder = default_data_folder();
  parser.add("--data-dir", "DIR", "Folder in which the page keeps recordings and transcripts [the user's data folder]",
             [&](const std::string& folder) {
               settings.data_folder = some_text(folder);
               settings.needs_library = true;
             });
  parser.add_switch("--no-library", "Keep no recordings or transcripts", [] {});
  add_access_flags(parser, settings);
  add_model_flags(parser, command.model, settings.model_options);
  add_speaker_model_flag(parser, settings.speaker_model);
  add_speech_flags(parser, "Defaults for requests", settings.options);
  if (const auto text = parser.parse(arguments)) return PrintCommand{*text};
  parser.expect_only_flags();
  if (parser.was_given("--no-library")) settings.data_folder.clear();
  settings.model_options.tests_devices_early = true;
  settings.takes_any_port = command.opens_browser && !parser.was_given("--port");
  settings.inference.language = settings.options.language.empty() ? "auto" : settings.options.language;
  settings.inference.translate = settings.options.task == Task::translate;
  settings.inference.beam_size = settings.options.beam_size;
  return command;
}

}  // namespace fluister::cli
