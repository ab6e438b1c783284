#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "family/recognizer.h"
#include "whisper/saved_results.h"
#include "whisper/scheduler.h"
#include "whisper/whisper_model.h"
#include "whisper/window_transcriber.h"

namespace fluister {

// Decides when the windows of one recording are decoded, and with which prompt.
//
// Whisper is more accurate when a window is prompted with the text before it, but then it must wait for that text. So
// windows are decoded in groups, of two by default (TranscribeOptions::stretch_windows). Within a group, each window
// waits for the one before it and is prompted with its text. Groups are independent, so the scheduler can batch them.
// With Boundaries::at_timestamps the whole recording is one group.
//
// At the start only one request runs at a time, until the language is settled and the prefix has been used. If the
// caller waits for the first text, the first request always runs alone.
//
// Unless the language is given, a window should keep the language of the speech before it, except on clear evidence.
// But that speech is usually not decoded yet. So each window expects the language that the recording starts in. Once a
// window is the oldest, the true language before it is known. If that is another one and the window's own evidence was
// weak, the window is decoded again. For the same reason, the first windows are held back until the language is
// settled.
//
// A window that a side device will encode is sent there as soon as it is read, because encoding needs no prompt.
// A request whose result is in the journal is not run at all.
class WhisperRecognizer final : public Recognizer {
 public:
  WhisperRecognizer(WhisperModel& model, const TranscribeOptions& options, Recording& recording);
  WhisperRecognizer(const WhisperRecognizer&) = delete;
  WhisperRecognizer& operator=(const WhisperRecognizer&) = delete;
  ~WhisperRecognizer() override { client_->stop.request(); }

  bool wants_window() const override;
  void add_window(AudioWindow window) override;
  bool holds_windows() const override { return !windows_.empty(); }
  void wait(std::chrono::milliseconds longest) override { client_->wait_for_job(longest); }
  void advance() override;
  WindowOutput take_output() override;
  Placement placement() const override;

 private:
  struct Window {
    WindowTranscriber transcriber;
    std::int64_t index;  // As in DecodeJob.
    std::shared_ptr<DecodeJob> job;
    std::uint64_t journal_key = 0;  // Of that job's request.
    bool has_begun = false;
    std::shared_ptr<DecodeJob> early_encoding;  // Of its first request, while the prompt is still unknown.
    std::optional<AudioWindow> audio;           // Kept while the window may have to be decoded again.
    std::optional<int> expected_language;
    std::optional<LanguageGuess> first_guess;  // For its first passage.
  };

  int group_size() const;
  LanguageRequest language_request(const Window& window) const;
  DecodeRequest next_request(const Window& window) const;
  void accept(Window& window, const SavedResult& decoded);
  void collect_results();
  void review_language(Window& oldest);
  void submit_next_request(Window& window);
  void submit_ready_windows();
  void encode_ahead();

  WhisperModel& model_;
  const TranscribeOptions& options_;
  Recording& recording_;
  Boundaries boundaries_;
  std::shared_ptr<Client> client_ = std::make_shared<Client>();
  std::shared_ptr<const DecodeSettings> settings_;
  std::optional<std::uint64_t> settings_hash_;  // None without a journal.

  PreviousText prompt_;                       // What each group starts with.
  std::shared_ptr<PreviousText> group_text_;  // That of the latest group.
  std::vector<Token> prefix_;                 // Emptied once a request has given words.
  std::deque<Window> windows_;
  std::optional<int> given_language_;
  bool awaits_first_text_;
  std::optional<int> latest_language_;  // That of the last segment that was given out.
  std::int64_t windows_added_ = 0;
  bool is_open_ended_ = false;  // Of the latest window.
  bool has_noted_missing_timestamps_ = false;
};

}  // namespace fluister
