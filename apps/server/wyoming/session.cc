#include "server/wyoming/session.h"

#include "fluister/pcm_decoder.h"
#include "progress.h"
#include "server/live_stream.h"
#include "server/wyoming/events.h"
#include "server/wyoming/utterance.h"

namespace fluister::server {
namespace {

constexpr const char* kRouteName = "wyoming";
constexpr std::chrono::milliseconds kDraftPollInterval{20};
constexpr std::chrono::seconds kTimeToFinishAtShutdown{5};

Json artifact(const std::string& name) {
  return {{"name", name}, {"attribution", {{"name", "fluister"}, {"url", ""}}}, {"installed", true}};
}

// Home Assistant offers the languages of all listed models, but never asks for a model. So only the default model lists
// its languages.
Json describe(Service& service) {
  std::vector<std::string> languages = service.models.default_model()->model.info().languages;
  if (std::ranges::count(languages, "zh") > 0) languages.insert(languages.end(), {"zh-CN", "zh-TW"});
  Json program = artifact("fluister");
  program.update({{"description", "Local speech-to-text"},
                  {"version", FLUISTER_VERSION},
                  {"supports_transcript_streaming", true}});
  for (const std::string& name : service.models.names()) {
    Json model = artifact(name);
    model["languages"] = std::exchange(languages, {});
    program["models"].push_back(model);
  }
  return {{"asr", Json::array({program})}};
}

PcmFormat format_in(const Json& data) {
  const auto number = [&](const char* key) {
    return static_cast<int>(std::clamp(data.at(key).get<double>(), 0.0, 1e9));
  };
  using Encoding = PcmFormat::Encoding;
  constexpr std::array kEncodingOfWidth = {Encoding::unsigned8, Encoding::signed16, Encoding::signed24,
                                           Encoding::signed32};
  const int width = number("width");
  if (width < 1 || width > std::ssize(kEncodingOfWidth))
    throw Refusal(400, "invalid_audio", "The width of a sample must be 1 to 4 bytes.");
  return {kEncodingOfWidth.at(width - 1), number("rate"), number("channels")};
}

class WyomingSession {
 public:
  WyomingSession(Service& service, Peer& peer) : service_(service), peer_(peer) {}

  void run() try {
    WyomingParser parser({[this](const std::string& type, const Json& data) { take_event(type, data); },
                          [this](std::string_view bytes) { take_payload(bytes); }});
    for (auto last_open = cli::Clock::now(); utterance_ || !service_.admission.is_closed();) {
      if (!service_.admission.is_closed()) last_open = cli::Clock::now();
      // Half a command could mean something else than the whole, so it gets an error instead of its text.
      if (cli::Clock::now() - last_open > kTimeToFinishAtShutdown) service_.admission.expect_open();
      std::optional<Message> message = peer_.receive({});
      if (!message && utterance_) {
        if (const auto text = utterance_->work_ahead()) send("transcript-chunk", {{"text", *text}});
      }
      if (!message) message = peer_.receive(utterance_ ? kDraftPollInterval : kIdleWait);
      if (message) parser.add(message->bytes);
    }
  } catch (const Json::exception& error) {
    throw invalid_message(error);
  }

  bool is_in_request() const { return utterance_.has_value(); }

 private:
  // The protocol says to ignore unknown events.
  void take_event(const std::string& type, const Json& data) {
    is_in_audio_ = type == "audio-chunk";
    if (type == "describe") send("info", describe(service_));
    if (type == "ping") send("pong", {{"text", value_of(data, "text", Json())}});
    if (type == "transcribe") request_ = data;
    if (type == "audio-start" || (is_in_audio_ && !utterance_)) start();
    if (is_in_audio_) use_format(format_in(data));
    if (type == "audio-stop") stop();
  }

  void take_payload(std::string_view bytes) {
    if (!is_in_audio_) return;
    audio_bytes_ += bytes.size();
    if (audio_bytes_ > service_.settings.max_upload) throw too_large(service_.settings.max_upload);
    utterance_->add(decoder_->add(bytes));
  }

  void use_format(const PcmFormat& format) {
    if (decoder_ && format == format_) return;
    if (decoder_) utterance_->add(decoder_->flush());
    decoder_.emplace(format_ = format);
  }

  void start() {
    service_.admission.expect_open();
    const std::string language = value_of<std::string>(request_, "language", "");
    TranscribeOptions options =
        options_with(service_.settings, language.empty() ? std::nullopt : std::optional(language), std::nullopt);
    for (const char* key : {"transcript_names", "transcript_terms"}) {
      for (const std::string& word : value_of(request_, key, std::vector<std::string>()))
        options.hotwords += (options.hotwords.empty() ? "" : ", ") + word;
    }
    utterance_.emplace(service_, service_.models.find(value_of<std::string>(request_, "name", "")), options,
                       peer_.departure());
    decoder_.reset();
    audio_bytes_ = 0;
    send("transcript-start", language.empty() ? Json::object() : Json{{"language", language}});
  }

  void stop() {
    if (!utterance_) start();
    if (decoder_) utterance_->add(decoder_->flush());
    Json transcript = {{"text", utterance_->finish()}};
    if (!utterance_->language().empty()) transcript["language"] = utterance_->language();
    if (request_.contains("context")) transcript["context"] = request_["context"];
    utterance_.reset();
    request_ = {};
    service_.metrics.count_reply(kRouteName, 200);
    peer_.send(format_wyoming_event("transcript", transcript) + format_wyoming_event("transcript-stop"));
  }

  void send(std::string_view type, const Json& data) { peer_.send(format_wyoming_event(type, data)); }

  Service& service_;
  Peer& peer_;
  Json request_;  // The data of the latest `transcribe`.
  std::optional<Utterance> utterance_;
  PcmFormat format_;
  std::optional<PcmDecoder> decoder_;
  std::uint64_t audio_bytes_ = 0;
  bool is_in_audio_ = false;
};

}  // namespace

void serve_wyoming(Service& service, Peer& peer) {
  WyomingSession session(service, peer);
  try {
    session.run();
  } catch (...) {
    const Refusal refusal = current_refusal();
    if (refusal.status != kClientLeft || session.is_in_request())
      service.metrics.count_reply(kRouteName, refusal.status);
    if (refusal.status == kClientLeft) return;
    log_refusal(service.settings, kRouteName, refusal);
    peer.send(format_wyoming_event("error", {{"text", refusal.what()}, {"code", refusal.code}}));
  }
}

}  // namespace fluister::server
