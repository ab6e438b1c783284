#include "graph/graph.h"

#include "graph/memory_plan.h"
#include "graph/run.h"
#include "support/throws_error.h"

namespace fluister {
namespace {

TensorPointer zeros(int rows, int columns) {
  return make_tensor("zeros", rows, columns, std::vector<float>(static_cast<std::size_t>(rows) * columns));
}

TEST(GraphBuilder, NamesTheOpAndTheShapesThatDoNotFit) {
  GraphBuilder g;
  const Value x = g.input({4, 80});
  EXPECT_THAT([&] { g.linear(x, {zeros(8, 64)}); },
              throws_error(ErrorKind::bad_model, "linear: tensor 'zeros' is 8 x 64 but must be 8 x 80"));
  EXPECT_THAT([&] { g.linear(x, {zeros(8, 80)}, {.residual = x}); }, throws_error(ErrorKind::bad_model, "one shape"));
  const Attention attention = {x, KeysAndValues{x, x}};
  EXPECT_THAT([&] { g.attention(attention); }, throws_error(ErrorKind::bad_model, "head size"));
}

TEST(GraphBuilder, RefusesOpsThatNeedTheRowsFromBeforeAMerge) {
  GraphBuilder g;
  const Value x = g.input({4, 64});
  const Value merged = g.merge_rows({x, 1});
  const auto refusal = throws_error(ErrorKind::bad_model, "cannot follow merge_rows");
  EXPECT_THAT([&] { g.linear(merged, {zeros(64, 64)}, {.residual = x}); }, refusal);
  EXPECT_THAT([&] { g.take_rows(merged); }, refusal);
  EXPECT_NO_THROW(g.linear(merged, {zeros(64, 64)}, {.residual = merged}));
}

TEST(LiveRows, FollowStridesAndTakenRows) {
  GraphBuilder g;
  g.take_rows(g.conv1d(g.input({10, 2}), {zeros(1, 6), zeros(1, 1)}, {.stride = 2}));
  const std::vector<float> input(14);  // Seven rows.
  std::vector<float> output(2);
  std::vector<int> live_rows;
  count_live_rows(g.finish(), {.input = input, .taken = std::vector{3, 0}, .output = output}, live_rows);
  EXPECT_THAT(live_rows, testing::ElementsAre(7, 4, 2));
}

TEST(LiveRows, RefuseARunThatWouldReadOrWriteOutOfBounds) {
  GraphBuilder g;
  const Value x = g.embed(2, {zeros(5, 64), zeros(3, 64)});
  g.store({{x, x}, {CacheRole::self, 0}});
  const Graph graph = g.finish();
  Cache cache({CacheRole::self, 1, 1, 4});
  using Numbers = std::vector<std::int32_t>;
  const auto check = [&](const Numbers& tokens, const Numbers& positions, const Numbers& slots, Cache* self) {
    return [=, &graph] {
      const RowGroup group = {.rows = static_cast<int>(tokens.size()), .self = self};
      std::vector<int> live_rows;
      count_live_rows(graph, {.tokens = tokens, .positions = positions, .slots = slots, .groups = {&group, 1}},
                      live_rows);
    };
  };
  constexpr ErrorKind kInvalid = ErrorKind::invalid_argument;
  EXPECT_NO_THROW(check({4}, {2}, {3}, &cache)());
  EXPECT_THAT(check({5}, {2}, {3}, &cache), throws_error(kInvalid, "token 5"));
  EXPECT_THAT(check({4}, {-1}, {3}, &cache), throws_error(kInvalid, "position -1"));
  EXPECT_THAT(check({4}, {2}, {4}, &cache), throws_error(kInvalid, "slot 4"));
  EXPECT_THAT(check({4}, {2}, {}, &cache), throws_error(kInvalid, "0 of 'slot'"));
  EXPECT_THAT(check({4}, {2}, {3}, nullptr), throws_error(kInvalid, "no cache"));
  EXPECT_THAT(check({0, 0, 0}, {0, 1, 2}, {0, 1, 2}, &cache), throws_error(kInvalid, "1 to 2"));
}

TEST(MemoryPlan, SharesBuffersOnlyBetweenValuesThatNoStageNeedsTogether) {
  GraphBuilder g;
  Value x = g.input({4, 8});
  for (int i = 0; i < 5; ++i) x = g.linear(x, {zeros(8, 8)});
  const MemoryPlan plan = plan_memory(g.finish(), std::vector{0, 0, 1, 1, 2, 2});
  // Even nodes are read in their own stage only; node 1 is last read in stage 1, and node 3 in stage 2.
  EXPECT_THAT(plan.buffer_of_node, testing::ElementsAre(0, 1, 0, 2, 0, 1));
  EXPECT_TRUE(plan.buffers[0].transient);
  EXPECT_FALSE(plan.buffers[1].transient);
}

TEST(GraphBuilder, DividesAWidthByTheHeadSizeOfTheOp) {
  GraphBuilder g;
  const Value x = g.input({4, 160});
  Attention attention = {.queries = x, .source = KeysAndValues{x, x}, .head_size = 80};
  EXPECT_NO_THROW(g.attention(attention));
  for (const int head_size : {0, 128}) {
    attention.head_size = head_size;
    EXPECT_THAT([&] { g.attention(attention); }, throws_error(ErrorKind::bad_model, "head size"));
  }
  const AttentionScores scores = {.heads = {{x, 0, 2}}, .slots = 4, .head_size = 80};
  EXPECT_THAT([&] { g.attention_scores(scores); }, throws_error(ErrorKind::bad_model, "has no head 2"));
}

TEST(LiveRows, RefuseACacheWithAnotherHeadSize) {
  GraphBuilder g;
  const Value x = g.input({1, 128});
  g.store({{x, x}, {CacheRole::cross, 0}, 128});
  const Graph graph = g.finish();
  const auto count_with = [&](int head_size) {
    Cache cache({.role = CacheRole::cross, .layers = 1, .heads = 1, .slots = 1, .head_size = head_size});
    const RowGroup group = {.rows = 1, .cross = &cache};
    std::vector<int> live_rows;
    count_live_rows(graph, {.input = std::vector<float>(128), .groups = {&group, 1}}, live_rows);
  };
  EXPECT_NO_THROW(count_with(128));
  EXPECT_THAT([&] { count_with(64); }, throws_error(ErrorKind::invalid_argument, "heads of size 128"));
}

}  // namespace
}  // namespace fluister
