"""Counts what is wrong with a transcript: word errors, and the faults that a word error rate hides."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from benchmarks import scoring
from benchmarks.cache import Json
from benchmarks.manifest import Clip

BLOCK_SECONDS = 30
MIN_INSERTED_RUN = 5
MIN_UNPLACED_RUN = 3
MAX_UNPLACED_SECONDS = 0.025
# These lie inside words, so they do not help a reader through a sentence.
INNER_MARKS = "'\u2019-%&"


@dataclass(frozen=True)
class Block:
    """A clip, or about 30 s of a long recording. The bootstrap resamples these."""

    words: int
    errors: int


@dataclass(frozen=True)
class Faults:
    blocks: tuple[Block, ...]
    wrong: int
    missing: int
    inserted: int
    inserted_runs: int  # Of words that the reference does not have, and that do not just repeat their neighbours.
    unplaced_runs: int  # Of words that take no time. Zero if the result has no word times.
    unpunctuated: int  # The most words in a row without a punctuation mark.
    marks: int
    written: int  # Words, as the transcript writes them.
    wrong_language: int  # Of those.
    languages: frozenset[str]
    detected: str


def find_faults(clip: Clip, result: Json) -> Faults:
    normalize = scoring.whisper_normalizer(clip.language)
    expected, found = normalize(clip.transcript).split(), normalize(result["text"]).split()
    edits = Levenshtein.editops(expected, found)
    kinds = Counter(edit.tag for edit in edits)
    segments = [segment for segment in result["segments"] if segment["text"].strip()]
    by_word = [
        (segment.get("language", result["language"]), clip.language_at(time))
        for segment in segments
        for time in _word_times(segment)
    ]
    return Faults(
        _blocks(clip, len(expected), [edit.src_pos for edit in edits]),
        kinds["replace"],
        kinds["delete"],
        kinds["insert"],
        _count_inserted_runs(expected, found),
        _count_unplaced_runs([word for segment in segments for word in segment.get("words", [])]),
        _longest_unpunctuated_run(result["text"]),
        sum(map(_is_mark, result["text"])),
        len(by_word),
        sum(written != spoken for written, spoken in by_word),
        frozenset(written for written, _ in by_word),
        result["language"],
    )


def _blocks(clip: Clip, words: int, error_positions: Sequence[int]) -> tuple[Block, ...]:
    """References have no times, so the blocks get equal numbers of words."""
    count = max(1, min(words, round(clip.seconds / BLOCK_SECONDS)))
    size = max(1, math.ceil(words / count))
    sizes = Counter(position // size for position in range(words))
    errors = Counter(max(0, min(position, words - 1)) // size for position in error_positions)
    return tuple(Block(sizes[index], errors[index]) for index in range(max(1, len(sizes))))


def _count_inserted_runs(expected: Sequence[str], found: Sequence[str]) -> int:
    """Edited references leave out false starts and repeats, so a word counts only if it is not among those nearby."""
    runs = 0
    for tag, start, _, first, last in Levenshtein.opcodes(expected, found).as_list():
        nearby = expected[max(0, start - MIN_INSERTED_RUN) : start + MIN_INSERTED_RUN]
        runs += tag == "insert" and sum(word not in nearby for word in found[first:last]) >= MIN_INSERTED_RUN
    return runs


def _count_unplaced_runs(words: Sequence[Json]) -> int:
    runs = groupby(words, lambda word: word["end"] - word["start"] < MAX_UNPLACED_SECONDS)
    return sum(is_unplaced and len(list(run)) >= MIN_UNPLACED_RUN for is_unplaced, run in runs)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("P") and character not in INNER_MARKS


def _longest_unpunctuated_run(text: str) -> int:
    longest = length = 0
    for word in text.split():
        length = 0 if any(map(_is_mark, word)) else length + 1
        longest = max(longest, length)
    return longest


def _word_times(segment: Json) -> list[float]:
    """The middle of each word. Without word times, the words are spread evenly over the segment."""
    if words := segment.get("words"):
        return [(word["start"] + word["end"]) / 2 for word in words]
    count = len(segment["text"].split())
    return [segment["start"] + (index + 0.5) / count * (segment["end"] - segment["start"]) for index in range(count)]
