#include <optional>
#include <utility>

#include "backends/cpu/step.h"
#include "base/errors.h"

namespace fluister::cpu {
namespace {

// Enough rows to amortize loading a head's keys and values, but few enough to keep many threads busy.
constexpr int kRowsPerTask = 32 * kTileRows;

// Some rows of one group. A task computes one head of one part.
struct Part {
  const RowGroup* group;
  int first_row;  // The index of the group's first row in the run.
  Range members;
};

void divide(std::span<const RowGroup> groups, int most_rows, std::vector<Part>& parts) {
  parts.clear();
  int first_row = 0;
  for (const RowGroup& group : groups) {
    for (int member = 0; member < group.rows; member += most_rows) {
      parts.push_back({&group, first_row, {member, std::min(group.rows, member + most_rows)}});
    }
    first_row += group.rows;
  }
}

template <typename Body>
void for_each_head(const Frame& frame, Value value, std::span<const Part> parts, const Body& body) {
  const int count = static_cast<int>(parts.size());
  frame.workers.pool.for_each(frame.width_of(value) / kHeadSize * count, [&](int task, int thread) {
    throw_if_cancelled(frame.run.cancellation);
    body(parts[task % count], task / count, frame.workers.scratch[thread]);
  });
}

Rows head_rows(const Frame& frame, Value value, const Part& part, int head) {
  return frame.whole(value).from_row(part.first_row + part.members.begin).from_column(head * kHeadSize);
}

class StoreStep final : public Step {
 public:
  explicit StoreStep(const Store& op) : op_(op) {}

  void run(const Frame& frame) override {
    if (!frame.spans.has_joined()) return store(frame, frame.run.groups);
    const RowGroup distinct = {.rows = frame.spans.rows(), .cross = frame.run.groups.front().cross};
    store(frame, {&distinct, 1});
  }

  void store(const Frame& frame, std::span<const RowGroup> groups) {
    divide(groups, frame.rows_of(op_.source.keys), parts_);
    for_each_head(frame, op_.source.keys, parts_,
                  [&](const Part& part, int head, Scratch& scratch) { store_head(frame, part, head, scratch); });
  }

  // `part` is a whole group.
  void store_head(const Frame& frame, const Part& part, int head, Scratch& scratch) const {
    HeadRows rows = {head_rows(frame, op_.source.keys, part, head), head_rows(frame, op_.source.values, part, head),
                     part.group->rows};
    if (op_.target.role == CacheRole::self) rows.slots = frame.run.slots.subspan(part.first_row, rows.count);
    if (frame.spans.has_joined()) rows.spans = &frame.spans;
    static_cast<HeadCache*>(part.group->cache(op_.target.role))->store({op_.target.layer, head}, rows, scratch);
  }

 private:
  Store op_;
  std::vector<Part> parts_;
};

class CacheAttentionStep final : public Step {
 public:
  CacheAttentionStep(const Attention& op, CacheLayer source, Value result)
      : queries_(op.queries), padding_layer_(op.padding_layer), source_(source), result_(result) {}

  void run(const Frame& frame) override { attend(frame, frame.run.groups); }

  void attend(const Frame& frame, std::span<const RowGroup> groups) {
    divide(groups, kRowsPerTask, parts_);
    for_each_head(frame, queries_, parts_,
                  [&](const Part& part, int head, Scratch& scratch) { attend_head(frame, part, head, scratch); });
  }

  void attend_head(const Frame& frame, const Part& part, int head, Scratch& scratch) const {
    const std::size_t slots = source_.role == CacheRole::self ? part.group->masked_slots() : 0;
    AttentionScope scope = {part.group->visible.subspan(part.members.begin * slots, part.members.size() * slots)};
    if (padding_layer_) {
      scope.padding = static_cast<const HeadCache*>(frame.run.padding);
      scope.padding_head = {*padding_layer_, head};
    }
    static_cast<const HeadCache*>(part.group->cache(source_.role))
        ->attend({source_.layer, head}, head_rows(frame, queries_, part, head), part.members.size(), scope,
                 head_rows(frame, result_, part, head), scratch);
  }

