import pytest

from benchmarks.speaker_scores import TimeErrors, Turn, best_agreement, speaker_at, time_errors, wrong_speaker_share


def test_the_best_mapping_is_not_the_greedy_one():
    assert best_agreement({("a", "1"): 10, ("a", "2"): 9, ("b", "1"): 8}) == 17


def test_overlap_counts_once_for_each_speaker():
    reference = [Turn(0, 4, "a"), Turn(3, 6, "b")]
    found = [Turn(0, 5, "x"), Turn(5, 8, "y")]
    errors = time_errors(reference, found)
    assert errors == TimeErrors(speech=700, missed=100, false_alarm=200, confused=100)
    assert (errors + errors).rate() == pytest.approx(400 / 7)


def test_only_recognized_words_count_and_names_do_not():
    reference = [("Is it far?", "a"), ("Yes, very.", "b")]
    found = [(" Is", "2"), (" it", "2"), (" fur?", "1"), (" Yes,", "2"), (" very.", "1")]
    assert wrong_speaker_share(reference, found) == 25


def test_a_word_outside_all_turns_gets_the_nearest():
    assert speaker_at([Turn(0, 1, "a"), Turn(5, 6, "b")], 4, 4.5) == "b"
