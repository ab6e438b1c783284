#include "backends/onednn/attender.h"

#include <algorithm>

#include "base/errors.h"

namespace fluister::onednn {
namespace {

constexpr float kHidden = -1e30f;

// This range of rows is a step of a beam search. Such a step is limited by reading the keys, which is faster in the
// kernel's preferred layout.
constexpr int kMinRowsOfStep = 2;
constexpr int kMaxRowsOfStep = 8;

int slots_read(const RowGroup& group) { return round_up(group.masked_slots(), KeyValueCache::kSlotStep); }

Stack some_heads(Stack stack, int first, int count) {
  stack.data += first * stack.strides[0];
  stack.size[0] = count;
  return stack;
}

Stack transposed(Stack stack) {
  std::swap(stack.size[1], stack.size[2]);
  std::swap(stack.strides[1], stack.strides[2]);
  return stack;
}

}  // namespace

Attender::Attender(Primitives& primitives)
    : primitives_(primitives),
      engine_(primitives.engine()),
      scaled_queries_(engine_),
      scores_(engine_),
      weighed_(engine_),
      masks_(engine_) {}

std::size_t Attender::mask_size(const RowGroup& group) const {
  return static_cast<std::size_t>(group.rows + engine_.spare_rows(group.rows)) * slots_read(group);
}

void Attender::upload_masks(std::span<const RowGroup> groups) {
  std::size_t size = 0;
  for (const RowGroup& group : groups) size += mask_size(group);
  uploaded_masks_ = masks_.reserve<float>(size);
  const Mapped host(engine_, uploaded_masks_, size * sizeof(float));
  float* mask = host.as<float>();
  std::fill_n(mask, size, kHidden);
  for (const RowGroup& group : groups) {
    const int slots = group.masked_slots();
    for (int row = 0; row < group.rows; ++row) {
      const std::span visible = group.visible.subspan(row * slots, slots);
      std::transform(visible.begin(), visible.end(), mask + row * slots_read(group),
                     [](std::uint8_t seen) { return seen != 0 ? 0 : kHidden; });
    }
    mask += mask_size(group);
  }
}

void Attender::attend(const Attention& op, CacheLayer source, std::span<const RowGroup> groups, const Run& run,
                      const float* queries, float* out) {
  const int width = groups.front().cache(source.role)->shape().heads * kHeadSize;
  const float* scaled = scale(queries, groups, width);
  const auto* padding = static_cast<const KeyValueCache*>(op.padding_layer ? run.padding : nullptr);
  const float* mask = source.role == CacheRole::self ? uploaded_masks_ : nullptr;
  // The groups must be computed in order, because a group's spare rows overwrite the first rows of the next group.
  for (const RowGroup& group : groups) {
    auto& cache = static_cast<KeyValueCache&>(*group.cache(source.role));
    const int slots = mask ? slots_read(group) : cache.extend(source.layer, padding, op.padding_layer.value_or(0));
    if (mask) cache.initialize(slots);
    const bool reorders =
        !mask && engine_.traits().transposes_keys && group.rows >= kMinRowsOfStep && group.rows <= kMaxRowsOfStep;
    attend({scaled, cache.keys(source.layer, 0, slots), cache.values(source.layer, 0, slots), mask, out,
            reorders ? &cache : nullptr, source.layer},
           group.rows, run.cancellation);
    scaled += group.rows * width;
    out += group.rows * width;
    if (mask) mask += mask_size(group);
  }
}

void Attender::write_scores(const AttentionScores::Head& head, const Run& run, const float* queries, float* out,
                            int out_width) {
  const int width = run.groups.front().cross->shape().heads * kHeadSize;
  const float* scaled = scale(queries, run.groups, width) + head.index * kHeadSize;
  for (const RowGroup& group : run.groups) {
    auto& cache = static_cast<KeyValueCache&>(*group.cross);
    // Including the padding lets windows of every length use the same primitives.
    const int slots = cache.extend(head.layer, static_cast<const KeyValueCache*>(run.padding), head.layer);
    const int height = engine_.rounded_rows(group.rows);
    const Stack scores = Stack::dense(scores_.reserve<float>(height * slots), {1, height, slots});
    primitives_.multiply({scaled, {1, height, kHeadSize}, {kHeadSize, width, 1}},
                         transposed(some_heads(cache.keys(head.layer, 0, slots), head.index, 1)), scores);
    const Mapped host(engine_, scores.data, sizeof(float) * group.rows * slots);
    for (int row = 0; row < group.rows; ++row, out += out_width)
      std::copy_n(host.as<float>() + row * slots, slots, out);
    scaled += group.rows * width;
  }
}

const float* Attender::scale(const float* queries, std::span<const RowGroup> groups, int width) {
  int rows = 0;
  for (const RowGroup& group : groups) rows += group.rows;
  auto* scaled = scaled_queries_.reserve<float>((rows + engine_.spare_rows(rows)) * width);
  primitives_.scale_for_scores(queries, engine_.rounded_rows(rows) * width, scaled);
  return scaled;
}

void Attender::score(const Operands& operands, const Stack& queries, const Stack& keys, const Stack& scores) {
  if (operands.cross != nullptr && keys.size[0] == operands.keys.size[0]) {
    Kernel& kernel = primitives_.multiplication(queries, scores);
    if (const void* reordered =
            operands.cross->reordered_keys(operands.layer, keys, kernel.layout_of(DNNL_ARG_WEIGHTS))) {
      return kernel.run({{DNNL_ARG_SRC, queries.data}, {DNNL_ARG_WEIGHTS, reordered}, {DNNL_ARG_DST, scores.data}});
    }
  }
  primitives_.multiply(queries, keys, scores);
}

void Attender::attend(const Operands& operands, int rows, const Cancellation* cancellation) {
  const int heads = operands.keys.size[0];
  const int slots = operands.keys.size[1];
  const int width = heads * kHeadSize;
  const int most_rows = engine_.rounded_rows(std::min(rows, engine_.traits().attention_rows));
  const int most_heads = std::clamp(engine_.traits().attention_scores / (most_rows * slots), 1, heads);
  auto* scores = scores_.reserve<float>(static_cast<std::size_t>(most_heads) * most_rows * slots);
  auto* weighed = weighed_.reserve<float>(most_heads * most_rows * kHeadSize);

  for (int head = 0; head < heads; head += most_heads) {
    const int count = std::min(most_heads, heads - head);
    for (int first = 0; first < rows; first += most_rows) {
      throw_if_cancelled(cancellation);
      const int height = engine_.rounded_rows(std::min(most_rows, rows - first));
      const auto part = [&](const float* all) {
        return Stack{all + first * width + head * kHeadSize, {count, height, kHeadSize}, {kHeadSize, width, 1}};
      };
      const Stack weights = Stack::dense(scores, {count, height, slots});
      score(operands, part(operands.queries), transposed(some_heads(operands.keys, head, count)), weights);
      if (operands.mask) primitives_.add(scores, count, height * slots, operands.mask + first * slots);
      primitives_.softmax(scores, count * height, slots);
      // oneDNN 2.6 uses its faster kernel only for a dense result.
      const Stack result = Stack::dense(weighed, {count, height, kHeadSize});
      primitives_.multiply(weights, some_heads(operands.values, head, count), result);
      primitives_.copy(result, part(operands.out));
    }
  }
}

}  // namespace fluister::onednn
