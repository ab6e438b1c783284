#include <cmath>

#include "server/live_stream.h"
#include "server/realtime/session_settings.h"
#include "server/realtime/turn_detector.h"
#include "server/routes.h"

namespace fluister::server {
namespace {

constexpr double kMinCommittedSeconds = 0.1;
constexpr double kSecondsBeforeSpeech = 0.4;  // A turn is said to start this long before it is detected.

// A transcription session of OpenAI's Realtime API.
//
// The API calls one turn of speech an item. An item ends when the client commits its audio, or, with turn detection, at
// a pause. Each item is a live transcription of its own, whose committed words are the item's deltas. So they are sent
// while the speaker talks. Times are seconds since the session's first audio.
class RealtimeSession {
 public:
  RealtimeSession(Service& service, const Request& request, Peer& peer)
      : service_(service),
        peer_(peer),
        stream_(service, peer, [this](const LiveUpdate& update) { take(update); }),
        is_beta_(request.has_header("OpenAI-Beta") ||
                 request.header("Sec-WebSocket-Protocol").find("openai-beta") != std::string::npos) {
    apply({.model = request.parameter("model").value_or("")});
    send_session(is_beta_ && request.parameter("intent") ? "transcription_session.created" : "session.created");
  }

  void run() {
    while (!stream_.must_end()) {
      if (const std::optional<Message> message = stream_.receive()) handle(*message);
    }
    stream_.flush();
    if (!item_.text.empty()) complete();
  }

 private:
  struct Item {
    std::string id = "item_" + random_id();
    double start = 0;
    bool has_speech = false;
    std::string text;
    std::string language;
  };

  // After an error in one event the session goes on, as OpenAI's does.
  void handle(const Message& message) {
    Json id;
    const auto report = [&](const Refusal& refusal) {
      Json event = error_event(refusal);
      event["error"]["event_id"] = id;
      send(event);
    };
    try {
      const Json event = parse_message(message.bytes);
      id = value_of(event, "event_id", Json());
      dispatch(event.at("type"), event);
    } catch (const Json::exception& error) {
      report(invalid_message(error));
    } catch (...) {
      const Refusal refusal = current_refusal();
      if (refusal.status > 404) throw;
      report(refusal);
    }
  }

  void dispatch(const std::string& type, const Json& event) {
    if (type == "input_audio_buffer.append") return append(event.at("audio").get_ref<const std::string&>());
    if (type == "input_audio_buffer.commit") return commit();
    if (type == "input_audio_buffer.clear") return clear();
    if (type != "session.update" && type != "transcription_session.update") {
      throw Refusal(400, "unsupported_event",
                    fmt::format("This server only transcribes, so it does not take '{:.60}'.", type), "type");
    }
    SessionSettings changed = settings_;
    changed.update(event.at("session"));
    apply(changed);
    is_beta_ = is_beta_ || type != "session.update";
    send_session(type + 'd');
  }

  // Changes nothing if the settings are not valid. Speech that has begun keeps its model, language and prompt.
  void apply(SessionSettings settings) {
    const auto given = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
    const bool keeps_format = decoder_ && settings.pcm_format() == settings_.pcm_format();
    auto decoder = std::make_unique<PcmDecoder>(settings.pcm_format());
    TranscribeOptions options = options_with(service_.settings, given(settings.language), given(settings.prompt));
    if (!settings.keywords.empty()) options.hotwords = settings.keywords;
    options.task = Task::transcribe;
    options.on_warning = service_.settings.on_warning;
    const SharedModel model = service_.models.find(settings.model);
    stream_.set_up({model, options});
    if (settings_.detects_turns && !item_.has_speech) stream_.flush();
    settings.model = model->name;
    settings_ = std::move(settings);
    if (!keeps_format) decoder_ = std::move(decoder);
  }

  void append(const std::string& base64) {
    const std::optional<std::string> bytes = decode_base64(base64);
    if (!bytes) throw Refusal(400, "invalid_value", "The audio is not valid base64.", "audio");
    for_each_piece(*bytes, [this](std::string_view piece) { add(decoder_->add(piece)); });
  }

  void add(std::span<const float> samples) {
    if (!settings_.detects_turns) {
      expect_duration_within(service_.settings.max_seconds,
                             now_ - item_.start + static_cast<double>(samples.size()) / kSampleRate);
      return pass_on(samples);
    }
    if (!turns_) turns_.emplace();
    for (std::span<const float> rest = samples; !rest.empty(); samples = rest) {
      const TurnDetector::Change change = turns_->advance(rest, settings_.silence_milliseconds / 1000);
      pass_on(samples.first(samples.size() - rest.size()));
      if (change == TurnDetector::Change::started) start_turn();
      if (change == TurnDetector::Change::stopped) complete();
    }
  }

