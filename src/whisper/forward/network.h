#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/memory.h"
#include "fluister/model.h"
#include "graph/device.h"
#include "whisper/forward/model_costs.h"
#include "whisper/forward/whisper_graphs.h"
#include "whisper/search/decoder_rows.h"

namespace fluister {

class ModelInstance;

// The KV caches of one request.
struct KvCaches {
  const ModelInstance* instance = nullptr;  // The instance whose device holds the caches.
  int hypotheses = 0;                       // The most that a search with these caches may keep live.
  std::shared_ptr<Cache> self;              // Of self-attention.
  std::shared_ptr<Cache> cross;             // Of cross-attention.
  int cross_slots = 0;  // The approximate number of slots that a row attends to, including the padding.
};

struct WindowRows {
  const DecoderRows* rows;
  KvCaches* caches;
};

// Where the time of a run is counted, and what can cancel it.
struct Caller {
  TimingSheet& timings;
  const Cancellation* cancellation;
};

struct EncoderInput {
  std::span<const float> mel;  // [frames][mel_bins]
  int rows;                    // If this is less than the encoder's length, frozen padding fills the rest.
  bool merges_frames = false;  // Ignored if the device cannot merge frames.
  // Applies only if silence is the model's BestPadding. Otherwise the padding is zeros, as in openai/whisper.
  bool pads_with_silence = false;
};

// The padding of the mel spectrogram that suits a model. To whisper-small, zeros sound like a hiss, which it may
// transcribe. But with padding of silence, turbo may drop all punctuation.
enum class BestPadding { zeros, silence };

// The number of encoder rows to compute for `frames` mel frames, if the rest of the window is frozen padding.
int rows_with_frozen_padding(int frames, const Dimensions& dimensions);

// A model's graphs, compiled on one device. Only one thread at a time may use it.
//
// Frozen padding is an approximation for short windows. The keys and values of a window's padding hardly depend on the
// speech before it, so they are computed once. The encoder then runs only the window's own rows, and attends to the
// stored keys and values for the rest.
class Network {
 public:
  // `prepared` is as for Device::load(), and may hold frozen padding too.
  Network(const WhisperCheckpoint& checkpoint, Device& device, PreparedParts& prepared,
          const Cancellation* cancellation, BestPadding best_padding = BestPadding::zeros);

  // These implement the functions of ModelInstance with the same names. From `options` they use the cancellation,
  // on_note and on_trace. The trace has a line for each combination of graph, op and kernel.
  void prepare_encoder(const ModelOptions& options);
  void prepare_decoder(const ModelOptions& options);

  bool can_merge_frames() const { return can_merge_frames_; }
  int max_decoder_rows() const { return max_decoder_rows_; }

  // Computes the frozen padding, unless that was done before, and adds it to `prepared`.
  void keep_frozen_padding(PreparedParts& prepared, const Cancellation* cancellation);
  bool has_frozen_padding() const { return encoder_padding_ && cross_padding_; }

  KvCaches make_caches(int hypotheses);

  // The features are valid until the next call.
  std::span<const float> encode(EncoderInput input, const Caller& caller);
  // Fills the cross-attention cache. `features` may come from another device's network.
  void project(std::span<const float> features, KvCaches& caches, const Caller& caller);

  // Runs one decoder step for all `windows`. Returns [taken rows of all windows][vocabulary], which is stored in
  // `logits`.
  std::span<float> decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller);

  // For each input, which is [rows][width] like the features: the logits after `token`, if the decoder sees only those
  // rows. All inputs have the same number of rows. The result is [inputs][vocabulary].
  std::vector<float> probe(std::span<const std::vector<float>> inputs, Token token, const Caller& caller);

  // The attention scores of the alignment heads, [rows][heads][encoder positions]. It overwrites the self-attention
  // cache.
  std::span<float> align(const WindowRows& window, Buffer& scores, const Caller& caller);

 private:
  Program& program(const Graph& graph);
  void prepare(const char* name, const Graph& graph, const ModelOptions& options);
  std::vector<std::vector<float>> example_windows();
  // `work()` is called after the run.
  template <typename CountWork>
  void run(const Graph& graph, const Run& arguments, Stage stage, const CountWork& work, const Caller& caller);
  void store_cross(std::span<const float> features, KvCaches& caches, const Caller& caller);
  std::span<float> decode(std::span<const WindowRows> windows, const Cache* padding, Buffer& logits,
                          const Caller& caller);
  int distinct_rows(std::span<const float> features) const;
  CacheShape padding_shape(const StackDimensions& stack) const;
  int padding_slots_after(int rows) const;
  std::span<const float> padded(const EncoderInput& input);
  void freeze_padding(const Cancellation* cancellation);

  Dimensions dimensions_;
  BestPadding best_padding_;
  ModelCosts costs_;
  int max_decoder_rows_;
  Device& device_;
  bool can_merge_frames_;
  WhisperGraphs graphs_;
  std::shared_ptr<const DeviceWeights> weights_;
  std::map<const Graph*, std::unique_ptr<Program>> programs_;
  std::unique_ptr<const Cache> encoder_padding_;
  std::unique_ptr<const Cache> cross_padding_;
  std::vector<KvCaches> probe_caches_;
  std::vector<float> mel_;
  Buffer features_;
  DecoderRows joined_;  // The rows of all windows. Their masks are in `groups_` instead.
  std::vector<RowGroup> groups_;
};

}  // namespace fluister
