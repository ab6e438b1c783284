#include <thread>

#include "bindings/c_handles.h"

#if defined(__GLIBC__)
#include <malloc.h>
#endif

namespace fluister {
namespace {

TEST(SharedModel, EightThreadsGetWhatEachWouldAlone) {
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
  const auto heap_after = [&](int calls) {
    for (int call = 0; call < calls; ++call) {
      options.word_timestamps = call % 10 == 0;
      EXPECT_THAT(formatted(c_transcribe(model, word, &options), "txt"), testing::HasSubstr("Yes"));
    }
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
  };
  const double settled = heap_after(50);
  // One smallest block lost by each call would be 32,000 bytes.
  EXPECT_LT(heap_after(1000) - settled, 30'000);
}
#endif

}  // namespace
}  // namespace fluister
