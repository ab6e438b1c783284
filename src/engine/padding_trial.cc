#include "engine/padding_trial.h"

#include "audio/built_in_clips.h"
#include "audio/mel_stream.h"
#include "engine/window_task.h"
#include "fluister/languages.h"
#include "text/letters.h"

namespace fluister {
namespace {

// Empty if frozen padding gave a result that looks wrong.
std::string transcribe(const ModelDescription& model, Network& network, WindowOrder order, WindowCaches& caches,
                       const Caller& caller) {
  WindowTask task(model, std::move(order));
  network.project(network.encode(task.encoder_input(), caller), caches, caller);
  task.accept_encoding();
  Buffer logits;
  while (task.need() == WindowTask::Need::decoding) {
    const WindowRows rows = {&task.rows(), &caches};
    task.accept_logits(network.decode({&rows, 1}, logits, caller));
  }
  return task.result().redone_in_full ? "" : letters_of(model.tokenizer.decode(task.result().attempt.tokens));
}

}  // namespace

bool passes_padding_trial(const ModelDescription& model, Network& network, const Cancellation* cancellation) {
  TimingSheet unused;
  const Caller caller = {unused, cancellation};
  WindowCaches caches = network.make_caches(1);
  const auto decoding = std::make_shared<const Decoding>(
      model.tokenizer, TranscribeOptions{.beam_size = 1, .best_of = 1, .temperatures = {0}});
  // The padding itself comes from the first clip.
  for (int clip = 1; clip < kBuiltInClips; ++clip) {
    WindowOrder order = {
        .decoding = decoding,
        .mel = SharedMel(mel_of(built_in_clip(clip), model.dimensions.mel_bins)),
        .language = find_language("en"),
        .frozen_padding = true,
    };
    const std::string frozen = transcribe(model, network, order, caches, caller);
    order.frozen_padding = false;
    if (frozen.empty() || frozen != transcribe(model, network, order, caches, caller)) return false;
  }
  return true;
}

}  // namespace fluister
