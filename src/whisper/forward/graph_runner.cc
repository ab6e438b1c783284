#include "whisper/forward/graph_runner.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "whisper/forward/whisper_instance.h"

namespace fluister {
namespace {

Network& network_of(ModelInstance& instance) { return dynamic_cast<WhisperInstance&>(instance).network(); }

// The caches keep their instance alive, because its device may be retired while they still exist.
KvCaches make_caches(const std::shared_ptr<ModelInstance>& instance, int hypotheses) {
  KvCaches caches = network_of(*instance).make_caches(hypotheses);
  caches.instance = instance.get();
  for (std::shared_ptr<Cache>* cache : {&caches.self, &caches.cross}) {
    using Owners = std::pair<std::shared_ptr<ModelInstance>, std::shared_ptr<Cache>>;
    *cache = {std::make_shared<Owners>(instance, *cache), cache->get()};
  }
  return caches;
}

template <typename Action>
std::span<float> run_on_decoder(Dispatcher& dispatcher, std::span<const WindowRows> windows, const Action& action) {
  const auto run = [&](ModelInstance& instance) {
    const auto is_here = [&](const WindowRows& window) { return window.caches->instance == &instance; };
    return std::ranges::all_of(windows, is_here) ? action(network_of(instance)) : std::span<float>();
  };
  // A std::function that holds a reference allocates nothing, as befits a decoder step.
  return dispatcher.decode(std::cref(run));
}

}  // namespace

std::optional<Placement> GraphRunner::encode(const EncoderInput& input, int hypotheses, const Dispatcher::Route& route,
                                             KvCaches& caches, const Caller& caller,
                                             const std::function<void(std::span<const float>)>& on_features) const {
  const auto project = [&](const std::shared_ptr<ModelInstance>& main, std::span<const float> features) {
    if (caches.instance != main.get() || caches.hypotheses != hypotheses) {
      caches = {};  // Frees the old ones first.
      caches = make_caches(main, hypotheses);
    }
    network_of(*main).project(features, caches, caller);
    if (on_features) on_features(features);
  };
  return dispatcher_.encode(
      route, [&](ModelInstance& encoder) { return network_of(encoder).encode(input, caller); }, project,
      caller.cancellation);
}

std::optional<Encoding> GraphRunner::encode_on_side(const EncoderInput& input, const Caller& caller) const {
  return dispatcher_.encode_on_side([&](ModelInstance& side) { return network_of(side).encode(input, caller); });
}

std::span<float> GraphRunner::decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller) const {
  return run_on_decoder(dispatcher_, windows,
                        [&](Network& network) { return network.decode(windows, logits, caller); });
}

std::vector<float> GraphRunner::probe(std::span<const std::vector<float>> inputs, Token token,
                                      const Caller& caller) const {
  std::vector<float> logits;
  const auto run = [&](Network& network) { return std::span(logits = network.probe(inputs, token, caller)); };
  if (run_on_decoder(dispatcher_, {}, run).empty()) logits.clear();
  return logits;
}

std::span<float> GraphRunner::align(const WindowRows& window, Buffer& scores, const Caller& caller) const {
  return run_on_decoder(dispatcher_, {&window, 1},
                        [&](Network& network) { return network.align(window, scores, caller); });
}

}  // namespace fluister
