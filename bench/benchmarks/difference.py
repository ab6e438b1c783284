"""Finds the first token at which two transcripts differ."""

from dataclasses import dataclass
from itertools import groupby, zip_longest

from benchmarks.cache import Json


@dataclass(frozen=True)
class Difference:
    """The first window that differs. If its tokens are equal, the next window starts at different offsets."""

    seek: int | None  # None if one of the transcripts skipped the first window as silence.
    expected: list[int]
    found: list[int]

    def position(self) -> int:
        pairs = enumerate(zip_longest(self.expected, self.found))
        return next((index for index, (expected, found) in pairs if expected != found), len(self.expected))


def first_difference(expected: Json, found: Json) -> Difference | None:
    agreed = Difference(None, [], [])
    for theirs, ours in zip_longest(_windows(expected), _windows(found)):
        if theirs is None or ours is None or theirs[0] != ours[0]:
            return agreed
        agreed = Difference(theirs[0], theirs[1], ours[1])
        if agreed.expected != agreed.found:
            return agreed
    return None


def _windows(result: Json) -> list[tuple[int, list[int]]]:
    return [
        (seek, [token for segment in segments for token in segment["tokens"]])
        for seek, segments in groupby(result["segments"], key=lambda segment: segment["seek"])
    ]
