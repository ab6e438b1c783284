#include "whisper/forward/network.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "audio/built_in_clips.h"
#include "audio/mel_stream.h"
#include "runtime/model_instance.h"
#include "whisper/forward/batch_size.h"
#include "whisper/search/window_search.h"

namespace fluister {
namespace {

// The first second of padding still depends on the audio before it, so it is computed instead of frozen.
constexpr int kLivePaddingRows = 50;

// If the device supports thinned caches, each head's padding is reduced to this many slots. With half as many, the
// logits changed measurably.
constexpr int kThinPaddingSlots = 256;

constexpr const char* kEncoderPadding = "encoder padding";
constexpr const char* kCrossPadding = "cross padding";

// Returns one second of built-in speech. The padding's keys and values hardly depend on which speech precedes them, but
// there must be some.
std::vector<float> mel_for_frozen_padding(int mel_bins) {
  std::vector<float> samples = built_in_clip(0);
  samples.resize(kSampleRate);
  return mel_of(std::move(samples), mel_bins);
}

// Merging trades accuracy for speed, so it is used only at int8. In particular the reference device, which has the op
// but gains no speed from it, computes the exact model.
bool should_merge_frames(const Device& device) {
  return device.info().precision == Precision::int8 && has_merge_rows(device);
}

CacheShape cache_shape(CacheRole role, const StackDimensions& stack, int slots) {
  return {.role = role, .layers = stack.layers, .heads = stack.heads, .slots = slots, .head_size = stack.head_size()};
}

template <typename Element>
void append(std::vector<Element>& to, const std::vector<Element>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

int rows_with_frozen_padding(int frames, const Dimensions& dimensions) {
  return std::min(divide_up(frames, 2) + kLivePaddingRows, dimensions.encoder.positions);
}

Network::Network(const WhisperCheckpoint& checkpoint, Device& device, PreparedParts& prepared,
                 const Cancellation* cancellation, BestPadding best_padding)
    : dimensions_(checkpoint.dimensions),
      best_padding_(best_padding),
      costs_(dimensions_, device.value_sizes()),
      device_(device),
      can_merge_frames_(should_merge_frames(device)),
      graphs_(checkpoint, can_merge_frames_ ? Merges::included : Merges::left_out),
      features_(sizeof(float) * dimensions_.encoder.positions * dimensions_.encoder.width) {
  weights_ = device.load(graphs_.all(), prepared, cancellation);
  max_decoder_rows_ = graphs_.decode().nodes.front().shape.rows;

  if (prepared.contains(kEncoderPadding) && prepared.contains(kCrossPadding)) {
    encoder_padding_ = device.view_cache(padding_shape(dimensions_.encoder), prepared[kEncoderPadding].bytes);
    cross_padding_ = device.view_cache(padding_shape(dimensions_.decoder), prepared[kCrossPadding].bytes);
  }
}

Program& Network::program(const Graph& graph) {
  std::unique_ptr<Program>& compiled = programs_[&graph];
  if (!compiled) compiled = device_.compile(graph, weights_);
  return *compiled;
}

template <typename CountWork>
void Network::run(const Graph& graph, const Run& arguments, Stage stage, const CountWork& work, const Caller& caller) {
  const GpuCounts before = device_.counts();
  Stopwatch watch;
  program(graph).run(arguments);
  const GpuCounts after = device_.counts();
  Work done = work();
  done.gpu = {after.dispatches - before.dispatches, after.submissions - before.submissions,
              after.recordings - before.recordings, after.exchanged_bytes - before.exchanged_bytes, after.memory};
  caller.timings.add(stage, watch.lap(), done);
}

int Network::distinct_rows(std::span<const float> features) const {
  const int width = dimensions_.encoder.width;
  int count = 1;
  for (auto row = features.begin() + width; row != features.end(); row += width)
    count += can_merge_frames_ && std::equal(row - width, row, row) ? 0 : 1;
  return count;
}

CacheShape Network::padding_shape(const StackDimensions& stack) const {
  const int rows = dimensions_.encoder.positions;
  if (!can_merge_frames_) return cache_shape(CacheRole::cross, stack, rows);
  CacheShape thinned = cache_shape(CacheRole::cross, stack, std::min(rows, kThinPaddingSlots));
  thinned.thinned_rows = rows;
  return thinned;
}

int Network::padding_slots_after(int rows) const {
  const int positions = dimensions_.encoder.positions;
  return (positions - rows) * padding_shape(dimensions_.encoder).slots / positions;
}

std::span<const float> Network::padded(const EncoderInput& input) {
  const bool is_silent = input.pads_with_silence && best_padding_ == BestPadding::silence;
  mel_.assign(input.mel.begin(), input.mel.end());
  mel_.resize(std::size_t{2} * input.rows * dimensions_.mel_bins, is_silent ? silence_beside(input.mel) : 0);
  return mel_;
}

void Network::freeze_padding(const Cancellation* cancellation) {
  if (has_frozen_padding()) return;
  const int rows = dimensions_.encoder.positions;
  const std::span features(features_.as<float>(), features_.size() / sizeof(float));
  auto encoder = device_.make_cache(padding_shape(dimensions_.encoder));
  auto cross = device_.make_cache(padding_shape(dimensions_.decoder));
  RowGroup group = {.rows = rows, .cross = encoder.get()};
  device_.compile(graphs_.freeze(), weights_)
      ->run({.input =
                 padded({.mel = mel_for_frozen_padding(dimensions_.mel_bins), .rows = rows, .pads_with_silence = true}),
             .groups = {&group, 1},
             .output = features,
             .cancellation = cancellation});
  group.cross = cross.get();
  program(graphs_.project()).run({.input = features, .groups = {&group, 1}, .cancellation = cancellation});
  encoder_padding_ = std::move(encoder);
  cross_padding_ = std::move(cross);
}

void Network::keep_frozen_padding(PreparedParts& prepared, const Cancellation* cancellation) {
  freeze_padding(cancellation);
  prepared[kEncoderPadding] = {encoder_padding_->image()};
  prepared[kCrossPadding] = {cross_padding_->image()};
}

KvCaches Network::make_caches(int hypotheses) {
  const StackDimensions& decoder = dimensions_.decoder;
  // A device with fixed shapes compiles the decoder for each cache size, so the sizes are rounded up.
  const int room = device_.info().has_fixed_shapes ? round_up(hypotheses, kHypothesesPerBatchSlot) : hypotheses;
  return {nullptr, hypotheses,
          device_.make_cache(cache_shape(CacheRole::self, decoder, slots_needed(room, decoder.positions))),
          device_.make_cache(cache_shape(CacheRole::cross, decoder, dimensions_.encoder.positions))};
}

std::span<const float> Network::encode(EncoderInput input, const Caller& caller) {
  // Such a device needs whole windows, but the request may have been made while another device was in use.
  if (device_.info().has_fixed_shapes) input.rows = dimensions_.encoder.positions;
  const int rows = input.rows;
  const bool merges = input.merges_frames && can_merge_frames_;
  if (rows < dimensions_.encoder.positions) freeze_padding(caller.cancellation);
  const std::span features(features_.as<float>(), static_cast<std::size_t>(rows) * dimensions_.encoder.width);
  run(
      merges ? graphs_.encode_merging() : graphs_.encode(),
      {.input = padded(input),
       .padding = encoder_padding_.get(),
       .output = features,
       .cancellation = caller.cancellation},
      Stage::encode, [&] { return costs_.encode(rows, distinct_rows(features), padding_slots_after(rows)); }, caller);
  return features;
}

void Network::project(std::span<const float> features, KvCaches& caches, const Caller& caller) {
  const int rows = static_cast<int>(features.size()) / dimensions_.encoder.width;
  if (rows < dimensions_.encoder.positions) freeze_padding(caller.cancellation);
  store_cross(features, caches, caller);
  caches.cross_slots += padding_slots_after(rows);
}

void Network::store_cross(std::span<const float> features, KvCaches& caches, const Caller& caller) {
  const RowGroup group = {.rows = static_cast<int>(features.size()) / dimensions_.encoder.width,
                          .cross = caches.cross.get()};
  const int computed = caches.cross_slots = distinct_rows(features);
  run(
      graphs_.project(), {.input = features, .groups = {&group, 1}, .cancellation = caller.cancellation},
      Stage::project, [&] { return costs_.project(computed); }, caller);
}

std::span<float> Network::decode(std::span<const WindowRows> windows, Buffer& logits, const Caller& caller) {
  return decode(windows, cross_padding_.get(), logits, caller);
}

std::span<float> Network::decode(std::span<const WindowRows> windows, const Cache* padding, Buffer& logits,
                                 const Caller& caller) {
  Work work = costs_.decoder_weights();
  for (auto* column : {&joined_.tokens, &joined_.positions, &joined_.slots, &joined_.taken}) column->clear();
  groups_.clear();
  for (const auto& [rows, caches] : windows) {
    for (const std::int32_t row : rows->taken) joined_.taken.push_back(row + static_cast<int>(joined_.tokens.size()));
    append(joined_.tokens, rows->tokens);
    append(joined_.positions, rows->positions);
    append(joined_.slots, rows->slots);
    groups_.push_back({static_cast<int>(rows->tokens.size()), caches->self.get(), caches->cross.get(), rows->visible});
    const Work own = costs_.decode(*rows, caches->cross_slots);
    work = {work.multiply_adds + own.multiply_adds, work.bytes + own.bytes};
  }
  // Reserve room for the most rows, so that the buffer never has to grow. Only the pages that are used cost memory.
  const std::size_t vocabulary = dimensions_.vocabulary_size;
  const std::span output(logits.reserve<float>(max_decoder_rows_ * vocabulary), joined_.taken.size() * vocabulary);
  const Run arguments = {
      .tokens = joined_.tokens,
      .positions = joined_.positions,
      .slots = joined_.slots,
      .taken = joined_.taken,
      .groups = groups_,
      .padding = padding,
      .output = output,
      .cancellation = caller.cancellation,
  };
  run(
      graphs_.decode(), arguments, Stage::decode, [&] { return work; }, caller);
  caller.timings.count(&Timings::decoder_rows, std::ssize(joined_.tokens));
  return output;
}

// A device with fixed shapes has only caches of full size, so it does one probe at a time. The probe's rows are
// repeated to fill the cache, which leaves the result of attention nearly the same.
std::vector<float> Network::probe(std::span<const std::vector<float>> inputs, Token token, const Caller& caller) {
  const bool is_fixed = device_.info().has_fixed_shapes;
  const int width = dimensions_.encoder.width;
  const int rows = is_fixed ? dimensions_.encoder.positions : static_cast<int>(inputs.front().size()) / width;
  const std::size_t batch = is_fixed ? 1 : inputs.size();
  while (probe_caches_.size() < batch) {
    probe_caches_.push_back(
        is_fixed ? make_caches(1)
                 : KvCaches{nullptr, 1, device_.make_cache(cache_shape(CacheRole::self, dimensions_.decoder, 1)),
                            device_.make_cache(cache_shape(CacheRole::cross, dimensions_.decoder, rows))});
  }
  DecoderRows start = sequence_rows({&token, 1}, 0);
  start.taken = {0};
  Buffer buffer;
  std::vector<float> all_logits;
  for (; !inputs.empty(); inputs = inputs.subspan(batch)) {
    std::vector<WindowRows> windows;
    for (const std::vector<float>& input : inputs.first(batch)) {
      std::vector<float> features = input;
      while (std::ssize(features) < std::ptrdiff_t{rows} * width) append(features, input);
      windows.push_back({&start, &probe_caches_[windows.size()]});
      store_cross(std::span(features).first(std::size_t{1} * rows * width), *windows.back().caches, caller);
    }
    const std::span logits = decode(windows, nullptr, buffer, caller);
    all_logits.insert(all_logits.end(), logits.begin(), logits.end());
  }
  return all_logits;
}

std::span<float> Network::align(const WindowRows& window, Buffer& scores, const Caller& caller) {
  const DecoderRows& rows = *window.rows;
  const RowGroup group = {static_cast<int>(rows.tokens.size()), window.caches->self.get(), window.caches->cross.get(),
                          rows.visible};
  const std::size_t size = rows.tokens.size() * graphs_.align().nodes.back().shape.width;
  const std::span output(scores.reserve<float>(size), size);
  run(
      graphs_.align(),
      {.tokens = rows.tokens,
       .positions = rows.positions,
       .slots = rows.slots,
       .groups = {&group, 1},
       .padding = cross_padding_.get(),
       .output = output,
       .cancellation = caller.cancellation},
      Stage::align, [] { return Work{}; }, caller);
  return output;
}

// Inputs for calibration: a short clip with each kind of padding, and a window that is all speech.
std::vector<std::vector<float>> Network::example_windows() {
  const int rows = dimensions_.encoder.positions;
  const std::vector<float> speech = built_in_speech(std::size_t{2} * rows * kSamplesPerFrame);
  std::vector<std::vector<float>> windows;
  for (const auto& [sound, silence] : {std::pair{built_in_clip(0), false}, {built_in_clip(0), true}, {speech, true}}) {
    const std::span mel =
        padded({.mel = mel_of(sound, dimensions_.mel_bins), .rows = rows, .pads_with_silence = silence});
    windows.emplace_back(mel.begin(), mel.end());
  }
  return windows;
}

void Network::prepare(const char* name, const Graph& graph, const ModelOptions& options) {
  Preparation preparation = {.on_note = options.on_note, .cancellation = options.cancellation};
  if (&graph == &graphs_.encode()) preparation.examples = [this] { return example_windows(); };
  Program& compiled = program(graph);
  compiled.prepare(preparation);
  trace_kernels(name, graph, compiled, device_, options);
}

void Network::prepare_encoder(const ModelOptions& options) { prepare("encode", graphs_.encode(), options); }

void Network::prepare_decoder(const ModelOptions& options) {
  prepare("project", graphs_.project(), options);
  prepare("decode", graphs_.decode(), options);
}

}  // namespace fluister
