from dataclasses import replace

import pytest

from benchmarks.shaders import Shader, requirements

PLAIN = Shader("products", "plain-64x4", True, registers=64, spills=0, shared_bytes=0, waves=4, cycles=100)
HALF = replace(PLAIN, variant="half-64x4", cycles=70)
ATTENTION = replace(PLAIN, kind="attention")


@pytest.mark.parametrize(
    ("other", "fault"),
    [
        (replace(ATTENTION, waves=1, spills=9, is_candidate=False), None),
        (replace(ATTENTION, waves=3), "keeps 3 waves"),
        (replace(ATTENTION, spills=2), "2 registers are spilled"),
        (replace(HALF, cycles=71), "takes 0.71"),
    ],
)
def test_only_a_variant_that_the_tuner_may_choose_can_fail(other, fault):
    failures = [text for text, holds in requirements([PLAIN, HALF, ATTENTION, other]) if not holds]
    assert [fault in text for text in failures] == ([True] if fault else [])