 private:
  Value queries_;
  std::optional<int> padding_layer_;
  CacheLayer source_;
  Value result_;
  std::vector<Part> parts_;
};

// The decoder's self-attention. One task stores a head and attends to it, while that head is in the core's cache.
class StoreAndAttendStep final : public Step {
 public:
  StoreAndAttendStep(const Store& store, const Attention& attention, Value result)
      : result_(result), store_(store), attention_(attention, store.target, result) {}

  void run(const Frame& frame) override {
    divide(frame.run.groups, frame.rows_of(result_), parts_);
    for_each_head(frame, result_, parts_, [&](const Part& part, int head, Scratch& scratch) {
      store_.store_head(frame, part, head, scratch);
      attention_.attend_head(frame, part, head, scratch);
    });
  }

 private:
  Value result_;
  StoreStep store_;
  CacheAttentionStep attention_;
  std::vector<Part> parts_;
};

// Self-attention without a cache, as in the encoder. It stores the keys and values in a working cache and then attends
// to that.
class ValueAttentionStep final : public Step {
 public:
  ValueAttentionStep(const Attention& op, Value result, std::shared_ptr<HeadCache> cache)
      : result_(result),
        store_({std::get<KeysAndValues>(op.source), kOnlyLayer}),
        attention_(op, kOnlyLayer, result),
        cache_(std::move(cache)) {}

  void run(const Frame& frame) override {
    const RowGroup all = {.rows = frame.rows_of(result_), .cross = cache_.get()};
    store_.store(frame, {&all, 1});
    attention_.attend(frame, {&all, 1});
  }

 private:
  static constexpr CacheLayer kOnlyLayer = {CacheRole::cross, 0};

  Value result_;
  StoreStep store_;
  CacheAttentionStep attention_;
  std::shared_ptr<HeadCache> cache_;
};

class ScoresStep final : public Step {
 public:
  ScoresStep(AttentionScores op, Value result) : op_(std::move(op)), result_(result) {}

  void run(const Frame& frame) override {
    divide(frame.run.groups, kRowsPerTask, parts_);
    const int count = static_cast<int>(parts_.size());
    frame.workers.pool.for_each(static_cast<int>(op_.heads.size()) * count, [&](int task, int thread) {
      const Part& part = parts_[task % count];
      const auto [queries, layer, index] = op_.heads[task / count];
      const Rows out = head_rows(frame, result_, part, 0).from_column(task / count * op_.slots);
      const int stored = static_cast<const HeadCache*>(part.group->cross)
                             ->write_scores({layer, index}, head_rows(frame, queries, part, index), part.members.size(),
                                            out, frame.workers.scratch[thread]);
      for (int row = 0; row < part.members.size(); ++row) std::fill(out[row] + stored, out[row] + op_.slots, 0.0f);
    });
  }

 private:
  AttentionScores op_;
  Value result_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<Step> make_step(const AttentionScores& op, Value result) {
  return std::make_unique<ScoresStep>(op, result);
}

std::unique_ptr<Step> make_step(const Attention& op, Value result, std::shared_ptr<HeadCache> working_cache) {
  if (std::holds_alternative<KeysAndValues>(op.source)) {
    return std::make_unique<ValueAttentionStep>(op, result, std::move(working_cache));
  }
  return std::make_unique<CacheAttentionStep>(op, std::get<CacheLayer>(op.source), result);
}

std::unique_ptr<Step> make_step(const Store& store, const Attention& attention, Value result) {
  return std::make_unique<StoreAndAttendStep>(store, attention, result);
}

std::unique_ptr<Step> make_step(const Store& op) { return std::make_unique<StoreStep>(op); }

}  // namespace fluister::cpu
