#include <algorithm>
#include <type_traits>

#include "backends/cpu/head_cache.h"
#include "backends/cpu/kernels/prefetch.h"
#include "base/errors.h"
#include "base/half.h"

namespace fluister::cpu {
namespace {

constexpr int kRowsAtOnce = 4 * kTileRows;
constexpr int kSlotsAtOnce = 128;

// A KV cache in float32 or float16. For each head, the keys are stored as panels, [slots /
// kPanelColumns][kHeadSize][kPanelColumns], and the values as [slots][kHeadSize].
template <typename Element>
class FloatCache final : public HeadCache {
 public:
  FloatCache(const CacheShape& shape, const Kernels& kernels)
      : HeadCache(shape),
        kernels_(kernels),
        multiply_(std::is_same_v<Element, Half> ? kernels.multiply_float16 : kernels.multiply_floats),
        part_size_(static_cast<std::size_t>(round_up(shape.slots, kPanelColumns)) * kHeadSize),
        memory_(head_count() * 2 * part_size_ * sizeof(Element),
                shape.role == CacheRole::cross ? Pages::large : Pages::small),
        extents_(head_count()) {}

  void forget() override {
    std::fill(extents_.begin(), extents_.end(), 0);
    memory_.discard();
  }

  void store(HeadId id, const HeadRows& stored, Scratch&) override {
    const auto& [keys, values, rows, slots, spans] = stored;
    if (spans != nullptr) fail(ErrorKind::device, "A floating-point KV cache cannot store merged rows.");
    int& extent = extents_[index_of(id)];
    if (slots.empty()) extent = 0;
    // A key is stored across many cache lines, and attention reads all keys next.
    prefetch(keys_of(id), round_up(extent, kPanelColumns) * kHeadSize);
    for (int row = 0; row < rows; ++row) {
      const int slot = slots.empty() ? row : slots[row];
      if (slot >= extent) {
        // Masked slots are still multiplied, by a weight of zero, so they must not hold NaN or infinity.
        const std::size_t cleared = round_up(extent, kPanelColumns) * kHeadSize;
        const std::size_t needed = round_up(slot + 1, kPanelColumns) * kHeadSize;
        for (Element* part : {keys_of(id), values_of(id)}) std::fill(part + cleared, part + needed, Element{});
        extent = slot + 1;
      }
      Element key[kHeadSize];
      narrow(kernels_, {keys[row], kHeadSize}, key);
      Element* column = keys_of(id) + slot / kPanelColumns * kPanelColumns * kHeadSize + slot % kPanelColumns;
      for (int i = 0; i < kHeadSize; ++i) column[i * kPanelColumns] = key[i];
      narrow(kernels_, {values[row], kHeadSize}, values_of(id) + slot * kHeadSize);
    }
  }

  void attend(HeadId id, Rows queries, int rows, const AttentionScope& scope, Rows out,
              Scratch& scratch) const override {
    const std::span visible = scope.visible;
    const int mask_width = static_cast<int>(visible.size()) / rows;
    const int slots = visible.empty() ? extents_[index_of(id)] : std::min(mask_width, extents_[index_of(id)]);
    if (slots == 0) fail(ErrorKind::invalid_argument, "attention: a row sees no stored slot.");
    const Tail tail = tail_after(slots, scope);
    const int tail_column = round_up(slots, kPanelColumns);
    const int padded = tail_column + round_up(tail.slots, kPanelColumns);
    const Rows scores = {scratch.floats.reserve<float>(kRowsAtOnce * stride_for(padded)), stride_for(padded)};

    for (int first = 0; first < rows; first += kRowsAtOnce) {
      const int count = std::min(kRowsAtOnce, rows - first);
      score(keys_of(id), slots, queries.from_row(first), count, scores);
      score(tail.keys, tail.slots, queries.from_row(first), count, scores.from_column(tail_column));
      float sums[kRowsAtOnce];
      for (int row = 0; row < count; ++row) {
        if (!visible.empty()) hide(visible.subspan((first + row) * mask_width, slots), scores[row]);
        std::fill(scores[row] + slots, scores[row] + tail_column + tail.replaced, kHidden);
        std::fill(scores[row] + tail_column + tail.slots, scores[row] + padded, kHidden);
        sums[row] = kernels_.exponentiate(scores[row], padded, kScoreFactor);
        std::fill_n(out[first + row], kHeadSize, 0.0f);
      }
      add_weighed(values_of(id), slots, scores, count, out.from_row(first));
      add_weighed(tail.values, tail.slots, scores.from_column(tail_column), count, out.from_row(first));
      for (int row = 0; row < count; ++row) {
        const float factor = 1 / sums[row];
        for (float& value : std::span(out[first + row], kHeadSize)) value *= factor;
      }
    }
  }

