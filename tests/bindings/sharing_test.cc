#include <thread>

#include "bindings/c_handles.h"

#if defined(__GLIBC__)
#include <malloc.h>
#endif

namespace fluister {
namespace {

TEST(SharedModel, EightThreadsGetTheSameResultsAsAlone) {
  constexpr int kThreads = 8;
  const CModel model = c_tiny();
  const std::array clips = {samples_of("sample.opus"), samples_of("dutch.opus"), samples_of("word.opus"),
                            samples_of("list.opus")};
  const auto work = [&](int thread) {
    auto options = initialized(fluister_transcribe_options_init);
    options.beam_size = 1 + thread % 3;
    options.word_timestamps = thread >= kThreads / 2;
    return formatted(c_transcribe(model, clips[thread % clips.size()], &options), "json");
  };
  std::array<std::string, kThreads> together;
  std::array<std::thread, kThreads> threads;
  for (int thread = 0; thread < kThreads; ++thread)
    threads[thread] = std::thread([&, thread] { together[thread] = work(thread); });
  for (std::thread& thread : threads) thread.join();
  for (int thread = 0; thread < kThreads; ++thread) EXPECT_EQ(together[thread], work(thread)) << thread;
}

#if defined(__GLIBC__)
TEST(SharedModel, AThousandCallsDoNotGrowTheHeap) {
  const CModel model = c_tiny();
  const Samples word = samples_of("word.opus");
  auto options = initialized(fluister_transcribe_options_init);
  options.beam_size = 1;
  // Take the minimum, because the scheduler may still hold the window of a call that has just returned.
  const auto heap_during = [&](int calls) {
    std::size_t least = SIZE_MAX;
    for (int call = 0; call < calls; ++call) {
      options.word_timestamps = call % 10 == 0;
      EXPECT_THAT(formatted(c_transcribe(model, word, &options), "txt"), testing::HasSubstr("Yes"));
      const struct mallinfo2 heap = mallinfo2();
      least = std::min(least, heap.uordblks + heap.hblkhd);
    }
    return static_cast<double>(least);
  };
  std::array<double, 11> heaps{};
  for (double& heap : heaps) heap = heap_during(100);
  // A thread's scratch memory grows once, when it first runs a task of a new kind. A leak would show in every round of
  // 100 calls.
  std::array<double, 10> growths{};
  std::transform(heaps.begin() + 1, heaps.end(), heaps.begin(), growths.begin(), std::minus());
  const std::string series = testing::PrintToString(growths);
  std::sort(growths.begin(), growths.end());
  EXPECT_LT(growths[growths.size() / 2], 100 * 16) << series;  // Half of malloc's smallest block, for each call.
  EXPECT_LT(heaps.back() - heaps.front(), 1e6) << series;
}
#endif

}  // namespace
}  // namespace fluister
