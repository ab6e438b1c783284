"""The paired bootstrap, which tells a difference in word error rate from chance."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.faults import Block

SEED = 1
RESAMPLES = 2000


@dataclass(frozen=True)
class Difference:
    """In points of WER, with its 95% confidence interval. Above 0, the first configuration is worse."""

    value: float
    low: float
    high: float

    def is_worse_beyond_chance(self) -> bool:
        return self.low > 0

    def __str__(self) -> str:
        return f"{self.value:+.2f} ({self.low:+.2f} to {self.high:+.2f})"


def paired_difference(first: Sequence[Block], second: Sequence[Block]) -> Difference:
    """Both sequences hold the same blocks of audio, in the same order."""
    pairs = [(one.errors - other.errors, one.words) for one, other in zip(first, second, strict=True)]

    def points(sample: Sequence[tuple[int, int]]) -> float:
        return 100 * sum(errors for errors, _ in sample) / max(1, sum(words for _, words in sample))

    generator = random.Random(SEED)
    samples = sorted(points(generator.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES))
    return Difference(points(pairs), samples[RESAMPLES // 40], samples[-1 - RESAMPLES // 40])
