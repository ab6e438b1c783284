#include "fluister/live.h"

#include "transcripts.h"

using namespace fluister;
using namespace fluister::c_api;

struct fluister_live {
  fluister_live(const Model& model, TranscribeOptions options, const LiveOptions& pace, const fluister_callbacks* given)
      : callbacks(given), transcriber(model, callbacks.added_to(std::move(options)), pace) {}

  Callbacks callbacks;
  LiveTranscriber transcriber;
  // The last update, and the C structs that point into it.
  LiveUpdate update;
  std::vector<fluister_word> committed;
  std::vector<fluister_word> provisional;
  fluister_live_update view{};
};

void fluister_live_options_init(fluister_live_options* options, size_t size) {
  const LiveOptions defaults;
  initialize(options, size, {.interval = defaults.interval, .pause = defaults.pause});
}

fluister_status fluister_live_start(const fluister_model* model, const fluister_transcribe_options* options,
                                    const fluister_live_options* live_options, const fluister_callbacks* callbacks,
                                    fluister_live** live) {
  return produce(live, [&] {
    const fluister_live_options pace = complete(live_options, fluister_live_options_init);
    return new fluister_live(required(model, "model")->model,
                             transcribe_options_of(complete(options, fluister_transcribe_options_init)),
                             {pace.interval, pace.pause}, callbacks);
  });
}

fluister_status fluister_live_add_samples(fluister_live* live, const float* samples, size_t count) {
  return attempt([&] { required(live, "live")->transcriber.add_samples(span_of(samples, count, "samples")); });
}

fluister_status fluister_live_add_bytes(fluister_live* live, const void* bytes, size_t count) {
  return attempt([&] {
    required(live, "live")->transcriber.add_bytes(span_of(static_cast<const std::byte*>(bytes), count, "bytes"));
  });
}

fluister_status fluister_live_finish(fluister_live* live) {
  return attempt([&] { required(live, "live")->transcriber.finish(); });
}

fluister_status fluister_live_next(fluister_live* live, int32_t milliseconds, const fluister_live_update** update) {
  return produce(update, [&]() -> const fluister_live_update* {
    std::optional<LiveUpdate> next = required(live, "live")->transcriber.next(std::chrono::milliseconds(milliseconds));
    if (!next) return nullptr;
    live->update = *std::move(next);
    live->committed = view_words(live->update.committed);
    live->provisional = view_words(live->update.provisional);
    live->view = {.committed = live->committed.data(),
                  .committed_count = live->committed.size(),
                  .provisional = live->provisional.data(),
                  .provisional_count = live->provisional.size(),
                  .language = live->update.language.c_str(),
                  .heard = live->update.heard,
                  .behind = live->update.behind,
                  .ends_utterance = live->update.ends_utterance};
    return &live->view;
  });
}

bool fluister_live_ended(const fluister_live* live) { return live == nullptr || live->transcriber.ended(); }

void fluister_live_free(fluister_live* live) { delete live; }
