#include "server/library/job_runner.h"

namespace fluister::server {
namespace {

constexpr int kMaxStarts = 5;

TranscribeOptions options_of(const Json& settings, Service& service) {
  const auto find = [&](const char* key) {
    return settings.contains(key) ? std::optional(settings[key].get<std::string>()) : std::nullopt;
  };
  TranscribeOptions options = options_with(service.settings, find("language"), std::nullopt);
  if (const auto task = find("task")) options.task = parse_task(*task);
  if (const auto hotwords = find("hotwords")) options.hotwords = *hotwords;
  if (const auto count = find("speakers")) parse_speaker_count(*count, options.speakers);
  options.word_timestamps = true;
  return options;
}

}  // namespace

Json read_job_settings(Job& request) {
  Json settings = Json::object();
  for (const char* key : {"model", "language", "task", "hotwords", "diarize", "speakers"}) {
    if (const auto value = request.form.find(key)) settings[key] = *value;
  }
  request.service.models.expect_offered(settings.value("model", ""));
  validate(options_of(settings, request.service));
  return settings;
}

JobRunner::JobRunner(Service& service, Store& store)
    : service_(service), store_(store), thread_(std::async(std::launch::async, [this] { run(); })) {}

JobRunner::~JobRunner() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  if (cancellation_ != nullptr) cancellation_->request();
  changed_.notify_all();
}

void JobRunner::wake() {
  const std::lock_guard lock(mutex_);
  may_have_work_ = true;
  changed_.notify_all();
}

void JobRunner::remove(const std::string& recording) {
  std::unique_lock lock(mutex_);
  // The recording may have further jobs, which must not start meanwhile.
  ++removals_;
  if (cancellation_ != nullptr && recording_ == recording) cancellation_->request();
  changed_.wait(lock, [&] { return cancellation_ == nullptr || recording_ != recording; });
  --removals_;
  changed_.notify_all();
  store_.remove(recording);
}

Json JobRunner::progress() {
  const std::lock_guard lock(mutex_);
  return progress_;
}

void JobRunner::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_stopping_ || (may_have_work_ && removals_ == 0); });
    if (is_stopping_) return;
    Cancellation cancellation;
    try {
      const std::optional<Json> job = store_.start_next_job();
      may_have_work_ = job.has_value();
      if (!job) continue;
      recording_ = job->at("recording");
      cancellation_ = &cancellation;
      progress_ = {{"version", job->at("id")}, {"fraction", 0}, {"text", ""}};
      lock.unlock();
      run_job(*job, cancellation);
      lock.lock();
    } catch (const std::exception& error) {
      // The store cannot be written. The job stays in it, and is tried again when another is added.
      if (!lock.owns_lock()) lock.lock();
      may_have_work_ = false;
      service_.settings.on_warning(error.what());
    }
    cancellation_ = nullptr;
    progress_ = nullptr;
    changed_.notify_all();
  }
}

void JobRunner::run_job(const Json& job, const Cancellation& cancellation) {
  const Store::VersionId id = job["id"];
  const std::filesystem::path sound = store_.sound_of(job["recording"]);
  const std::filesystem::path journal = sound.parent_path() / fmt::format("{}.journal", id);
  Json warnings = Json::array();
  const auto warn = [&](std::string_view message) {
    const std::lock_guard lock(mutex_);
    warnings.push_back(message);
  };
  Transcript transcript = {.language = kUnknownLanguage};
  std::string failure;
  try {
    if (job["starts"] >= kMaxStarts)
      throw std::runtime_error("The server ended each time that it worked on this recording.");
    const Json settings = Json::parse(job["settings"].get<std::string>());
    TranscribeOptions options = options_of(settings, service_);
    if (settings.value("diarize", "") == "true") options.speaker_model = service_.models.speaker_model();
    const SharedModel model = service_.models.find(settings.value("model", ""));
    const std::unique_ptr<AudioSource> audio = limited(
        open_upload(sound, job["file_name"].get<std::string>(), {.on_warning = warn, .cancellation = &cancellation}),
        service_.settings.max_seconds);
    std::error_code none_yet;
    std::optional<std::uintmax_t> journal_at_start =
        std::filesystem::exists(journal, none_yet) ? std::filesystem::file_size(journal, none_yet) : 0;
    options.journal = journal;
    options.cancellation = &cancellation;
    options.on_note = service_.settings.on_note;
    options.on_warning = warn;
    options.on_progress = [&, total = audio->expected_seconds().value_or(HUGE_VAL)](double seconds) {
      if (const auto size = std::filesystem::file_size(journal, none_yet);
          journal_at_start && !none_yet && size > *journal_at_start) {
        store_.forget_starts(id);
        journal_at_start.reset();
      }
      const std::lock_guard lock(mutex_);
      progress_["fraction"] = seconds / total;
    };
    options.on_segment = [&](const Segment& segment) {
      transcript.segments.push_back(segment);
      transcript.text += segment.text;
      transcript.duration = segment.end;
      const std::lock_guard lock(mutex_);
      progress_["text"] = segment.text;
    };
    transcript = model->model.transcribe(*audio, options);
    service_.metrics.count_audio(transcript.duration);
  } catch (...) {
    const Refusal refusal = current_refusal();
    if (refusal.status == kClientLeft) return store_.forget_starts(id);
    failure = refusal.what();
  }
  store_.finish_job(id, transcript, failure, warnings);
  std::error_code ignored;
  std::filesystem::remove(journal, ignored);
}

}  // namespace fluister::server
