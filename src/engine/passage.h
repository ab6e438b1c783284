#pragma once

#include <deque>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "engine/loaded_model.h"
#include "engine/prompting.h"
#include "engine/window_reader.h"
#include "engine/window_text.h"

namespace fluister {

// An excerpt on its way to text. It takes more windows for a segment that the model left unfinished, for the halves of
// one that repeated itself, and for speech that got no words.
class Passage {
 public:
  Passage(const LoadedModel& model, std::shared_ptr<const Decoding> decoding, Borders borders, Excerpt excerpt,
          std::shared_ptr<PreviousText> previous);

  const PreviousText* stretch() const { return previous_.get(); }
  bool finished() const { return ahead_.empty(); }

  // The first frame that is not transcribed yet. With borders at timestamps, the next passage starts there.
  std::int64_t position() const { return excerpt_.first_frame + (finished() ? end_ : next_part().frames.begin); }

  WindowOrder next_window() const;
  // Returns whether any of its words were kept.
  bool accept(const WindowResult& result);

  // Those since the last call, without their ids.
  std::vector<Segment> take_segments();
  const std::vector<Doubt>& doubts() const { return doubts_; }
  // Words that the model placed after the end of the audio.
  const std::string& left_out() const { return left_out_; }

 private:
  // Frames that need a window. Only a first look is told of the text before it.
  struct Part {
    enum class Look { first, half, second };
    FrameRange frames;
    Look look = Look::first;
    std::string unfinished;  // What the window before it had begun to hear there.
  };
  struct Said {
    Segment segment;
    int speech = 0;  // Frames of sure speech between the model's timestamps.
  };
  using Item = std::variant<Part, Said>;

  const TranscribeOptions& options() const { return decoding_->options; }
  const Part& next_part() const { return std::get<Part>(ahead_.front()); }
  const Said* next_said() const { return ahead_.empty() ? nullptr : std::get_if<Said>(&ahead_.front()); }
  std::span<const float> speech_of(FrameRange frames) const;
  bool misses_speech(FrameRange wordless) const;
  OnRepetition cure_for_repetition(const Part& part) const;

  std::vector<Item> halves_of(const Part& part) const;
  std::vector<Item> accept_text(const Part& part, const Attempt& attempt, WindowText text);
  void plan_rest(const Part& part, int worded_until, const WindowText& text, std::vector<Item>& items);
  std::vector<Item> accept_second_look(const Part& part, const Attempt& attempt, WindowText text);
  bool echoes(const Part& part, const WindowText& text, const Said& neighbour) const;
  void look_again(FrameRange wordless, std::vector<Item>& items);
  void add_doubt(FrameRange frames, Doubt::Reason reason, std::string left_out = {});

  const LoadedModel& model_;
  std::shared_ptr<const Decoding> decoding_;
  Borders borders_;
  Excerpt excerpt_;
  std::shared_ptr<PreviousText> previous_;
  int end_;
  std::deque<Item> ahead_;  // In order of time, from the first part on.
  std::vector<Segment> segments_;
  Said last_said_;  // Before the first part.
  std::vector<Doubt> doubts_;
  std::string left_out_;
};

}  // namespace fluister
