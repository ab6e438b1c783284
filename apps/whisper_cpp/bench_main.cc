#include <algorithm>
#include <cstring>
#include <future>

#include "engine_lines.h"
#include "fluister/devices.h"
#include "fluister/stages.h"
#include "progress.h"
#include "this_process.h"

namespace fluister::whisper_cpp {
namespace {

constexpr int kExitModel = 2;
constexpr int kExitInference = 4;

template <typename Action>
TimingBlock::Line time_runs(int count, std::int64_t runs_each, const Action& action) {
  const cli::Clock::time_point start = cli::Clock::now();
  for (int i = 0; i < count; ++i) {
    if (cli::interruption().requested()) throw Error(ErrorKind::cancelled, "Cancelled.");
    action(i);
  }
  return {cli::seconds_between(start, cli::Clock::now()), count * runs_each};
}

// Runs the same workload as whisper.cpp's whisper-bench, which counts each token as one run of the decoder.
void bench_model(const EngineSettings& settings) {
  const Model model = load_model(settings.model, model_options_of(settings), Chatter::on, kExitModel);
  say_system_info(model);
  const std::vector<Token> zeros(std::min(256, model.info().decoder_positions));
  Stages stages(model, warn);
  const auto decode = [&](std::size_t count, int position) { stages.decode(std::span(zeros).first(count), position); };
  TimingBlock block = {.load = timing_block_of(model.timings()).load};
  or_exit(kExitInference, "failed to run the model", [&] {
    stages.encode();
    decode(zeros.size(), 0);
    const cli::Clock::time_point start = cli::Clock::now();
    block.encode = time_runs(1, 1, [&](int) { stages.encode(); });
    block.decode = time_runs(static_cast<int>(zeros.size()), 1, [&](int position) { decode(1, position); });
    block.batched = time_runs(64, 5, [&](int) { decode(5, 0); });
    block.prompt = time_runs(16, std::ssize(zeros), [&](int) { decode(zeros.size(), 0); });
    block.total = cli::seconds_between(start, cli::Clock::now());
  });
  print_aside(format_timings(block));
}

void bench_copying(int most_threads) {
  constexpr std::size_t kBytes = 256'000'000;  // Larger than any CPU cache.
  const std::vector<char> source(kBytes, 1);
  std::vector<char> target(kBytes);
  for (int threads = 1; threads <= std::min(most_threads, kMaxThreads); ++threads) {
    const std::size_t share = kBytes / threads;
    const TimingBlock::Line time = time_runs(8, 1, [&](int) {
      std::vector<std::future<void>> parts(threads);
      for (int i = 0; i < threads; ++i)
        parts[i] =
            std::async(std::launch::async, [&, i] { std::memcpy(&target[i * share], &source[i * share], share); });
    });
    say(fmt::format("memcpy: {:7.2f} GB/s ({:2} thread)",
                    static_cast<double>(time.runs * share * threads) / 1e9 / time.seconds, threads));
  }
}

void bench_products(int threads) {
  warn("timing fluister's matmuls at the shapes of whisper-small, instead of ggml's square matrices");
  for (const OpTiming& timing : benchmark_ops({.name = "cpu", .threads = threads}, "linear", &cli::interruption())) {
    say(fmt::format("{}: {:7.1f} GFLOPS", timing.shape, 2e-9 * timing.multiply_adds / timing.seconds));
  }
}

int run(const Words& words) {
  EngineSettings settings;
  bool help = false;
  int what = 0;
  Flags flags;
  flags.add("-h --help", "show this help", help);
  flags.add("-w --what", "0: the model, 1: memcpy, 2: matrix multiplication", what);
  settings.add_to(flags);
  flags.parse(std::span(words).subspan(1), nullptr);
  if (help) {
    print_aside(fmt::format("\nusage: {} [options]\n\n{}\n", words.front(), flags.help()));
  } else if (what == 0) {
    bench_model(settings);
  } else if (what == 1) {
    bench_copying(std::max(settings.threads, 1));
  } else if (what == 2) {
    bench_products(settings.threads);
  } else {
    throw Exit(255, fmt::format("unknown benchmark: {}", what));
  }
  return 0;
}

}  // namespace
}  // namespace fluister::whisper_cpp

int main(int argument_count, char** arguments) {
  return fluister::whisper_cpp::run_program(argument_count, arguments, fluister::whisper_cpp::run);
}
