#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/memory.h"
#include "engine/model_costs.h"
#include "fluister/model.h"
#include "graph/device.h"
#include "model/whisper_graphs.h"
#include "search/decoder_rows.h"

namespace fluister {

class Network;

struct WindowCaches {
  const Network* network = nullptr;  // The one that made them.
  int hypotheses = 0;                // The most that a search with these may keep live.
  std::shared_ptr<Cache> self;
  std::shared_ptr<Cache> cross;
  int cross_slots = 0;  // About how many a row attends to, with the padding.
};

struct WindowRows {
  const DecoderRows* rows;
  WindowCaches* caches;
};

// Who asked for a run.
struct Caller {
  TimingSheet& timings;
  const Cancellation* cancellation;
};

struct EncoderInput {
  std::span<const float> mel;      // [frames][mel_bins]
  int rows;                        // Below the encoder's length, the rest is frozen.
  bool merges_frames = false;      // If the device can.
  bool pads_with_silence = false;  // If that suits the model. Or else with zeros, as openai/whisper does.
};

// Small hears zeros as a hiss, which it may write down. But before silence, turbo may drop all punctuation.
enum class BestPadding { zeros, silence };

// The encoder's rows for so many mel frames, where the rest of the window is frozen.
int rows_with_frozen_padding(int frames, const Dimensions& dimensions);

// A model's graphs, compiled on a device. Used by one thread at a time.
class Network {
 public:
  // `prepared` is as for Device::load(), and may hold frozen padding too.
  Network(const Checkpoint& checkpoint, Device& device, PreparedParts& prepared, const Cancellation* cancellation,
          BestPadding best_padding = BestPadding::zeros);

  // Compiles one half now, and not when it is first run. A GPU holds the weights of the compiled graphs only.
  // Of `options`, it uses the cancellation, on_note, and on_trace with a line for each graph, op and kernel.
  void prepare_encoder(const ModelOptions& options);
  void prepare_decoder(const ModelOptions& options);

  int most_decoder_rows() const { return most_decoder_rows_; }

  // Computes the frozen padding, unless that was done before, and adds it to `prepared`.
  void keep_frozen_padding(PreparedParts& prepared, const Cancellation* cancellation);
  bool has_frozen_padding() const { return encoder_padding_ && cross_padding_; }

  WindowCaches make_caches(int hypotheses);

  // The features last until the next call.
  std::span<const float> encode(EncoderInput input, const Caller& caller);
  // `features` may be another network's.
  void project(std::span<const float> features, WindowCaches& caches, const Caller& caller);

  // One step for all `windows`. `logits` becomes [their taken rows][vocabulary].
  std::span<float> decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller);

  // The attention scores of the alignment heads, [rows][heads][encoder positions]. It overwrites the self cache.
  std::span<float> align(const WindowRows& window, Buffer& scores, const Caller& caller);

 private:
  Program& program(const Graph& graph);
  void prepare(const char* name, const Graph& graph, const ModelOptions& options);
  std::vector<std::vector<float>> example_windows();
  // `work()` is called after the run.
  template <typename CountWork>
  void run(const Graph& graph, const Run& arguments, Stage stage, const CountWork& work, const Caller& caller);
  int distinct_rows(std::span<const float> features) const;
  CacheShape padding_shape(const StackDimensions& stack) const;
  int padding_slots_after(int rows) const;
  std::span<const float> padded(const EncoderInput& input);
  void freeze_padding(const Cancellation* cancellation);

  Dimensions dimensions_;
  BestPadding best_padding_;
  ModelCosts costs_;
  int most_decoder_rows_;
  Device& device_;
  WhisperGraphs graphs_;
  std::shared_ptr<const DeviceWeights> weights_;
  std::map<const Graph*, std::unique_ptr<Program>> programs_;
  std::unique_ptr<const Cache> encoder_padding_;
  std::unique_ptr<const Cache> cross_padding_;
  std::vector<float> mel_;
  Buffer features_;
  DecoderRows joined_;  // Without `visible`, which each group has.
  std::vector<RowGroup> groups_;
};

}  // namespace fluister
