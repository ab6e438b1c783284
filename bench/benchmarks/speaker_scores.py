"""The diarization error rate, and the share of words with the wrong speaker."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.distance import Levenshtein

FRAMES_PER_SECOND = 100

Word = tuple[str, str]  # The text and the speaker.


@dataclass(frozen=True)
class Turn:
    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class TimeErrors:
    """Counts of frames. Overlapping speech counts once for each speaker, and there is no collar."""

    speech: int = 0
    missed: int = 0
    false_alarm: int = 0
    confused: int = 0

    def __add__(self, other: "TimeErrors") -> "TimeErrors":
        return TimeErrors(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def rate(self) -> float:
        return 100 * (self.missed + self.false_alarm + self.confused) / self.speech


def read_rttm(path: Path) -> list[Turn]:
    rows = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
    return [Turn(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]


def read_spoken_words(path: Path) -> list[Word]:
    """Reads an STM file, or a table with the columns speaker and text."""
    lines = path.read_text(encoding="utf-8").splitlines()
    if path.suffix == ".stm":
        return [(" ".join(row[5:]), row[2]) for row in map(str.split, lines)]
    return [(text, speaker) for speaker, text in (line.split("\t") for line in lines[1:])]


def best_agreement(shared: Mapping[tuple[str, str], int]) -> int:
    """Returns the largest total of `shared` over all one-to-one mappings from found speakers to true ones."""
    totals: dict[frozenset[str], int] = {frozenset(): 0}
    for found in {found for _, found in shared}:
        for taken, total in list(totals.items()):
            for true in {true for true, other in shared if other == found} - taken:
                totals[taken | {true}] = max(totals.get(taken | {true}, 0), total + shared[true, found])
    return max(totals.values())


def time_errors(reference: Sequence[Turn], found: Sequence[Turn]) -> TimeErrors:
    true_frames, found_frames = _speakers_by_frame(reference), _speakers_by_frame(found)
    shared: Counter[tuple[str, str]] = Counter()
    for frame, speakers in true_frames.items():
        shared.update((true, other) for true in speakers for other in found_frames.get(frame, ()))
    paired = sum(min(len(speakers), len(found_frames.get(frame, ()))) for frame, speakers in true_frames.items())
    speech, found_speech = (sum(map(len, frames.values())) for frames in (true_frames, found_frames))
    return TimeErrors(speech, speech - paired, found_speech - paired, paired - best_agreement(shared))


def wrong_speaker_share(reference: Sequence[Word], found: Sequence[Word]) -> float:
    """Returns the percentage of the correctly recognized words that have the wrong speaker."""
    true_words, found_words = _single_words(reference), _single_words(found)
    shared: Counter[tuple[str, str]] = Counter()
    for block in Levenshtein.opcodes([text for text, _ in true_words], [text for text, _ in found_words]):
        if block.tag == "equal":
            pairs = zip(true_words[block.src_start : block.src_end], found_words[block.dest_start :], strict=False)
            shared.update((true[1], other[1]) for true, other in pairs)
    return 100 * (1 - best_agreement(shared) / shared.total())


def speaker_at(turns: Sequence[Turn], start: float, end: float) -> str:
    """Returns the speaker of the turn that overlaps the span most, or else of the nearest turn."""
    return max(turns, key=lambda turn: min(end, turn.end) - max(start, turn.start)).speaker


def _speakers_by_frame(turns: Sequence[Turn]) -> dict[int, set[str]]:
    frames: dict[int, set[str]] = {}
    for turn in turns:
        for frame in range(round(turn.start * FRAMES_PER_SECOND), round(turn.end * FRAMES_PER_SECOND)):
            frames.setdefault(frame, set()).add(turn.speaker)
    return frames


def _single_words(words: Sequence[Word]) -> list[Word]:
    return [(word, speaker) for text, speaker in words for word in re.findall(r"[\w']+", text.lower())]
