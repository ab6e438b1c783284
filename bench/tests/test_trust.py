from benchmarks.gapped_recording import Gap
from benchmarks.trust import words_in_gaps


def test_a_word_that_reaches_into_a_gap_counts():
    spans = {"before": (1, 2), "into": (1.5, 2.1), "inside": (3, 4), "after": (5, 6)}
    words = [{"word": word, "start": start, "end": end} for word, (start, end) in spans.items()]
    assert words_in_gaps({"segments": [{"words": words}]}, [Gap(2, 5)]) == ["into", "inside"]
