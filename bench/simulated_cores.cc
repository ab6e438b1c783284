// Estimates how a transcription would scale on more cores than this machine has.
//
// The linker sends every parallel loop of the thread pool here. Its tasks run one after another and are timed, and each
// is given to the simulated core that is free first, as in the real pool. The estimate is the time outside the loops,
// plus each loop's time on its busiest core and a cost for starting and joining it. The thread that reads the audio
// should have a real core of its own, and its time is shared among the simulated ones.
//
// So the estimate covers serial work, uneven tasks and barriers. It does not cover the limits of memory bandwidth.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <exception>
#include <iostream>
#include <sstream>
#include <vector>

#include "base/thread_pool.h"
#include "fluister/audio.h"
#include "fluister/hub.h"
#include "fluister/model.h"

namespace fluister::bench {
namespace {

constexpr double kSecondsPerBarrier = 2e-6;

// One model's loops never overlap, so these need no lock.
struct Loops {
  std::int64_t count = 0;
  double seconds = 0;
  double seconds_of_busiest_cores = 0;
} loops;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void report(const char* model, const char* recording, int cores) {
  const double start = now();
  const std::clock_t cpu_start = std::clock();
  TranscribeOptions options;
  options.language = "en";
  Model(resolve_model(model), {.device = {.name = "cpu", .threads = cores}})
      .transcribe(*open_audio(recording), options);
  const double elapsed = now() - start;
  const double one_core = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;

  const double serial = elapsed - loops.seconds;
  const double idle = loops.seconds_of_busiest_cores - loops.seconds / cores;
  const double barriers = static_cast<double>(loops.count) * kSecondsPerBarrier;
  const double estimate = serial + (one_core - serial) / cores + idle + barriers;
  std::cout << "One core: " << one_core << " s\nSerial: " << serial << " s\nWaiting for the busiest core: " << idle
            << " s\nBarriers: " << barriers << " s\n"
            << cores << " cores: " << estimate << " s, " << one_core / estimate << " times as fast\n";
}

}  // namespace

void run_loop(const ThreadPool* pool, const ThreadPool::Loop& loop) __asm__("__wrap_" FLUISTER_POOL_RUN);

void run_loop(const ThreadPool* pool, const ThreadPool::Loop& loop) {
  std::vector<double> busy_until(pool->size());
  const double start = now();
  double before = start;
  for (int task = 0; task < loop.count; ++task) {
    const auto core = std::ranges::min_element(busy_until);
    loop.call(loop.task, task, static_cast<int>(core - busy_until.begin()));
    const double after = now();
    *core += after - before;
    before = after;
  }
  ++loops.count;
  loops.seconds += before - start;
  loops.seconds_of_busiest_cores += std::ranges::max(busy_until);
}

}  // namespace fluister::bench

int main(int argc, char** argv) {
  int cores = 0;
  if (argc != 4 || !(std::istringstream(argv[3]) >> cores) || cores < 2) {
    std::cerr << "Usage: fluister-simulated-cores MODEL ENGLISH_RECORDING CORES\nCORES is at least 2.\n";
    return 2;
  }
  try {
    fluister::bench::report(argv[1], argv[2], cores);
  } catch (const std::exception& error) {
    std::cerr << "fluister-simulated-cores: " << error.what() << '\n';
    return 1;
  }
}