  void pass_on(std::span<const float> samples) {
    now_ += static_cast<double>(samples.size()) / kSampleRate;
    stream_.add(samples);
  }

  void start_turn() {
    if (std::exchange(item_.has_speech, true)) return;
    if (turns_) turns_->set_in_turn(true);
    item_.start = std::max(item_.start, now_ - kSecondsBeforeSpeech);
    send_speech_event("started", "audio_start_ms", item_.start);
  }

  void commit() {
    pass_on(decoder_->flush());
    if (now_ - item_.start < kMinCommittedSeconds - 1e-6) {
      throw Refusal(400, "input_audio_buffer_commit_empty",
                    "The buffer is too small: a commit needs at least 100 ms of audio that is not committed yet.");
    }
    complete();
  }

  void clear() {
    decoder_ = std::make_unique<PcmDecoder>(settings_.pcm_format());
    stream_.discard();
    start_item();
    send({{"type", "input_audio_buffer.cleared"}});
  }

  void start_item() {
    item_ = {.start = now_};
    if (turns_) turns_->set_in_turn(false);
  }

  void take(const LiveUpdate& update) {
    std::string delta = join_words(update.committed);
    if (item_.text.empty()) delta.erase(0, delta.find_first_not_of(' '));
    if (delta.empty()) return;
    // Words can be too short or too faint to have started a turn.
    if (settings_.detects_turns) start_turn();
    item_.text += delta;
    item_.language = update.language;
    send_about_item("delta", {{"delta", delta}});
  }

  void complete() {
    stream_.flush();
    if (item_.has_speech) send_speech_event("stopped", "audio_end_ms", now_);
    send({{"type", "input_audio_buffer.committed"}, {"item_id", item_.id}, {"previous_item_id", previous_item_}});
    const Json item = {
        {"id", item_.id},    {"object", "realtime.item"},
        {"type", "message"}, {"status", "completed"},
        {"role", "user"},    {"content", Json::array({{{"type", "input_audio"}, {"transcript", nullptr}}})}};
    for (const char* step : is_beta_ ? std::vector{"created"} : std::vector{"added", "done"})
      send({{"type", fmt::format("conversation.item.{}", step)}, {"item", item}, {"previous_item_id", previous_item_}});
    send_about_item("completed",
                    {{"transcript", item_.text},
                     {"languages", language_list({item_.language})},
                     {"usage", {{"type", "duration"}, {"seconds", std::round(100 * (now_ - item_.start)) / 100}}}});
    previous_item_ = item_.id;
    start_item();
  }

  void send_speech_event(const char* what, const char* key, double seconds) {
    send({{"type", fmt::format("input_audio_buffer.speech_{}", what)},
          {key, std::llround(1000 * seconds)},
          {"item_id", item_.id}});
  }

  void send_about_item(const char* what, const Json& fields) {
    Json event = {{"type", fmt::format("conversation.item.input_audio_transcription.{}", what)},
                  {"item_id", item_.id},
                  {"content_index", 0}};
    event.update(fields);
    send(event);
  }

  void send_session(const std::string& type) {
    Json session = settings_.describe(is_beta_);
    session.update({{"id", "sess_" + id_}, {"object", "realtime.transcription_session"}});
    send({{"type", type}, {"session", session}});
  }

  void send(Json event) {
    event["event_id"] = fmt::format("event_{}_{}", id_, ++events_);
    peer_.send(dump(event));
  }

  Service& service_;
  Peer& peer_;
  LiveStream stream_;
  bool is_beta_;
  std::string id_ = random_id();
  std::uint64_t events_ = 0;
  SessionSettings settings_;
  std::unique_ptr<PcmDecoder> decoder_;
  double now_ = 0;
  std::optional<TurnDetector> turns_;  // Made at the first audio, so that an idle session needs little memory.
  Item item_;
  Json previous_item_;
};

}  // namespace

// A browser cannot send pings, and a client with a push-to-talk button is silent between turns.
void add_realtime_route(Routes& routes) {
  const auto converse = [](Service& service, const Request& request, Peer& peer) {
    RealtimeSession(service, request, peer).run();
  };
  routes.push_back({"/v1/realtime", Route::Socket{converse, std::chrono::minutes(10), "realtime"}});
}

}  // namespace fluister::server
