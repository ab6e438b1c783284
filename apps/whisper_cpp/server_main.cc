#include <filesystem>

#include "decoding_flags.h"
#include "engine_lines.h"
#include "flag_values.h"
#include "server/server.h"
#include "this_process.h"

namespace fluister::whisper_cpp {
namespace {

struct ServerFlags {
  std::string public_folder, temporary_folder, model_folder, max_upload;
  bool help = false, convert = false, no_language_probabilities = false;
};

void add_server_flags(Flags& flags, server::Settings& settings, ServerFlags& own) {
  flags.add("-h --help", "show this help", own.help);
  flags.add("--host", "address to listen on", settings.host);
  flags.add("--port", "port to listen on", settings.port);
  flags.add("--public", "a folder of files to serve", own.public_folder);
  flags.add("--request-path", "prefix for all routes", settings.route_prefix);
  flags.add("--inference-path", "the route that transcribes", settings.inference_route);
  flags.add("--convert", "accept any audio format (always on)", own.convert);
  flags.add("--tmp-dir", "folder for temporary copies of uploads", own.temporary_folder);
  flags.add("-nlp --no-language-probabilities", "omit language probabilities from verbose_json",
            own.no_language_probabilities);
  flags.add("--api-key", "API key that clients must send (fluister's own flag)", settings.api_key);
  flags.add("--allow-origin", "origin that may use the server, or * (fluister's own flag)", settings.allowed_origins);
  flags.add("--model-dir", "folder that /load may read; default: the model's folder (fluister's own flag)",
            own.model_folder);
  flags.add("--max-upload", "maximum size of an upload; default: 2G (fluister's own flag)", own.max_upload);
  flags.add("--max-duration", "maximum seconds of audio in a file (fluister's own flag)", settings.max_seconds);
  flags.add("--max-requests", "maximum concurrent requests (fluister's own flag)", settings.max_requests);
  flags.add("--client-timeout", "seconds that a slow client may fall behind (fluister's own flag)",
            settings.client_timeout);
  for (const char* names : {"-pr --print-realtime", "-pp --print-progress", "-pc --print-colors"})
    flags.add_unused(names, "", "requests run concurrently, so each prints one line when it ends");
  flags.add_unused("-fp --font-path", "FILE", "the server does not make karaoke videos");
}

int run_server(const Words& words) {
  server::Settings settings = {.inference = {.beam_size = -1, .best_of = 2}};
  EngineSettings engine;
  ServerFlags own;
  Flags flags;
  add_server_flags(flags, settings, own);
  engine.add_to(flags);
  add_decoding_flags(flags, settings.inference, engine);
  flags.parse(std::span(words).subspan(1), nullptr);
  if (own.help) {
    print_aside(flags.usage("whisper-server", words.front() + " [options]"));
    return 0;
  }
  settle_decoding_flags(settings.inference);
  apply(settings.inference, settings.options);
  if (!own.max_upload.empty()) settings.max_upload = cli::parse_size(own.max_upload);
  settings.model_options = model_options_of(engine);
  settings.model_folder = own.model_folder;
  if (own.model_folder.empty() && std::filesystem::is_regular_file(engine.model))
    settings.model_folder = cli::whole_path(engine.model).parent_path();
  settings.public_folder = own.public_folder;
  settings.temporary_folder = own.temporary_folder;
  settings.gives_language_probabilities = !own.no_language_probabilities;
  settings.downloads_speaker_models = false;
  settings.on_note = say;
  settings.on_warning = warn;

  const auto load = [&] {
    return server::NamedModel{engine.model, load_model(engine.model, settings.model_options, Chatter::on, kExitModel)};
  };
  server::serve(settings, load, cli::interruption(), [](const server::Addresses& addresses) {
    cli::expect_interruption();
    print(fmt::format("\nwhisper server listening at {}\n\n", addresses.server));
  });
  return 0;
}

}  // namespace
}  // namespace fluister::whisper_cpp

int main(int argument_count, char** arguments) {
  using namespace fluister::whisper_cpp;
  return run_program(argument_count, arguments, run_server);
}
