#include "parakeet/parakeet_live.h"

#include <utility>

#include "audio/mel_stream.h"
#include "fluister/languages.h"
#include "parakeet/fillers.h"

namespace fluister::parakeet {
namespace {

class ParakeetLive final : public LiveRecognizer {
 public:
  ParakeetLive(ParakeetModel& model, const TranscribeOptions& options)
      : model_(model),
        is_verbatim_(options.verbatim),
        given_(check_options(model, options)),
        latest_(given_),
        settings_(model.make_settings(options, given_)) {}

  std::vector<LiveWord> find_words(const LiveRequest& request) override {
    std::vector<float> mel =
        mel_of({request.samples.begin(), request.samples.end()}, model_.info.mel_bins, MelKind::nemo);
    if (mel.empty()) return {};
    const std::shared_ptr<Job> job =
        model_.scheduler().submit(SharedFeatures(std::move(mel)), settings_, std::make_shared<Client>());
    job->client->wait_until(job->finished, request.stay_responsive);
    if (job->failure) std::rethrow_exception(job->failure);

    const TimeRange span = {seconds_of_frames(request.first_frame),
                            seconds_of_frames(request.first_frame + std::ssize(request.speech))};
    Words words = read_words(job->emissions, span, model_.dimensions(), model_.vocabulary());
    if (const std::optional<TextLanguage> found = language_of(words, latest_)) latest_ = found->language;
    if (!is_verbatim_ && latest_ == find_language("en")) remove_fillers(words);

    const double settled = seconds_of_frames(request.settled);
    std::vector<LiveWord> fresh;
    for (Word& word : std::span(words).subspan(count_repeated(words, request.last_committed, settled))) {
      word.timed.start = std::max(word.timed.start, settled);
      word.timed.end = std::max(word.timed.end, settled);
      fresh.push_back({std::move(word.timed), std::move(word.tokens)});
    }
    return fresh;
  }

  std::optional<int> language() const override { return given_ ? given_ : latest_; }

 private:
  ParakeetModel& model_;
  bool is_verbatim_;
  std::optional<int> given_;
  std::optional<int> latest_;
  std::shared_ptr<const SearchSettings> settings_;
};

}  // namespace

std::unique_ptr<LiveRecognizer> make_parakeet_live(ParakeetModel& model, const TranscribeOptions& options) {
  return std::make_unique<ParakeetLive>(model, options);
}

}  // namespace fluister::parakeet