  int write_scores(HeadId id, Rows queries, int rows, Rows out, Scratch& scratch) const override {
    const int slots = extents_[index_of(id)];
    const Rows products = {scratch.floats.reserve<float>(rows * stride_for(slots)), stride_for(slots)};
    score(keys_of(id), slots, queries, rows, products);
    for (int row = 0; row < rows; ++row) {
      for (int slot = 0; slot < slots; ++slot) out[row][slot] = products[row][slot] * kScoreScale;
    }
    return slots;
  }

 private:
  // The padding's slots, starting at a panel boundary. The first `replaced` of them overlap the cache's own slots and
  // are masked.
  struct Tail {
    const Element* keys = nullptr;
    const Element* values = nullptr;
    int slots = 0;
    int replaced = 0;
  };

  static Tail tail_after(int slots, const AttentionScope& scope) {
    const auto* padding = static_cast<const FloatCache*>(scope.padding);
    const int end = padding ? padding->extents_[padding->index_of(scope.padding_head)] : 0;
    if (end <= slots) return {};
    const int first = slots - slots % kPanelColumns;
    return {padding->keys_of(scope.padding_head) + first * kHeadSize,
            padding->values_of(scope.padding_head) + first * kHeadSize, end - first, slots - first};
  }

  Element* keys_of(HeadId id) const { return memory_.as<Element>() + index_of(id) * 2 * part_size_; }
  Element* values_of(HeadId id) const { return keys_of(id) + part_size_; }

  static void hide(std::span<const std::uint8_t> visible, float* scores) {
    for (std::size_t slot = 0; slot < visible.size(); ++slot) {
      const float score = scores[slot];
      scores[slot] = visible[slot] != 0 ? score : kHidden;
    }
  }

  void score(const Element* keys, int slots, Rows queries, int rows, Rows scores) const {
    multiply_({
        .rows = queries.data,
        .row_stride = queries.stride,
        .row_count = rows,
        .panel = keys,
        .panel_step = kPanelColumns,
        .depth = kHeadSize,
        .out = scores.data,
        .out_stride = scores.stride,
        .panel_count = divide_up(slots, kPanelColumns),
        .panel_stride = kPanelColumns * kHeadSize,
        .prefetch_distance = static_cast<std::ptrdiff_t>(part_size_ * sizeof(Element)),  // The values.
    });
  }

  void add_weighed(const Element* values, int slots, Rows weights, int rows, Rows out) const {
    for (int slot = 0; slot < slots; slot += kSlotsAtOnce) {
      multiply_({
          .rows = weights.data + slot,
          .row_stride = weights.stride,
          .row_count = rows,
          .panel = values + slot * kHeadSize,
          .panel_step = kHeadSize,
          .depth = std::min(kSlotsAtOnce, slots - slot),
          .start = out.data,
          .start_stride = out.stride,
          .out = out.data,
          .out_stride = out.stride,
          .panel_count = kHeadSize / kPanelColumns,
          .panel_stride = kPanelColumns,
      });
    }
  }

  const Kernels& kernels_;
  void (*multiply_)(const FloatMatmul&);
  std::size_t part_size_;
  Buffer memory_;
  std::vector<int> extents_;  // For each head, one more than its highest stored slot.
};

}  // namespace

std::unique_ptr<HeadCache> make_float_cache(const CacheShape& shape, const Workers& workers) {
  if (workers.precision == Precision::int8 && workers.kernels.multiply_float16 != nullptr) {
    return std::make_unique<FloatCache<Half>>(shape, workers.kernels);
  }
  return std::make_unique<FloatCache<float>>(shape, workers.kernels);
}

}  // namespace fluister::cpu
