#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/fallback.h"
#include "search/window_search.h"

namespace fluister {

struct LoadedModel;

struct WindowOrder {
  std::vector<float> mel;       // [frames][mel_bins], without padding.
  std::vector<Token> previous;  // The text that is taken to precede it.
  std::optional<int> language;  // None: detect it.
  int whole_until = 0;          // See LogitRules::apply().
  bool frozen_padding = false;
  std::uint64_t seed = 0;
  TranscribeOptions options;  // Its callbacks and cancellation are not used.
};

struct WindowResult {
  Attempt attempt;
  int language = 0;
  double language_probability = 1;
  bool redone_in_full = false;
  int temperature_retries = 0;
};

// All that happens to one window, as a state machine: encoding, language detection, and attempts until one passes.
class WindowTask {
 public:
  enum class Need { encoding, decoding, nothing };

  WindowTask(const LoadedModel& model, WindowOrder order);

  Need need() const { return need_; }
  int hypotheses() const;
  int frames() const;

  // While it needs encoding.
  std::span<const float> mel() const { return order_.mel; }
  int encoder_rows() const { return encoder_rows_; }
  void accept_encoding();

  // While it needs decoding. `logits` is [taken rows][vocabulary], and is changed.
  const DecoderRows& rows() const { return search_ ? search_->rows() : language_rows_; }
  void accept_logits(std::span<float> logits);
  // Its device is gone. The attempt that was under way starts again.
  void lose_encoding();

  const WindowResult& result() const { return result_; }

 private:
  void detect_language(std::span<float> logits);
  void start_search();
  void judge(const SearchResult& found);
  bool looks_wrong(const Attempt& attempt) const;

  const LoadedModel& model_;
  WindowOrder order_;
  Need need_ = Need::encoding;
  int encoder_rows_;
  DecoderRows language_rows_;
  std::optional<WindowSearch> search_;
  WindowResult result_;
};

}  // namespace fluister
