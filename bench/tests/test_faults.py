from pathlib import Path

import pytest

from benchmarks.bootstrap import paired_difference
from benchmarks.faults import Block, find_faults
from benchmarks.manifest import Clip, Passage


def faults_of(transcript, text, seconds=10):
    result = {"text": text, "language": "en", "segments": [{"text": text, "start": 0, "end": seconds}]}
    return find_faults(Clip(Path(), seconds, "en", transcript), result)


def test_errors_are_counted_by_kind():
    faults = faults_of("a b c d e f g h", "x b c e f g h y")
    assert (faults.wrong, faults.missing, faults.inserted) == (1, 1, 1)


def test_a_long_recording_is_cut_into_blocks_that_hold_every_word_and_error():
    assert faults_of("a b c d e f", "x b c d e f y z", seconds=90).blocks == (Block(2, 1), Block(2, 0), Block(2, 2))
    assert faults_of("", "x y", seconds=90).blocks == (Block(0, 2),)


@pytest.mark.parametrize(
    ("text", "runs"), [("a b c d e v w x y z", 1), ("a b c d e w x y z", 0), ("a b c d e a b c d e", 0)]
)
def test_an_inserted_run_has_five_words_that_repeat_nothing(text, runs):
    assert faults_of("a b c d e", text).inserted_runs == runs


def test_marks_within_words_do_not_end_an_unpunctuated_run():
    faults = faults_of("", "a, it's twenty-one b c. d")
    assert (faults.unpunctuated, faults.marks) == (3, 2)


@pytest.mark.parametrize(("lengths", "runs"), [([0.02, 0.02, 0.02, 0.3], 1), ([0.02, 0.02, 0.3, 0.02], 0)])
def test_an_unplaced_run_has_three_words_in_a_row(lengths, runs):
    words = [{"start": index, "end": index + length} for index, length in enumerate(lengths)]
    result = {"text": "a", "language": "en", "segments": [{"text": "a", "words": words}]}
    assert find_faults(Clip(Path(), 4, "en", "a"), result).unplaced_runs == runs


def test_each_word_is_compared_with_the_language_that_is_spoken_at_its_time():
    clip = Clip(Path(), 6, "mul", "", (Passage(3, "en"), Passage(6, "de")))
    segments = [{"text": "a b c d", "start": 0, "end": 4}, {"text": "e f", "start": 4, "end": 6, "language": "de"}]
    faults = find_faults(clip, {"text": "", "language": "en", "segments": segments})
    assert (faults.written, faults.wrong_language, faults.languages) == (6, 1, {"en", "de"})


def test_a_difference_in_one_block_is_chance_but_one_in_every_block_is_not():
    baseline = [Block(100, 5)] * 20
    in_one = paired_difference([Block(100, 25), *baseline[1:]], baseline)
    in_all = paired_difference([Block(100, 6)] * 20, baseline)
    assert in_one.value == in_all.value == 1
    assert (in_one.low, in_one.high) == (0, 3)
    assert not in_one.is_worse_beyond_chance()
    assert in_all.is_worse_beyond_chance()
