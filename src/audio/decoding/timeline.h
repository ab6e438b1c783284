#pragma once

#include <functional>
#include <optional>

namespace fluister {

// Decides how much silence goes before each decoded frame, so that its time is the one that a player shows, and how
// much of that silence stands for lost sound. All values are seconds.
//
// A frame whose timestamp is later than the sound so far leaves a gap. With evidence of damage the gap is a loss.
// Without any, it was recorded so: the sound starts after the picture, or the recorder was paused. A timestamp that
// jumps back, or further ahead than is believable, is taken for a new clock, and the sound simply continues. A frame
// without a timestamp is preceded by as much silence as the bytes that gave no sound would have lasted.
class Timeline {
 public:
  struct Clock {
    double start = 0;                  // The timestamp that a player shows as 0.
    std::optional<double> stated_end;  // No true timestamp is later.
    bool restarts = false;             // It goes back at each part of a valid file, as in chained Ogg.
  };
  struct Frame {
    std::optional<double> timestamp;
    double duration = 0;
    bool follows_error = false;  // Of the demuxer or the decoder, since the previous frame.
    double undecoded = 0;        // How long the bytes would have lasted that gave no sound since the previous frame.
  };
  struct Gap {
    double silence = 0;
    double lost = 0;  // The last part of the silence.
  };
  // Looks in the container for damage that explains a gap of the given length. If there is any, it returns how long
  // the skipped bytes would have lasted.
  using DamageSearch = std::function<std::optional<double>(double gap)>;

  Timeline(Clock clock, DamageSearch find_damage);

  Gap place(const Frame& frame);

  // The timestamp that the next frame should have.
  double due() const { return position_ + offset_ + lag_; }
  double sound() const { return sound_; }
  // The position of the first jump that was taken for a new clock. While is_clock_in_doubt(), the timestamps may yet
  // return to the former clock, which shows that they were only corrupt and takes the jump back.
  std::optional<double> first_jump() const { return first_jump_; }
  bool is_clock_in_doubt() const { return former_clock_.has_value(); }

 private:
  struct FormerClock {
    double offset = 0;
    double left_at = 0;  // In seconds of sound.
    bool ended_in_first_jump = false;
  };

  void consider_former_clock(double timestamp);
  Gap place_first(const Frame& frame);
  Gap place_later(const Frame& frame);
  Gap change_clock(double timestamp, double lost);
  bool is_believable(double timestamp, double gap, double skipped) const;
  double silence_left() const;

  Clock clock_;
  DamageSearch find_damage_;
  double position_ = 0;  // The sound and the silence so far.
  double sound_ = 0;
  double offset_;   // Of the timestamps from the position.
  double lag_ = 0;  // What the timestamps have gained on that, and was too little to fill.
  std::optional<FormerClock> former_clock_;
  std::optional<double> first_jump_;
  std::optional<double> error_at_;
};

}  // namespace fluister
