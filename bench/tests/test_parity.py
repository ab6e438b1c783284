import pytest

from benchmarks.difference import first_difference
from benchmarks.parity import Outcome


def result(*segments):
    return {"segments": [{"seek": seek, "tokens": tokens} for seek, tokens in segments]}


def test_equal_tokens_have_no_difference():
    assert first_difference(result((0, [1, 2]), (900, [3])), result((0, [1, 2]), (900, [3]))) is None
    assert first_difference(result(), result()) is None


@pytest.mark.parametrize(
    ("found", "seek", "position"),
    [
        (result((0, [1, 2]), (0, [9]), (900, [4, 5])), 0, 2),
        (result((0, [1, 2]), (0, [3]), (900, [4, 9])), 900, 1),
        (result((0, [1, 2]), (0, [3]), (900, [4])), 900, 1),
        (result((0, [1, 2]), (0, [3]), (900, [4, 5, 6])), 900, 2),
        (result((0, [1, 2]), (0, [3]), (902, [4, 5])), 0, 3),
        (result((0, [1, 2]), (0, [3])), 0, 3),
        (result(), None, 0),
    ],
)
def test_the_first_difference_is_found_in_its_window(found, seek, position):
    difference = first_difference(result((0, [1, 2]), (0, [3]), (900, [4, 5])), found)
    assert (difference.seek, difference.position()) == (seek, position)


@pytest.mark.parametrize(
    ("beam_size", "gaps", "passed"),
    [
        (1, [], True),
        (1, [0.005, 0.005], True),
        (1, [0, 0, 0], False),
        (1, [0.5], False),
        (1, [float("nan")], False),
        (5, [0.0005], True),
        (5, [0.005], False),
    ],
)
def test_two_near_ties_in_a_hundred_pass(beam_size, gaps, passed):
    assert Outcome("tiny", beam_size, 100, gaps).passed() == passed
