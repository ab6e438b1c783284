"""Generates random text that exercises a tokenizer's edge cases."""

import random
import unicodedata
from collections.abc import Sequence

SCRIPTS = {
    "ASCII": (0x20, 0x7E),
    "Latin": (0xA1, 0x24F),
    "combining marks": (0x300, 0x36F),
    "Greek": (0x370, 0x3FF),
    "Cyrillic": (0x400, 0x4FF),
    "Armenian": (0x531, 0x58A),
    "Hebrew": (0x591, 0x5F4),
    "Arabic": (0x600, 0x6FF),
    "Devanagari": (0x900, 0x97F),
    "Bengali": (0x980, 0x9FF),
    "Tamil": (0xB80, 0xBFF),
    "Thai": (0xE01, 0xE5B),
    "Tibetan": (0xF00, 0xFCF),
    "Myanmar": (0x1000, 0x1059),
    "Georgian": (0x10A0, 0x10FF),
    "Ethiopic": (0x1200, 0x137C),
    "Khmer": (0x1780, 0x17E9),
    "Vietnamese": (0x1EA0, 0x1EF9),
    "punctuation, numerals and symbols": (0x2000, 0x27BF),
    "kana": (0x3000, 0x30FF),
    "Han": (0x4E00, 0x9FA5),
    "Hangul": (0xAC00, 0xD7A3),
    "full width": (0xFF01, 0xFF9F),
    "mathematical letters": (0x1D400, 0x1D7FF),
}
# Regular expression libraries disagree on whether some of these are white space.
SPACES = "\0\t\n\v\f\r\x1c\x1f \x85\xa0\u1680\u180e\u2003\u200b\u200d\u2028\u2029\u202f\u205f\u3000\ufeff"
CONTRACTIONS = ("'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'LL", "\u2019s", "''s", "'")
NUMBERS = ("0", "42", "1999", "3.14", "1,000,000", "12:30", "\u0663\u0664", "\u00b2", "\u00bd", "\u2163", "7" * 30)
EMOJI = ("\U0001f600", "\U0001f44d\U0001f3fd", "\U0001f469\u200d\U0001f4bb", "\U0001f1f3\U0001f1f1", "\u2764\ufe0f")
SPECIAL_SPELLINGS = ("<|endoftext|>", "<|nl|>", "<|0.00|>")


def sample_texts(count: int, seed: int, words: Sequence[str]) -> list[str]:
    """Mixes `words` into the texts, because random letters rarely trigger the longer BPE merges."""
    generator = random.Random(seed)
    # Use only characters from Unicode 3.2, so that the libraries' Unicode versions do not matter.
    alphabets = [
        [letter for letter in map(chr, range(first, last + 1)) if unicodedata.ucd_3_2_0.category(letter) != "Cn"]
        for first, last in SCRIPTS.values()
    ]
    pools = (words, words, words, " ", SPACES, CONTRACTIONS, NUMBERS, EMOJI + SPECIAL_SPELLINGS)

    def piece() -> str:
        pool = generator.choice(alphabets if generator.random() < 0.3 else pools)
        return "".join(generator.choices(pool, k=generator.randint(1, 4)))

    return ["".join(piece() for _ in range(generator.randint(0, 20))) for _ in range(count)]
