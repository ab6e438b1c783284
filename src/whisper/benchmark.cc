#include "whisper/benchmark.h"

#include <algorithm>
#include <string>

#include "audio/built_in_clips.h"
#include "audio/mel_stream.h"
#include "base/errors.h"
#include "fluister/stages.h"
#include "whisper/forward/graph_runner.h"

namespace fluister {
namespace {

constexpr int kMaxWindows = 3;
constexpr int kBeams = 5;
constexpr int kSteps = 32;

// The timings of two devices must not be reported as those of one.
[[noreturn]] void fail_of_loss(Dispatcher& dispatcher) {
  const std::vector<Dispatcher::Notice> notices = dispatcher.take_notices();
  fail(ErrorKind::device, "A device was replaced while it was timed. {}", notices.empty() ? "" : notices.back().text);
}

void append_stages(const TimingSheet& sheet, std::string_view suffix, Timings& to) {
  Timings more = sheet.totals();
  for (StageTiming& stage : more.stages) {
    stage.name += suffix;
    to.stages.push_back(stage);
  }
  to.decoder_rows += more.decoder_rows;
}

}  // namespace

Timings run_benchmark(const WhisperModel& model, const Cancellation* cancellation) {
  Dispatcher& dispatcher = *model.dispatcher;
  const GraphRunner runner(dispatcher);
  const Dimensions& dimensions = model.description().dimensions;
  TimingSheet sheet;
  const std::vector<float> samples = built_in_speech(std::size_t{kWindowFrames} * kSamplesPerFrame);
  Stopwatch watch;
  const std::vector<float> mel = mel_of(samples, dimensions.mel_bins);
  sheet.add(Stage::mel, watch.lap());

  std::vector<KvCaches> caches(std::min(kMaxWindows, model.info.batch_windows));
  for (KvCaches& window : caches) {
    if (!runner.encode({mel, dimensions.encoder.positions}, kBeams, {}, window, {sheet, cancellation}))
      fail_of_loss(dispatcher);
  }
  Timings timings = sheet.totals();

  Buffer logits;
  const int steps = std::min(kSteps, dimensions.decoder.positions / 2);
  for (std::size_t count = 1; count <= caches.size(); count += kMaxWindows - 1) {
    TimingSheet decoding;
    for (int step = 0; step < steps; ++step) {
      const DecoderRows rows = unforked_beam_rows(kBeams, step, model.tokenizer().special().start_of_transcript);
      std::vector<WindowRows> windows(count);
      for (std::size_t window = 0; window < count; ++window) windows[window] = {&rows, &caches[window]};
      if (runner.decode(windows, logits, {decoding, cancellation}).empty()) fail_of_loss(dispatcher);
    }
    append_stages(decoding, count == 1 ? "" : ", " + std::to_string(count) + " windows", timings);
  }
  return timings;
}

}  // namespace fluister
