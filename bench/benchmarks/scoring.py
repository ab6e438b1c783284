"""Word error rates."""

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction

from rapidfuzz.distance import Levenshtein

from benchmarks.errors import BenchmarkError
from benchmarks.manifest import Clip

Normalizer = Callable[[str], str]

# These languages are written without spaces, so each character counts as a word.
UNSPACED_LANGUAGES = frozenset({"ja", "lo", "my", "th", "yue", "zh"})


@functools.cache
def whisper_normalizer(language: str) -> Normalizer:
    from whisper.normalizers import BasicTextNormalizer, EnglishTextNormalizer  # Loads torch.

    by_letter = language in UNSPACED_LANGUAGES
    normalizer: Normalizer = (
        EnglishTextNormalizer() if language == "en" else BasicTextNormalizer(split_letters=by_letter)
    )
    return normalizer


def word_error_rate(clips: Sequence[Clip], texts: Sequence[str]) -> Fraction:
    """Returns the total errors divided by the total words, in percent.

    The result is an exact fraction, so that rounding cannot push a rate that equals a limit over that limit.
    """
    errors = words = 0
    for clip, text in zip(clips, texts, strict=True):
        normalize = whisper_normalizer(clip.language)
        expected = normalize(clip.transcript).split()
        errors += Levenshtein.distance(expected, normalize(text).split())
        words += len(expected)
    if words == 0:
        raise BenchmarkError("the reference transcripts have no words, so there is no error rate. Choose other clips.")
    return Fraction(100 * errors, words)
