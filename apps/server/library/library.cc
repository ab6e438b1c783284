#include "server/library/library.h"

#include <cstring>
#include <set>

#include "flag_values.h"
#include "fluister/wav_writer.h"
#include "server/access.h"
#include "server/transcript_reader.h"

namespace fluister::server {
namespace {

constexpr const char* kSoundRoute = "/api/library/sound/";
constexpr const char* kPlayableName = "playable.wav";
constexpr std::size_t kMaxTitleBytes = 1000;

std::string required_field(const Form& form, const char* name) {
  const std::optional<std::string> value = form.find(name);
  if (!value) throw Refusal(400, "missing_field", fmt::format("The form has no field '{}'.", name), name);
  return *value;
}

// A name that is valid on every system, and that differs from those in `taken` by more than case.
std::string unique_file_name(const std::string& title, std::set<std::string>& taken) {
  constexpr std::size_t kMaxBytes = 150;
  std::string stem = plain_line(title);
  std::size_t size = std::min(stem.size(), kMaxBytes);
  while (size > 0 && (static_cast<unsigned char>(stem[size]) & 0xc0) == 0x80) --size;
  stem.resize(size);
  std::ranges::replace_if(
      stem, [](char letter) { return std::string_view(R"(/\:*?"<>|)").find(letter) != std::string_view::npos; }, '_');
  if (stem.empty() || stem.front() == '.') stem.insert(0, "_");
  std::string name = stem;
  for (int number = 2; !taken.insert(cli::lower_case(name)).second; ++number)
    name = fmt::format("{} ({})", stem, number);
  return name;
}

}  // namespace

void Library::add_routes(Routes& routes) {
  const auto get = [&](const char* name, void (Library::*answer)(const Request&, Response&)) {
    const auto handler = [this, answer](Service&, const Request& request, Response& response) {
      (this->*answer)(request, response);
    };
    routes.push_back({.path = fmt::format("/api/library{}", name), .handler = handler, .token = token()});
  };
  const auto post = [&](const char* name, const std::function<void(Job&, Response&)>& answer) {
    const auto handler = [answer](const std::shared_ptr<Job>& job, Response& response) {
      answer(*job, response);
      if (response.body.empty()) reply_json(response, Json::object());
    };
    routes.push_back({.path = fmt::format("/api/library{}", name), .handler = handler, .token = token()});
  };
  get("", &Library::list);
  get("/version", &Library::open_version);
  get("/download", &Library::download);
  get("/download-all", &Library::download_all);
  post("/add", [this](Job& job, Response& response) { add(job, response); });
  post("/save", [this](Job& job, Response& response) { save(job, response); });
  post("/make-playable", [this](Job& job, Response&) { make_playable(job); });
  post("/delete", [this](Job& job, Response&) { jobs_.remove(required_field(job.form, "recording")); });
  post("/rename", [this](Job& job, Response&) {
    const std::string title = plain_line(required_field(job.form, "title"));
    if (title.empty() || title.size() > kMaxTitleBytes)
      throw Refusal(400, "invalid_value", fmt::format("A title must have 1 to {} bytes.", kMaxTitleBytes), "title");
    store_->rename(required_field(job.form, "recording"), title);
  });
  post("/transcribe", [this](Job& job, Response&) {
    store_->add_job(required_field(job.form, "recording"), read_job_settings(job));
    jobs_.wake();
  });
  post("/add-version", [this](Job& job, Response& response) {
    const Transcript transcript = read_transcript(job.form.file());
    reply_json(response, {{"version", store_->add_version(required_field(job.form, "recording"), transcript,
                                                          job.form.find("note").value_or(""))}});
  });
  routes.push_back(
      {.path = fmt::format("{}*", kSoundRoute),
       .handler = [this](Service&, const Request& request, Response& response) { send_sound(request, response); },
       .needs_key = false});
}

void Library::list(const Request& request, Response& response) {
  // Without a Path, the cookie is for the folder of this route, also behind a proxy that adds a prefix.
  response.add_header("Set-Cookie",
                      fmt::format("fluister-{}={}; HttpOnly; SameSite=Strict", request.local_port, cookie_secret_));
  reply_json(response, {{"recordings", store_->list(request.parameter("search").value_or(""))},
                        {"running", jobs_.progress()},
                        {"sounds", fmt::format("{}{}/", kSoundRoute + 1, address_secret_)}});
}

void Library::add(Job& job, Response& response) {
  job.open();  // Refuses a file that is not audio, or too long.
  const bool transcribes = job.form.find("transcribe") != "false";
  const std::string id = store_->add_recording({job.form.file(), job.form.file_name()},
                                               transcribes ? std::optional(read_job_settings(job)) : std::nullopt);
  jobs_.wake();
  reply_json(response, {{"recording", id}});
}

void Library::open_version(const Request& request, Response& response) {
  Json version = store_->version(cli::parse_index(request.parameter("version").value_or("")));
  if (version["transcript"].is_string()) version["transcript"] = Json::parse(version["transcript"].get<std::string>());
  reply_json(response, version);
}

void Library::save(Job& job, Response& response) {
  const int id = cli::parse_index(required_field(job.form, "version"));
  const int revision = cli::parse_index(required_field(job.form, "revision"));
  reply_json(response, {{"revision", store_->save(id, revision, read_transcript(job.form.file()))}});
}

Transcript Library::transcript_of(Store::VersionId id) {
  const Json version = store_->version(id);
  if (version["transcript"].is_null()) throw Refusal(404, "no_transcript", "This version has no text.");
  Transcript transcript = parse_transcript(version["transcript"].get_ref<const std::string&>(), "The stored version");
  transcript.recording = version["title"];
  return transcript;
}

void Library::download(const Request& request, Response& response) {
  const OutputFormat format = parse_output_format(request.parameter("format").value_or(""));
  const Transcript transcript = transcript_of(cli::parse_index(request.parameter("version").value_or("")));
  reply_transcript(response, format_transcript(transcript, format, {.paragraphs = true}), format);
}

// Every version is included, also as JSON, from which any other format can be made later.
void Library::download_all(const Request& request, Response& response) {
  const std::set formats = {parse_output_format(request.parameter("format").value_or("")), OutputFormat::json};
  std::vector<std::pair<std::string, std::string>> files;
  std::set<std::string> taken;
  for (const Json& recording : store_->list("")) {
    for (const Json& version : recording["versions"]) {
      if (store_->version(version["id"])["transcript"].is_null()) continue;
      const Transcript transcript = transcript_of(version["id"]);
      const std::string name = unique_file_name(transcript.recording, taken);
      for (const OutputFormat format : formats)
        files.emplace_back(fmt::format("{}.{}", name, output_format_name(format)),
                           format_transcript(transcript, format, {.paragraphs = true}));
    }
  }
  if (files.empty()) throw Refusal(404, "no_transcript", "The library has no transcript yet.");
  response.set_content(zip_files(files), "application/zip");
}

void Library::make_playable(Job& job) {
  const std::filesystem::path sound = store_->sound_of(required_field(job.form, "recording"));
  const std::filesystem::path playable = sound.parent_path() / kPlayableName;
  if (exists(playable)) return;
  const std::filesystem::path unfinished = sound.parent_path() / (random_id() + ".unfinished");
  try {
    const std::unique_ptr<AudioSource> audio =
        limited(open_upload(sound, "The recording"), job.service.settings.max_seconds);
    WavWriter writer(unfinished);
    std::vector<float> samples(kSampleRate);
    for (std::size_t count = samples.size(); count == samples.size();) {
      count = audio->read(samples);
      writer.write(std::span(samples).first(count));
    }
    writer.finish();
  } catch (...) {
    std::filesystem::remove(unfinished);
    throw;
  }
  std::filesystem::rename(unfinished, playable);
}

// The rest of the path is SECRET/RECORDING/original or SECRET/RECORDING/playable.
void Library::send_sound(const Request& request, Response& response) {
  const std::vector<std::string_view> parts =
      cli::split(std::string_view(request.path).substr(request.path.find(kSoundRoute) + std::strlen(kSoundRoute)), '/');
  const std::string cookies = request.header("Cookie");
  const bool has_cookie = std::ranges::any_of(cli::split(cookies, ';'), [&](std::string_view cookie) {
    return is_same_secret(cookie.substr(cookie.find('=') + 1), cookie_secret_);
  });
  if (parts.size() != 3 || !is_same_secret(parts[0], address_secret_) || !has_cookie) throw missing_token();
  std::filesystem::path sound = store_->sound_of(std::string(parts[1]));
  if (parts[2] == "playable") sound.replace_filename(kPlayableName);
  response.file = sound;
  response.type = media_type(sound, /*may_run=*/false);
}

}  // namespace fluister::server
